package cli

import (
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/engine/offline"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/query"
)

// tokenSource is where a command finds the rules of tokens, which is a cluster or an estate.
type tokenSource struct {
	estateFlags
	estate []string
	server serverFlags
}

func (s *tokenSource) options() []option.Option {
	return append([]option.Option{
		{
			Name: "estate", Value: option.Into(&s.estate, option.ListOf(option.Path)), IfEmpty: "name a file or a folder",
			Doc: "A file or folder in which to find the tokens, in place of the cluster.",
		},
		s.projectOption("A project file in whose estate to find the tokens, in place of the cluster."),
		schema.UnknownRulesOption(&s.AllowUnknownRules),
	}, s.server.options()...)
}

func (s *tokenSource) ask(problems *diag.Report, q query.Query) (query.Answer, error) {
	if s.estate == nil && s.projectFile == "" {
		ctx, stopListening := untilSignal()
		defer stopListening()
		return engine.Engine{Store: s.server.dial(problems), Report: problems}.Ask(ctx, q)
	}
	request := s.open(problems, s.estate, &s.server).Request(problems)
	cluster := s.server.connection.OfflineConfig()
	run := plan.Simulation{OutsideLinks: true} // what depends on those is unknown
	simulated, err := offline.Simulate(problems, cluster, request, run)
	if err != nil {
		return query.Answer{}, err
	}
	return query.Evaluate(problems, simulated, q), problems.Err()
}

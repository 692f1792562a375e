package cli

import (
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/engine/offline"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/query"
)

// tokenSource is where a command finds the rules of tokens, which is a cluster or an estate.
type tokenSource struct {
	estate            []string
	allowUnknownRules bool
	server            serverFlags
}

func (s *tokenSource) options() []option.Option {
	return append([]option.Option{{
		Name: "estate", Value: option.Into(&s.estate, option.ListOf(option.Path)), IfEmpty: "name a file or a folder",
		Doc: "A file or folder in which to find the tokens, in place of the cluster.",
	}, schema.UnknownRulesOption(&s.allowUnknownRules)}, s.server.options()...)
}

func (s *tokenSource) ask(problems *diag.Report, q query.Query) (query.Answer, error) {
	if s.estate == nil {
		ctx, stopListening := untilSignal()
		defer stopListening()
		return engine.Engine{Store: s.server.dial(problems), Report: problems}.Ask(ctx, q)
	}
	cluster := s.server.connection.OfflineConfig()
	request := estate.Reader{Report: problems, AllowUnknownRules: s.allowUnknownRules}.Read(s.estate...)
	run := plan.Simulation{OutsideLinks: true} // what depends on those is unknown
	simulated, err := offline.Simulate(problems, cluster.Release, request, run)
	if err != nil {
		return query.Answer{}, err
	}
	return query.Evaluate(problems, simulated, cluster, nil, q), problems.Err()
}

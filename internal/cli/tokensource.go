package cli

import (
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
)

// tokenSource is where a command finds the rules of tokens, which is a cluster or an estate.
type tokenSource struct {
	estate []string
	server serverFlags
}

func (s *tokenSource) options() []option.Option {
	return append([]option.Option{{
		Name: "estate", Value: option.Into(&s.estate, option.ListOf(option.Path)), IfEmpty: "name a file or a folder",
		Doc: "A file or folder in which to find the token, in place of the cluster.",
	}}, s.server.options()...)
}

func (s *tokenSource) ask(problems *diag.Report, query engine.Query) (engine.Answer, error) {
	if s.estate == nil {
		ctx, stopListening := untilSignal()
		defer stopListening()
		return engine.Engine{Store: s.server.dial(problems), Report: problems}.Ask(ctx, query)
	}
	setting := s.server.offlineSetting()
	request := readEstate(estate.Reader{Report: problems}, s.estate...)
	request.OutsideLinks = true // what depends on those is unknown
	simulated, err := engine.Simulate(problems, setting.Release, request)
	if err != nil {
		return engine.Answer{}, err
	}
	return engine.Evaluate(problems, simulated, setting, query), problems.Err()
}

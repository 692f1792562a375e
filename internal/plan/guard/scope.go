package guard

import (
	"keyward/internal/access/expect"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// scope is one limit, with all that its files declare.
type scope struct {
	plan.Limit
	checker expect.LimitChecker
	objects []declared
	// issuers has indexes, which are the same in the request and in the desired estate.
	issuers       []int
	intentions    []plan.IntentionSpec
	authoritative []diag.Path
}

// declared is a spec with what becomes of its object.
type declared struct {
	spec   plan.Spec
	effect plan.Effect
}

// scopes gives each limit what it covers.
func (c limitCheck) scopes() []scope {
	request := c.Request
	scopes := make([]scope, len(request.Limits))
	for i, limit := range request.Limits {
		scopes[i] = scope{Limit: limit, checker: expect.NewLimitChecker(limit.AtMost, c.cluster)}
	}
	coverage := plan.CoverageOf(request.Limits)
	for index, spec := range request.Specs {
		for _, i := range coverage.Of(append(spec.Base().At.Files(), spec.Base().RulesFile)...) {
			scopes[i].objects = append(scopes[i].objects, declared{spec, c.Effects[index]})
		}
	}
	for index, issuer := range request.Issuers {
		for _, i := range coverage.Of(issuer.At.Files()...) {
			scopes[i].issuers = append(scopes[i].issuers, index)
		}
	}
	for _, intention := range request.Intentions {
		for _, i := range coverage.Of(intention.At.Files()...) {
			scopes[i].intentions = append(scopes[i].intentions, intention)
		}
	}
	for _, at := range request.Authoritative {
		for _, i := range coverage.Of(at.Files()...) {
			scopes[i].authoritative = append(scopes[i].authoritative, at)
		}
	}
	return scopes
}

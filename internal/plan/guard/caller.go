package guard

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// ownToken is what the user calls the caller's token.
var ownToken = diag.Either("mgmt_token", "token")

func mayWriteACLs(a *access.Access) access.Decision { return a.DecideMatch(access.Administration) }

// Caller refuses a plan that takes acl:write from the token that applies it.
func Caller(p *plan.Plan) (r Result) {
	caller := p.Existing.Caller() // nil if it lives in another namespace, which this plan cannot change
	if caller == nil || len(p.Changes) == 0 || !p.NeedsEvaluator() {
		return r
	}
	views := []plan.View{{Estate: p.Existing, Tokens: []*acl.Token{caller}}}
	if remaining := p.Desired.Caller(); remaining != nil {
		views = append(views, plan.View{Estate: p.Desired, Tokens: []*acl.Token{remaining}})
	}
	cluster, missing := p.ClusterFor(views...)
	if !missing.IsEmpty() {
		return Result{Missing: missing}
	}

	before := mayWriteACLs(access.Of(p.Existing, cluster, caller))
	if before.Verdict() == access.Denied {
		if p.Request.Mode() == plan.Check { // a real run hears this from the server
			r.warn(diag.Path{"mgmt_token"},
				`could not apply this plan, which needs acl = "write"; for this token, that is %s`, before.Reason())
		}
		return r
	}
	locksOut := p.LockoutTest(cluster)
	after := access.Of(p.Desired, cluster, p.Desired.Caller())
	switch {
	case p.Desired.WasRemoved(acl.TokenKind, caller.ID):
		r.refuse(nil, "the task would delete its own %s (%s), which Consul does not allow; "+
			"run it with another token", ownToken, acl.Title(caller))
	case locksOut(after) && !p.Request.AllowsLockout():
		r.refuse(nil, "the task would lock out its own %s (%s): afterwards, acl:write is %s; "+
			"run it with another token, or %s", ownToken, acl.Title(caller), mayWriteACLs(after).Reason(),
			diag.Set(diag.Option("allow_lockout").Is(true)))
	}
	return r
}

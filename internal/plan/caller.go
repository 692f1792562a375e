package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// ownToken is what the user calls the caller's token.
var ownToken = diag.Either("mgmt_token", "token")

func mayWriteACLs(a *access.Access) access.Decision { return a.Decide(rules.ACL, "", rules.Write) }

// checkCaller vetoes a plan that takes acl:write from the token that applies it.
func (b *builder) checkCaller() {
	caller := b.Existing.Caller() // nil if it lives in another namespace, which this plan cannot change
	if caller == nil || len(b.Changes) == 0 || !b.evaluatesAccess() {
		return
	}
	views := []View{{b.Existing, []*acl.Token{caller}}}
	if remaining := b.Desired.Caller(); remaining != nil {
		views = append(views, View{b.Desired, []*acl.Token{remaining}})
	}
	if !b.prepare(views...) {
		return
	}
	before := mayWriteACLs(access.Of(b.Existing, b.cluster, caller))
	if before.Verdict() == access.Denied {
		if b.request.Mode() == Check { // a real run hears this from the server
			b.warn(diag.Path{"mgmt_token"},
				`could not apply this plan, which needs acl = "write"; for this token, that is %s`, before.Reason())
		}
		return
	}
	b.locksOut = func(a *access.Access) bool {
		now := mayWriteACLs(a)
		return !now.Granted && (before.Granted || now.Verdict() == access.Denied)
	}

	after := access.Of(b.Desired, b.cluster, b.Desired.Caller())
	switch {
	case b.Desired.WasRemoved(acl.TokenKind, caller.ID):
		b.refuse(nil, "the task would delete its own %s (%s), which Consul does not allow; "+
			"run it with another token", ownToken, acl.Title(caller))
	case b.locksOut(after) && !b.request.AllowsLockout():
		b.refuse(nil, "the task would lock out its own %s (%s): afterwards, acl:write is %s; "+
			"run it with another token, or %s", ownToken, acl.Title(caller), mayWriteACLs(after).Reason(),
			diag.Set(diag.Option("allow_lockout").Is(true)))
	}
}

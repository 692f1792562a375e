package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/rules"
)

func mayWriteACLs(a *access.Access) access.Decision { return a.Decide(rules.ACL, "", rules.Write) }

// guardCaller refuses a plan that takes acl:write from the token that applies it. It returns the test
// by which the order of the writes keeps that access meanwhile, or nil if there is none to keep.
func (b *builder) guardCaller(setting acl.Setting) (locksOut func(*access.Access) bool) {
	caller := b.Live.Caller()
	if caller == nil {
		return nil // it lives in another namespace, which this plan cannot change
	}
	before := mayWriteACLs(access.Of(b.Live, setting, caller))
	if before.Verdict() == access.Denied {
		if b.request.Check { // a real run hears this from the server
			b.refuse(diag.Path{"mgmt_token"},
				`Permission denied: the change needs a token with acl = "write", and this one is %s`, before.Reason())
		}
		return nil
	}
	locksOut = func(a *access.Access) bool {
		now := mayWriteACLs(a)
		return !now.Granted && (before.Granted || now.Verdict() == access.Denied)
	}

	after := access.Of(b.After, setting, b.After.Caller())
	switch {
	case b.After.WasRemoved(acl.TokenKind, caller.ID):
		b.refuse(nil, "the task would delete its own mgmt_token (%s), which Consul does not allow; "+
			"run it with another token", acl.Title(caller))
	case locksOut(after) && !b.request.AllowLockout:
		b.refuse(nil, "the task would lock out its own mgmt_token (%s): afterwards, acl:write is %s; "+
			"run it with another token, or set allow_lockout: true", acl.Title(caller), mayWriteACLs(after).Reason())
	}
	return locksOut
}

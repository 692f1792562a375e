package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/rules"
)

// callerImpact is how a plan affects the acl:write of the token that applies it.
type callerImpact struct {
	// dependsOn holds the changes to the objects that the caller's access depends on.
	dependsOn map[acl.Change]bool
	// deferred holds those of them that would take acl:write away if they were written in their usual turn.
	deferred map[acl.Change]bool
	// lockedOut is true if the caller has lost acl:write in the end.
	lockedOut bool
}

func callerMayWrite(estate *acl.Estate, setting acl.Setting) access.Decision {
	return access.Of(estate, setting, estate.Caller()).Decide(rules.ACL, "", rules.Write)
}

// guardCaller refuses a plan that takes acl:write from the token that applies it.
// It also notes what it takes to keep that access while the plan is being applied.
func (b *builder) guardCaller(setting acl.Setting) {
	caller := b.Live.Caller()
	if caller == nil {
		return // it lives in another namespace, which this plan cannot change
	}
	before := callerMayWrite(b.Live, setting)
	if before.Verdict() == access.Denied {
		if b.request.Check { // a real run hears this from the server
			b.refuse(diag.Path{"mgmt_token"},
				`Permission denied: the change needs a token with acl = "write", and this one is %s`, before.Reason())
		}
		return
	}
	locksOut := func(estate *acl.Estate) bool {
		after := callerMayWrite(estate, setting)
		return !after.Granted && (before.Granted || after.Verdict() == access.Denied)
	}

	b.caller = b.impactOnCaller(setting, locksOut)
	switch {
	case b.After.WasRemoved(acl.TokenKind, caller.ID):
		b.refuse(nil, "the task would delete its own mgmt_token (%s), which Consul does not allow; "+
			"run it with another token", acl.Title(caller))
	case b.caller.lockedOut && !b.request.AllowLockout:
		b.refuse(nil, "the task would lock out its own mgmt_token (%s): afterwards, acl:write is %s; "+
			"run it with another token, or set allow_lockout: true",
			acl.Title(caller), callerMayWrite(b.After, setting).Reason())
	}
}

func (b *builder) impactOnCaller(setting acl.Setting, locksOut func(*acl.Estate) bool) callerImpact {
	reached := map[string]bool{}
	for _, estate := range []*acl.Estate{b.Live, b.After} {
		if estate.Caller() == nil {
			continue
		}
		for _, o := range access.Reach(estate, setting, estate.Caller()) {
			reached[o.Base().ID] = true
		}
	}

	impact := callerImpact{dependsOn: map[acl.Change]bool{}, deferred: map[acl.Change]bool{}, lockedOut: locksOut(b.After)}
	state := b.Live
	for _, change := range b.Changes {
		if !reached[change.Object().Base().ID] {
			continue
		}
		impact.dependsOn[change] = true
		trial := state.Clone()
		trial.Apply(change)
		if locksOut(trial) {
			impact.deferred[change] = true
			continue
		}
		state = trial
	}
	return impact
}

package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/rules"
)

func callerWrites(estate *acl.Estate, setting acl.Setting) access.Decision {
	return access.Of(estate, setting, estate.Token(estate.CallerID)).Decide(rules.ACL, "", rules.Write)
}

// guardCaller refuses a plan that takes acl:write from the token that applies it.
// If it keeps that in the end, it notes an order in which it keeps it throughout.
func (p *Plan) guardCaller(request Request, setting acl.Setting) {
	caller := p.Live.Token(p.Live.CallerID)
	if caller == nil {
		return // it lives in another namespace, out of this plan's reach
	}
	was := callerWrites(p.Live, setting)
	if was.Verdict() == access.Denied {
		if request.Check { // a real run hears this from the server
			p.refuse([]any{"mgmt_token"}, `Permission denied: the change needs a token with acl = "write", and this one is %s`, was.Reason())
		}
		return
	}
	loses := func(estate *acl.Estate) bool {
		d := callerWrites(estate, setting)
		return !d.Granted && (was.Granted || d.Verdict() == access.Denied)
	}
	p.locksOut = loses(p.After)
	switch {
	case p.After.WasRemoved(acl.TokenKind, caller.ID):
		p.refuse(nil, "the task would delete its own mgmt_token (%s), which Consul does not allow; run it with another token", acl.Title(caller))
	case p.locksOut && !request.AllowLockout:
		p.refuse(nil, "the task would lock out its own mgmt_token (%s): afterwards, acl:write is %s; run it with another token, or set allow_lockout: true",
			acl.Title(caller), callerWrites(p.After, setting).Reason())
	}

	rests := map[string]bool{}
	for _, estate := range []*acl.Estate{p.Live, p.After} {
		if token := estate.Token(caller.ID); token != nil {
			for _, o := range access.Reach(estate, setting, token) {
				rests[o.Base().ID] = true
			}
		}
	}
	p.careful, p.late = map[acl.Change]bool{}, map[acl.Change]bool{}
	state := p.Live
	for _, change := range p.Changes {
		if rests[change.Object().Base().ID] {
			trial := state.Clone()
			trial.Apply(change)
			if p.careful[change], p.late[change] = true, loses(trial); !p.late[change] {
				state = trial
			}
		}
	}
}

// Describe renders a change for people. The accessor in the name of a consul_acl
// token's new policy is drawn anew on every run, so it is left out.
func (p *Plan) Describe(change acl.Change) (before, after string) {
	before, after = acl.Describe(change.Before, nil), acl.Describe(change.After, change.Before)
	if p.drawn != "" {
		after = strings.ReplaceAll(after, p.drawn, "<accessor>")
	}
	return before, after
}

// checksum covers what a reviewer saw: each change, the files, and the access that moves.
func (p *Plan) checksum() string {
	hash := sha256.New()
	for _, change := range p.Changes {
		before, after := p.Describe(change)
		id := ""
		if change.Before != nil {
			id = change.Before.Base().ID
		} else if token, ok := change.After.(*acl.Token); ok && token.Secret != "" {
			id = "given " + acl.Fingerprint("", token.Secret) // a weak secret could be guessed from more
		}
		fmt.Fprintf(hash, "%q %q %q\n", id, before, after)
	}
	for _, delivery := range p.Deliveries {
		fmt.Fprintln(hash, delivery)
	}
	for _, change := range p.Access {
		fmt.Fprintf(hash, "%q %s\n", change.Names(), change.Shift)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

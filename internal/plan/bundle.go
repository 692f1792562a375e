package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/secretfile"
)

// BundleSpec is a token together with a policy of its own: what consul_acl manages.
// Name is the token's description. The spec is the token's whole access.
type BundleSpec struct {
	Header
	Secret     string
	Management bool
	Rules      RulesSpec
	Adopt      bool
	File       *secretfile.File
	// NewAccessor is a random one for a new token, whose policy is named after it.
	NewAccessor string
}

func (BundleSpec) kinds() []acl.Kind { return TokenSpec{}.kinds() }

func (s BundleSpec) plan(b *builder) Subject {
	live, ok := s.identify(b)
	if !ok || live != nil && !b.whole(live) {
		return Subject{}
	}
	if live == nil {
		s.removeOrphans(b)
	}
	var subject Subject
	if s.Absent {
		subject = s.remove(b, live)
	} else {
		subject = s.write(b, live)
	}
	switch {
	case len(b.Changes) > 0 && s.Absent:
		subject.Operation = acl.Remove
	case len(b.Changes) > 0 && subject.Operation == "":
		subject.Operation = acl.Update
	}
	return b.deliver(s.Header, s.File, subject)
}

func (s BundleSpec) identify(b *builder) (live *acl.Token, ok bool) {
	var named []*acl.Token
	if s.Name != "" {
		named = slices.Concat(b.tokens.byDescription[s.Name], b.tokens.byName[s.Name])
	}
	if s.Secret != "" {
		if live, ok = b.withSecret(s.Secret); !ok || !b.notMixedUp(s.Header, "token", s.Secret, "") {
			return nil, false
		}
		// Removal goes by the secret alone, unless that would pass over a token of this name.
		if len(named) > 0 && !slices.Contains(named, live) && (live == nil || !s.Absent) {
			b.refuse(s.at("token"), "the name %q belongs to a token with another secret (accessor %s), and a secret cannot change; "+
				"remove that token first, or choose another name", s.Name, accessors(named))
			return nil, false
		}
	} else if live, ok = s.byName(b, named); !ok {
		return nil, false
	}
	switch {
	case live == nil:
	case live.Marker.Owner != "":
		b.refuse(s.At, "%s belongs to the owner %q; change it through that consul_acl_sync", acl.Title(live), live.Marker.Owner)
		return nil, false
	case live.AuthMethod != "" && !s.Absent:
		b.refuse(s.at("token"), "that token comes from a login to %q; change the binding rules instead", live.AuthMethod)
		return nil, false
	}
	return live, true
}

// byName takes only a token that consul_acl made, or that its forerunner could have.
func (s BundleSpec) byName(b *builder, named []*acl.Token) (*acl.Token, bool) {
	own := slices.DeleteFunc(slices.Clone(named), func(t *acl.Token) bool { return ownPolicy(b, t) == nil })
	switch {
	case len(named) == 0:
		return nil, true
	case len(own) == 1:
		return own[0], true
	case len(named) > 1 && named[0].Marker.Owner == "":
		b.refuse(s.at("name"), "several tokens have the description %q: %s; give token to say which is meant", s.Name, accessors(named))
	case !b.whole(named[0]):
	case s.Adopt || named[0].Legacy != nil || named[0].Marker.Owner != "":
		return named[0], true
	default:
		b.refuse(s.at("name"), "token %s has the name or description %q, but consul_acl did not make it; "+
			"give its token, or set adopt: true, to take it over, or choose another name", named[0].ID, s.Name)
	}
	return nil, false
}

func ownPolicy(b *builder, token *acl.Token) *acl.Policy {
	policy, _ := b.Live.Named(acl.PolicyKind, acl.OwnPolicyName(token.ID)).(*acl.Policy)
	return policy
}

// policyDescription ties a policy to its token's name. A local token's differs, so
// that other datacenters, which cannot see that token, never take it for an orphan.
func policyDescription(name string, local bool) string {
	if local {
		return "Rules of the local consul_acl token: " + name
	}
	return "Rules of the consul_acl token: " + name
}

// removeOrphans clears what a run that was cut short left of a token of this name.
func (s BundleSpec) removeOrphans(b *builder) {
	for _, policy := range acl.All[*acl.Policy](b.Live) {
		accessor, own := strings.CutPrefix(policy.Name, acl.OwnPolicyPrefix)
		if own && policy.Description == policyDescription(s.Name, false) && policy.Marker.Owner == "" &&
			b.Live.Token(accessor) == nil && usersOf(b.Live)[policy] == nil {
			b.record(acl.Change{Before: policy})
		}
	}
}

func (s BundleSpec) remove(b *builder, live *acl.Token) Subject {
	if live == nil {
		return Subject{}
	}
	var subject Subject
	if live.ID == acl.AnonymousID {
		emptied := *live
		emptied.Grants, emptied.Legacy = acl.Grants{}, nil
		b.settle(s.Header, live, &emptied)
		subject.Before = live
	} else {
		subject = b.settle(s.Header, live, nil)
	}
	if policy := ownPolicy(b, live); policy != nil {
		if user := usersOf(b.After)[policy]; user != nil {
			b.warn(s.At, "%s is kept because %s uses it too", acl.Title(policy), acl.Title(user))
		} else {
			b.settle(s.Header, policy, nil)
		}
	}
	return subject
}

func (s BundleSpec) write(b *builder, live *acl.Token) Subject {
	before, want := draft(b, Header{}, live)
	if live == nil {
		want.ID, want.Secret = s.NewAccessor, s.Secret
	}
	if live == nil || live.Seed {
		b.drawn = want.ID
	}
	if s.Name != "" {
		want.Name, want.Description, want.Marker = "", s.Name, acl.Marker{}
	}
	want.Legacy, want.Seed = nil, false

	description := policyDescription(want.Description, want.Local)
	spec := PolicySpec{Header{Name: acl.OwnPolicyName(want.ID), Description: &description}, &s.Rules, []string{}}
	if s.Management {
		spec.Rules = &RulesSpec{} // a deny there would beat global-management
	}
	policy := spec.plan(b).After.Base()
	if policy.Marker.Owner != "" {
		b.refuse(s.At, "the token's policy %q belongs to the owner %q; change it through that consul_acl_sync", policy.Name, policy.Marker.Owner)
	}
	want.Grants = acl.Grants{Policies: []acl.Link{{ID: policy.ID, Name: policy.Name}}}
	if s.Management {
		link := acl.Link{ID: acl.ManagementID}
		if management := b.Live.Get(acl.PolicyKind, acl.ManagementID); management != nil {
			link.Name = management.Base().Name
		}
		want.Policies = append(want.Policies, link)
	}
	return b.settle(s.Header, before, want)
}

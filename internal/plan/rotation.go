package plan

import (
	"slices"
	"strconv"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/rules"
)

// retirement is a generation that a plan removes, with the place of its spec.
type retirement struct {
	token *acl.Token
	at    diag.Path
}

// succession is a new generation, with the newest one that exists.
type succession struct{ last, next *acl.Token }

// noteSuccession tells a reviewer how a new generation differs in what its links do not show. last may be nil.
func (b *builder) noteSuccession(last, next *acl.Token) {
	if last == nil {
		return
	}
	b.successions = append(b.successions, succession{last, next})
	if last.Local && !next.Local {
		b.remark(access.Gains, "%s GAINS all its access in every other datacenter, because generation %d is local, "+
			"and this one is not", acl.Title(next), last.Generation())
	}
	if next.Secret != "" {
		b.remark("", "%s does not get a random secret, but the one in its secret_id", acl.Title(next))
	}
}

// planOtherGenerations retires those that are too old. The others get the same links as the current one.
func (s TokenSpec) planOtherGenerations(b *builder, others generations, current *acl.Token) {
	for _, other := range others {
		if other.Generation() < s.RetireBefore {
			s.retire(b, other, current)
			continue
		}
		want := draft(b, s.Header, other, &s.Token, s.Links)
		want.NativeName = "" // the name goes into its marker, since that of the current generation now hides Consul's own
		// Once the new generation has expired, nothing else would show that this one is not the newest.
		expiresFirst := current.Lifetime != 0 && (other.Lifetime == 0 || other.Lifetime > current.Lifetime)
		if !current.IsStored() && expiresFirst {
			want.Marker.ReplacedBy = max(want.Marker.ReplacedBy, current.Generation())
		}
		b.settle(s.Header, other, want)
	}
}

func (s TokenSpec) retire(b *builder, old, current *acl.Token) {
	at := s.at("retire_before")
	b.settle(s.Header, old, nil)
	b.retired = append(b.retired, retirement{old, at})
	b.retiredIDs[old.ID] = true
	b.remark("", "generation %d of token %q is retired, and generation %d stays",
		old.Generation(), old.Name, current.Generation())
	if !current.IsStored() {
		b.warn(at, "this run both makes generation %d and retires %s, so its clients are refused until they have "+
			"the new secret; to avoid that, retire it in a later run", current.Generation(), acl.Title(old))
	}
}

// checkRetirements warns of the services that a retired token may have registered. Consul does not say which token did.
func (b *builder) checkRetirements() {
	if len(b.retired) == 0 || b.snapshot.Offline || !b.explainsAccess() || b.Problems.HasErrors() || len(b.vetoes) > 0 {
		return
	}
	if b.snapshot.Server.Services == nil {
		b.missing.Services = true
		return
	}
	for _, retired := range b.retired {
		if services := b.servicesWritableBy(retired.token); len(services) > 0 {
			b.warn(retired.at, "%s may have registered the services %s. An agent keeps using the token that registered "+
				"a service, and once that is gone, a check that starts to fail stays passing in the catalog; "+
				"register them again with the new secret", acl.Title(retired.token), Abridge(services, strconv.Quote))
		}
	}
}

// servicesWritableBy also goes by the names in the token's rules where the caller cannot see the catalog.
func (b *builder) servicesWritableBy(token *acl.Token) []string {
	own := access.Of(b.Live, b.setting, token)
	caller := access.Of(b.Live, b.setting, b.Live.Caller())
	names := slices.Clone(b.snapshot.Server.Services)
	merged, _ := own.Rules()
	for _, rule := range merged.Rules {
		isHidden := caller.Decide(rules.Service, rule.Name, rules.Read).Verdict() != access.Allowed ||
			caller.Decide(rules.Node, "", rules.Read).Verdict() != access.Allowed
		if rule.Resource == rules.Service && !rule.Prefix && isHidden {
			names = append(names, rule.Name)
		}
	}
	return slices.DeleteFunc(acl.Sorted(names), func(name string) bool {
		// The servers register the service consul themselves.
		return name == "consul" || own.Decide(rules.Service, name, rules.Write).Verdict() == access.Denied
	})
}

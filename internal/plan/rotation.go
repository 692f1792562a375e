package plan

import (
	"keyward/internal/access/diff"
	"keyward/internal/acl"
)

// Predecessor returns the newest existing token of the name, if a token is a new generation. Otherwise it returns nil.
func (p *Plan) Predecessor(token *acl.Token) *acl.Token { return p.predecessors[token] }

// IsRotated reports whether a token is a new generation, or one that a new generation replaces at once.
func (p *Plan) IsRotated(token *acl.Token) bool {
	return p.Predecessor(token) != nil || p.replacedIDs[token.ID]
}

// compareGenerations passes over a predecessor that stays with the same links, since that shows the change itself.
func (p *Plan) compareGenerations() {
	p.replacedIDs = map[string]bool{}
	for _, change := range p.Changes {
		next, _ := change.After.(*acl.Token)
		last := p.Predecessor(next)
		if last == nil {
			continue
		}
		stays := p.Desired.Token(last.ID)
		p.replacedIDs[last.ID] = stays == nil
		if stays != nil && (stays.SameGrants(next.Grants) || next.HasOwnPolicy()) {
			continue
		}
		for _, delta := range diff.Between(p.Existing, p.Desired, p.cluster, last, next) {
			p.Successions = append(p.Successions, diff.Change{Delta: delta, Tokens: []*acl.Token{next}})
		}
	}
}

func (v *validator) rotation(s TokenSpec) {
	switch {
	case s.Token.Name == "" && (s.Token.Marker.Generation > 0 || s.RetireBefore > 0):
		v.Errorf(s.At, "generation and retire_before need a token with a name, other than the anonymous one")
	case s.RetireBefore > s.Token.Generation():
		v.Errorf(s.at("retire_before"), "would retire the current token too; set generation to %d or more", s.RetireBefore)
	}
}

// checkNewest rejects what makes sense only for the newest generation.
func (s TokenSpec) checkNewest(b *builder, existing *acl.Token, family generations) bool {
	generation := s.Token.Marker.Generation
	switch {
	case s.Absent && generation > 0 && generation < family.newestNumber():
		b.fail(s.at("generation"), "state: absent removes every generation; "+
			"leave generation out, or use retire_before to remove the old ones")
	case !s.Absent && existing != nil && existing.Generation() < family.newestNumber() && s.SecretFile.IsSet():
		b.fail(s.at("secret_file"), "would get the secret of generation %d, and the newest is %d; "+
			"give the secret or the accessor of that one, or leave it out", existing.Generation(), family.newestNumber())
	default:
		return true
	}
	return false
}

// withoutGoingBack makes a lower generation mean the newest, as it must after a revert: the lookup knows
// of no estate, and gives the newest. A spec with a secret or an accessor means that very token.
func (s TokenSpec) withoutGoingBack(b *builder, family generations) TokenSpec {
	given, newest := s.Token.Marker.Generation, family.newestNumber()
	if given > 0 && given < newest && !s.Absent && s.Token.Secret == "" && s.Token.ID == "" {
		b.warn(s.at("generation"), "token %q is at generation %d, which stays the current one, because a generation "+
			"never goes back; write generation: %[2]d", s.Token.Name, newest)
		s.Token.Marker.Generation = newest
	}
	return s
}

// noteSuccession tells a reviewer how a new generation differs in what its links do not show. last may be nil.
func (b *builder) noteSuccession(last, next *acl.Token) {
	if last == nil {
		return
	}
	b.predecessors[next] = last
	if last.Local && !next.Local {
		b.remarkOn(next, diff.Gains, "%s GAINS all its access in every other datacenter, because generation %d is local, "+
			"and this one is not", acl.Title(next), last.Generation())
	}
	b.noteExtension(last, next)
	if next.Secret != "" {
		b.remarkOn(next, "", "%s does not get a random secret, but the one in its secret_id", acl.Title(next))
	}
}

// planOtherGenerations retires those that are too old. The others get the same links as the current one.
func (s TokenSpec) planOtherGenerations(b *builder, others generations, current *acl.Token) {
	for _, other := range others {
		if other.Generation() < s.RetireBefore {
			s.retire(b, other, current)
			continue
		}
		desired := draft(b, s.Header, other, &s.Token, s.Links)
		desired.NativeName = "" // the name goes into its marker, since that of the current generation now hides Consul's own
		// Once the new generation has expired, nothing else would show that this one is not the newest.
		if !current.IsStored() && expiresBefore(current, other) {
			desired.Marker.ReplacedBy = max(desired.Marker.ReplacedBy, current.Generation())
		}
		b.settle(s.Header, other, desired)
	}
}

func (s TokenSpec) retire(b *builder, old, current *acl.Token) {
	at := s.at("retire_before")
	b.settle(s.Header, old, nil)
	b.retiredIDs[old.ID] = true
	if !current.IsStored() && current.IsOver(b.Now) {
		return
	}
	b.remarkOn(current, "", "generation %d of token %q is retired, and generation %d stays",
		old.Generation(), old.Label(), current.Generation())
	if !current.IsStored() {
		b.warn(at, "this run both makes generation %d and retires %s, so its clients are refused until they have "+
			"the new secret; to avoid that, retire it in a later run", current.Generation(), acl.Title(old))
	}
}

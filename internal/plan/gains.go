package plan

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// checkGains reports each way in which an existing token or a login may get more access, if the sync asks for that.
func (b *builder) checkGains() {
	if !b.request.Gains().Reports() || b.Problems.HasErrors() {
		return
	}
	gains := b.gains()
	if len(gains) == 0 {
		return
	}
	const option = diag.Option("gains")
	at := diag.Path{option}
	report := b.warn
	if b.request.Gains() == Fail {
		report = b.refuse
		b.refuse(at, "the plan widens access, as follows; once that has been reviewed, run it with %s", option.Is(Warn))
	}
	for _, gain := range gains {
		report(at, "%s", gain)
	}
}

// gains describes the changes that are not known to be losses.
func (b *builder) gains() []diag.Text {
	if !b.explainsAccess() && len(b.Changes) > 0 {
		return nil // the plan will be made again
	}
	texts := slices.Clone(b.unseen)
	add := func(prefix string, changes []diff.Change) {
		for _, change := range changes {
			change.Tokens = slices.DeleteFunc(slices.Clone(change.Tokens), b.IsNew)
			if change.Direction != diff.Loses && len(change.Tokens) > 0 {
				texts = append(texts, diag.Textf("%s%s", prefix, change))
			}
		}
	}
	add("", b.GainsFirst(b.Access))
	add("between two writes, ", b.Order.Transient)
	for _, remark := range b.Remarks {
		if remark.MayBeGain() {
			texts = append(texts, remark.Text)
		}
	}
	for _, change := range b.successionChanges() {
		if change.Direction != diff.Loses {
			texts = append(texts, diag.Textf("compared with the generation that it replaces, %s", change))
		}
	}
	for _, change := range b.Logins {
		if change.Direction != diff.Loses {
			texts = append(texts, diag.Textf("%s", change))
		}
	}
	return texts
}

// successionChanges compares each new generation with the one before it, if that is retired at once.
// A generation that stays gets the same links, and so shows the gain itself.
func (b *builder) successionChanges() (changes []diff.Change) {
	for _, s := range b.successions {
		if b.Desired.Token(s.last.ID) != nil {
			continue
		}
		for _, delta := range diff.Between(b.Existing, b.Desired, b.cluster, s.last, s.next) {
			changes = append(changes, diff.Change{Delta: delta, Tokens: []*acl.Token{s.next}})
		}
	}
	return changes
}

func (p *Plan) IsNew(token *acl.Token) bool {
	existing := p.Existing.Token(token.ID)
	return existing == nil || existing.Placeholder
}

// GainsFirst returns changes of access in the order in which they matter to a reviewer.
func (p *Plan) GainsFirst(changes []diff.Change) []diff.Change {
	const (
		mayGainACLs = iota
		existingTokenGains
		newTokenGains
		loses
	)
	rank := func(change diff.Change) int {
		switch {
		case change.Direction == diff.Loses:
			return loses
		case change.Resource == rules.ACL || change.Resource == "":
			return mayGainACLs
		case slices.ContainsFunc(change.Tokens, func(token *acl.Token) bool { return !p.IsNew(token) }):
			return existingTokenGains
		}
		return newTokenGains
	}
	var ranked [loses + 1][]diff.Change
	for _, change := range changes {
		ranked[rank(change)] = append(ranked[rank(change)], change)
	}
	return slices.Concat(ranked[:]...)
}

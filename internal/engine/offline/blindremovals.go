package offline

import (
	"fmt"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// blindRemovals names each new entry with state: absent whose object only a cluster can have.
func blindRemovals(older, newer plan.Request) (remarks []plan.Remark) {
	isKnown := map[string]bool{}
	for _, spec := range older.Specs {
		for _, title := range titlesOf(spec) {
			isKnown[title] = true
		}
	}
	for _, spec := range older.Intentions {
		isKnown[spec.Title()] = true
	}
	note := func(title string, isAbsent, mayDeny bool) {
		if !isAbsent || isKnown[title] {
			return
		}
		const format = "%s is to be absent, and the old files do not have it; only a plan shows what that removes"
		remark := plan.Remark{Text: diag.Textf(format, title)}
		if mayDeny {
			remark.Direction = diff.Unsure
		}
		remarks = append(remarks, remark)
	}
	for _, spec := range newer.Specs {
		if titles := titlesOf(spec); len(titles) > 0 {
			// Whoever loses a token or an auth method is left with no access at all.
			mayDeny := spec.Kind() != acl.TokenKind && spec.Kind() != acl.AuthMethodKind
			note(titles[0], spec.Base().Absent, mayDeny)
		}
	}
	for _, spec := range newer.Intentions {
		note(spec.Title(), spec.Absent, true)
	}
	return remarks
}

// titlesOf returns a title for each thing that identifies the object of a spec, the surest first.
func titlesOf(spec plan.Spec) (titles []string) {
	switch spec := spec.(type) {
	case plan.TokenSpec:
		for _, label := range []string{spec.Token.ID, spec.Token.Secret, spec.Token.Name} {
			if label != "" {
				titles = append(titles, fmt.Sprintf("token %q", label))
			}
		}
		return titles
	case plan.BindingRuleSpec:
		rule := spec.Rule
		if rule.Name == "" {
			const format = "a binding rule of %q, for %s %q and the selector %q,"
			return []string{fmt.Sprintf(format, rule.AuthMethod, rule.BindType, rule.BindName, rule.Selector)}
		}
		return []string{fmt.Sprintf("binding rule %q of %q", rule.Name, rule.AuthMethod)}
	}
	return []string{fmt.Sprintf("%s %q", spec.Kind(), plan.NameOf(spec))}
}

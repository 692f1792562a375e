package explain

import (
	"cmp"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl/rules"
)

// fixFor returns a rule for each place where a need is denied,
// and leaves out those that another of them makes needless.
func fixFor(a *access.Access, checks []NeedCheck) (fix []rules.Rule, denies []BlockingDeny) {
	isListed := map[BlockingDeny]bool{}
	for _, check := range checks {
		_, hasWiderRule := check.wider.Merged()
		isWiderDenied := check.wider.Verdict() == access.Denied && !hasWiderRule
		if check.Wide && check.Decision.Verdict() == access.Denied && isWiderDenied {
			fix = append(fix, ruleFor(access.AnyName(check.Resource, check.Level), check.wider))
		}
		for _, d := range check.cases {
			if d.Verdict() != access.Denied || check.Any || check.Unadvised {
				continue
			}
			rule := ruleFor(check.Question, d)
			fix = append(fix, rule)
			deny, source := d.Rule()
			// A rule for intentions can stand beside a deny of the service itself.
			isBeaten := check.Resource != access.Intention || deny.Intentions == rules.Deny
			blocking := BlockingDeny{deny, source, deny.Target == rule.Target && isBeaten}
			if deny.Denies() && !isListed[blocking] {
				isListed[blocking] = true
				denies = append(denies, blocking)
			}
		}
	}
	fix = rules.NewSet(fix...).Rules
	return slices.DeleteFunc(slices.Clone(fix), func(rule rules.Rule) bool { return isCovered(a, rule, fix) }), denies
}

// ruleFor returns the rule that turns one denial among a question's names into an allow, and changes nothing else.
func ruleFor(q access.Question, d access.Decision) rules.Rule {
	match := q.NameMatch
	if q.Resource == access.Intention && q.Name == "*" {
		match = access.NameMatch{Prefix: true}
	}
	rule := rules.Rule{Target: access.Question{Resource: q.Resource, NameMatch: match}.Target()}
	current, byRule := d.Merged()
	if match.Prefix && len(current.Name) >= len(match.Name) && byRule {
		rule.Target = current.Target // a narrower rule is what denies
	}
	if rule.Resource == rules.Service {
		rule.Intentions = current.Intentions // a new rule would otherwise replace them
	}
	rule.Policy = q.Level
	if q.Resource == access.Intention {
		rule.Policy = cmp.Or(current.Policy, rules.Read)
		if q.Level == rules.Write || current.Intentions != "" || current.Policy == rules.Deny {
			rule.Intentions = q.Level
		}
	}
	return rule
}

// isCovered reports whether another rule of a fix gives as much, with no rule of the token's in between.
func isCovered(a *access.Access, rule rules.Rule, fix []rules.Rule) bool {
	if _, hasOwn := a.MergedAt(rule.Target); hasOwn {
		return false
	}
	above, _ := a.MergedAbove(rule.Target)
	for i := range rules.Overlapping(fix, rule.Target) {
		wide := fix[i]
		isNearest := wide != rule && wide.Covers(rule.Target) && len(wide.Name) >= len(above.Name)
		givesAsMuch := wide.Policy != rules.Deny && rules.Stronger(wide.Policy, rule.Policy) == wide.Policy &&
			cmp.Or(rule.Intentions, wide.Intentions) == wide.Intentions
		if isNearest && givesAsMuch {
			return true
		}
	}
	return false
}

// IsTooOpen reports whether a rule gives more than requests without a token should have.
// They may read the catalog, as DNS does, and nothing that can hold a secret.
func IsTooOpen(rule rules.Rule) bool {
	isSensitive := slices.Contains(SensitiveReads, rule.Resource) && rule.Policy != rules.Deny
	return rule.Policy == rules.Write || rule.Intentions == rules.Write || isSensitive
}

// SensitiveReads are the resources that show secrets to those who may read them.
var SensitiveReads = []rules.Resource{rules.ACL, rules.Keyring, rules.Key}

package learn

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/calls"
	"keyward/internal/release"
	"keyward/internal/rules"
)

// Merge returns the client with earlier rules, and with only those of its own that add to them.
// The earlier rules keep all their denies. from names where they come from.
func (c Client) Merge(earlier rules.Set, from string) Client {
	setting := acl.Setting{KeyListPolicy: release.Yes, Blocks: acl.BlocksIgnored}
	had := access.OfRules(acl.NewRules("", earlier), setting)
	byTarget := map[rules.Target]Rule{}
	all := slices.Clone(earlier.Rules)
	for _, learned := range c.Rules {
		for _, rule := range had.Explain(setting, calls.Mapping{Needs: needsOf(learned.Rule)}).Fix {
			if deny, isDenied := denyOver(had, rule.Target); isDenied {
				c.Denied = append(c.Denied, deny)
				continue
			}
			all = append(all, rule)
			byTarget[rule.Target] = learned
		}
	}

	c.Rules = nil
	for _, rule := range rules.NewSet(all...).Rules {
		merged, isNew := byTarget[rule.Target]
		if !isNew {
			merged.Notes = []string{"From " + from + "."}
		}
		merged.Rule = rule
		c.Rules = append(c.Rules, merged)
	}
	return c
}

func needsOf(rule rules.Rule) []calls.Need {
	needs := []calls.Need{{Resource: rule.Resource, Name: rule.Name, Prefix: rule.Prefix, Level: rule.Policy}}
	if rule.Intentions != "" {
		ofIntentions := calls.Need{Resource: rules.Intention, Name: rule.Name, Prefix: rule.Prefix, Level: rule.Intentions}
		needs = append(needs, ofIntentions)
	}
	return needs
}

// denyOver returns the deny that a further rule would override, or lose against.
func denyOver(a *access.Access, target rules.Target) (deny rules.Rule, found bool) {
	merged, found := a.MergedAt(target)
	if fallback, exists := target.Resource.Fallback(); !found && exists {
		merged, found = a.MergedAt(rules.Target{Resource: fallback})
	}
	if !found {
		merged, found = a.MergedAbove(target)
	}
	return merged.Rule, found && merged.Denies()
}

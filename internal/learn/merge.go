package learn

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
)

// Merge returns the client with earlier rules, and with only those of its own that add to them. The earlier rules
// keep all their denies, and all that they hold back under a learned prefix. from names where they come from.
func (c Client) Merge(earlier rules.Set, from string) Client {
	cluster := acl.ClusterConfig{KeyListPolicy: release.Yes}
	had := access.OfRules(acl.NewRules("", withoutBlocks(earlier)), cluster)
	byTarget := map[rules.Target]Rule{}
	all := slices.Clone(earlier.Rules)
	for _, learned := range c.Rules {
		explained := explain.Call(had, cluster, calls.Mapping{Needs: needsOf(learned.Rule)})
		for _, rule := range explained.Fix {
			overrides := func(o explain.BlockingDeny) bool { return o.Deny.Target == deciding(had, rule.Target).Target }
			if rule.Target != learned.Target || slices.ContainsFunc(explained.BlockingDenies, overrides) {
				c.Restricting = append(c.Restricting, deciding(had, rule.Target))
				continue
			}
			all = append(all, rule)
			byTarget[rule.Target] = learned
		}
		if rule := deciding(had, learned.Target); rule.Intentions == rules.Deny && learned.Policy == rules.Read {
			c.Restricting = append(c.Restricting, rule) // a read of intentions is learned as one of their service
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

// withoutBlocks takes each deny in a namespace or partition block to count, and each other rule there not to.
func withoutBlocks(set rules.Set) rules.Set {
	var list []rules.Rule
	for _, rule := range set.Rules {
		if rule.Scope == (rules.Scope{}) || rule.Denies() {
			rule.Scope = rules.Scope{}
			list = append(list, rule)
		}
	}
	return rules.NewSet(list...)
}

func needsOf(rule rules.Rule) []calls.Need {
	needs := []calls.Need{{Resource: rule.Resource, Name: rule.Name, Prefix: rule.Prefix, Level: rule.Policy}}
	if rule.Intentions != "" {
		ofIntentions := calls.Need{Resource: rules.Intention, Name: rule.Name, Prefix: rule.Prefix, Level: rule.Intentions}
		needs = append(needs, ofIntentions)
	}
	return needs
}

// deciding returns the rule that decides the names of a target, or none.
func deciding(a *access.Access, target rules.Target) rules.Rule {
	merged, found := a.MergedAt(target)
	if fallback, exists := target.Resource.Fallback(); !found && exists {
		merged, found = a.MergedAt(rules.Target{Resource: fallback})
	}
	if !found {
		merged, _ = a.MergedAbove(target)
	}
	return merged.Rule
}

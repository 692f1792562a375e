package access

import (
	"cmp"
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file has what only Consul Enterprise does. Its rules can be in blocks for namespaces and partitions, and a
// namespace has default policies. docs/compatibility.md says how much of that is known.

// standing is what becomes of a rule that is in a block.
type standing int

const (
	counts standing = iota
	doesNotCount
	mayCount
)

// namespaced are the resources for which it is known which blocks bear on them.
var namespaced = []rules.Resource{rules.Key, rules.Service, rules.Session}

const defaultScope = "default"

func standingOf(cluster acl.ClusterConfig, rule rules.Rule) standing {
	namespace := cmp.Or(cluster.InNamespace, defaultScope)
	switch scope := rule.Scope; {
	case scope == rules.Scope{}:
		return counts
	case cluster.Blocks == acl.BlocksIgnored:
		return doesNotCount
	case cluster.Blocks == acl.BlocksUnknown, !slices.Contains(namespaced, rule.Resource):
		return mayCount
	case !scope.Partition.Holds(cmp.Or(cluster.InPartition, defaultScope)), !scope.Namespace.Holds(namespace):
		return doesNotCount
	case scope.Namespace.Word == "" && namespace != defaultScope:
		return mayCount
	}
	return counts
}

// ForOtherPlaces returns those of a policy's rules that count only in other namespaces or partitions.
func ForOtherPlaces(cluster acl.ClusterConfig, policy *acl.Policy) (others []rules.Rule) {
	if policy == nil || policy.Rules == nil || cluster.Blocks == acl.BlocksIgnored {
		return nil
	}
	for _, rule := range policy.Rules.Set().Rules {
		if standingOf(cluster, rule) == doesNotCount {
			others = append(others, rule)
		}
	}
	return others
}

// HasBlocks takes no time, because the rules of a set that are in blocks come last.
func (s *Source) HasBlocks() bool {
	if s.IsUnreadable() {
		return false
	}
	list := s.Rules.Set().Rules
	return len(list) > 0 && list[len(list)-1].Scope != rules.Scope{}
}

// markMixedBlocks makes the names unknown that rules in different blocks match, since it is not known which wins.
func (a *Access) markMixedBlocks() {
	for _, e := range a.entries {
		scopes := map[rules.Scope]bool{}
		for merged, found := e.merged(); found; merged, found = a.MergedAbove(merged.Target) {
			for _, c := range merged.Contributions {
				if c.Source.IsDefault == e.from.IsDefault {
					scopes[c.Rule.Scope] = true
				}
			}
		}
		if len(scopes) > 1 {
			reason := diag.Textf("%s overlaps a rule in another namespace or partition block, or outside any, "+
				"and it is not known which of them wins", e.rule.Target)
			e.unknown = &unknown{reason: reason, evidence: fmt.Sprint(scopes)}
		}
	}
}

// isOverruled reports whether the token's own rules decide all the names of a rule of its namespace's defaults.
func (a *Access) isOverruled(rule rules.Rule) bool {
	isOwn := func(e *entry) bool { return e != nil && !e.from.IsDefault }
	fallback, fallsBack := rule.Resource.Fallback()
	return isOwn(a.find(rule.Resource, NameMatch{rule.Name, rule.Prefix})) ||
		fallsBack && isOwn(a.find(fallback, NameMatch{}))
}

// withoutIdleUnknowns drops the unknowns about a namespace's defaults if one of the token's own rules decides.
func (d Decision) withoutIdleUnknowns() Decision {
	isIdle := func(other unknown) bool { return other.isOfDefaults }
	if d.by != nil && !d.by.from.IsDefault && slices.ContainsFunc(d.unknowns, isIdle) {
		d.unknowns = slices.DeleteFunc(slices.Clone(d.unknowns), isIdle)
	}
	return d
}

// CheckBlocks warns if some policy's blocks are judged without a server that says whether they count.
func CheckBlocks(estate *acl.Estate, cluster acl.ClusterConfig) (problems diag.List) {
	if cluster.Blocks != acl.BlocksAssumed {
		return nil
	}
	for _, policy := range acl.All[*acl.Policy](estate) {
		if policy.Rules != nil && policy.Rules.Set().Scoped() {
			problems.Warnf(nil, "%s has a namespace or partition block, which is judged as on Consul Enterprise, "+
				"in the partition %q and the namespace %q; Community Edition ignores such blocks", acl.Title(policy),
				cmp.Or(cluster.InPartition, defaultScope), cmp.Or(cluster.InNamespace, defaultScope))
			break
		}
	}
	return problems
}

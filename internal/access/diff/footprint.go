package diff

import (
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Edit is a change to the rules for one target. It can move only the answers under that target.
type Edit struct {
	rules.Target
	// From and To are the levels before and after, of which one may be empty.
	// They are set only if the edit is that simple, so that any number of equal edits act as one.
	From, To rules.Level
}

// IsSimple reports whether the edit has its levels.
func (e Edit) IsSimple() bool { return e.From != e.To }

// Footprint is all that a write can change for the tokens that it reaches.
type Footprint struct {
	Edits []Edit
	// IsTotal is true if it can change the answer for any name.
	IsTotal bool
}

// FootprintOfUpdate returns that of a change to a policy.
func FootprintOfUpdate(cluster acl.ClusterConfig, before, after *acl.Policy) Footprint {
	existing, desired := access.SourceOfPolicy(before), access.SourceOfPolicy(after)
	if existing.IsUnreadable() || desired.IsUnreadable() || !slices.Equal(before.Datacenters, after.Datacenters) {
		return footprintOf(cluster, existing, desired)
	}

	var f Footprint
	old, current := byTarget(existing), byTarget(desired)
	for _, source := range []*access.Source{existing, desired} {
		for _, rule := range source.Rules.Set().Rules {
			if from, to := old[rule.Target], current[rule.Target]; !slices.Equal(from, to) {
				f.Edits = append(f.Edits, editOf(cluster, source, rule, from, to))
			}
		}
	}
	return f
}

func byTarget(source *access.Source) map[rules.Target][]rules.Rule {
	lists := map[rules.Target][]rules.Rule{}
	for _, rule := range source.Rules.Set().Rules {
		lists[rule.Target] = append(lists[rule.Target], rule)
	}
	return lists
}

// editOf takes the rules for one target before and after, of which rule is one.
func editOf(cluster acl.ClusterConfig, source *access.Source, rule rules.Rule, from, to []rules.Rule) Edit {
	edit := Edit{Target: reachOf(cluster, source, rule)}
	isIntricate := func(r rules.Rule) bool { return isUncertain(r) || r.Intentions != "" || r.Extra != "" }
	// The same edit does different things in a token's own policy and in one of its namespace's defaults.
	hasDefaults := cluster.Namespace.Count() > 0
	if hasDefaults || !source.Counts(cluster, rule) || slices.ContainsFunc(slices.Concat(from, to), isIntricate) {
		return edit
	}
	if len(from) > 0 {
		edit.From = from[0].Policy
	}
	if len(to) > 0 {
		edit.To = to[0].Policy
	}
	return edit
}

// FootprintOfPolicy returns that of a write through which a token gets a policy, or loses it.
func FootprintOfPolicy(cluster acl.ClusterConfig, policy *acl.Policy) Footprint {
	return footprintOf(cluster, access.SourceOfPolicy(policy))
}

// FootprintOfIdentities is FootprintOfPolicy for the identities and templates among some grants.
func FootprintOfIdentities(cluster acl.ClusterConfig, grants acl.Grants) Footprint {
	return footprintOf(cluster, access.SourcesOfIdentities(cluster, grants)...)
}

func footprintOf(cluster acl.ClusterConfig, sources ...*access.Source) (f Footprint) {
	for _, source := range sources {
		if source.IsUnreadable() {
			return Footprint{IsTotal: true}
		}
		for _, rule := range source.Rules.Set().Rules {
			f.Edits = append(f.Edits, Edit{Target: reachOf(cluster, source, rule)})
		}
	}
	return f
}

package access

import (
	"fmt"
	"maps"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/rules"
)

// A change of some rules can move only the answers under their names, and only the rules above and below
// those names bear on such an answer. So a diff leaves all others out. Many tokens are then alike, although
// each has a policy of its own, and a large policy costs little.

// narrower cuts tokens down to the rules that bear on a change.
type narrower struct {
	before, after *acl.Estate
	setting       acl.Setting
	// focuses are kept by the IDs of the policies that change.
	focuses map[string]*focus
}

// focus is the targets whose rules change for some token.
type focus struct {
	key string
	// targets has a rule with no level for each, in the order of a set.
	targets []rules.Rule
	// narrowed holds the part of each policy that bears on them.
	narrowed map[*acl.Policy]*acl.Policy
}

// narrowPair is a token at both ends, each in an estate that has only what bears on the change.
type narrowPair struct {
	// key is equal for pairs that have the same shifts.
	key           string
	before, after *acl.Estate
	was, is       *acl.Token
}

// narrow returns the whole estates for a token whose change is more than one of policies.
func (n *narrower) narrow(was, is *acl.Token) narrowPair {
	pair := narrowPair{before: n.before, after: n.after, was: was, is: is}
	if f := n.focusOf(was, is); f != nil {
		pair.before, pair.was = f.part(n.before, n.setting, was)
		pair.after, pair.is = f.part(n.after, n.setting, is)
		pair.key = f.key
	}
	pair.key += "\x00" + string(LinksOf(pair.was)) + "\x00" + string(LinksOf(pair.is))
	return pair
}

func (n *narrower) focusOf(was, is *acl.Token) *focus {
	if was == nil || is == nil || was.Legacy != nil || is.Legacy != nil {
		return nil
	}
	old, oldIdentities := policiesOf(Reach(n.before, n.setting, was))
	current, identities := policiesOf(Reach(n.after, n.setting, is))
	if !slices.EqualFunc(oldIdentities, identities, acl.Grants.SameIdentities) {
		return nil
	}
	var changed []string
	key := ""
	for _, id := range acl.Sorted(slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(current)))) {
		if old[id] == current[id] {
			continue
		}
		if id == acl.ManagementID {
			return nil
		}
		changed = append(changed, id)
		key += fmt.Sprintln(id, old[id] == nil, current[id] == nil)
	}
	if n.focuses[key] == nil {
		f := &focus{key: key, narrowed: map[*acl.Policy]*acl.Policy{}}
		for _, id := range changed {
			f.targets = append(f.targets, changedTargets(old[id], current[id])...)
		}
		f.targets = rules.NewSet(f.targets...).Rules
		n.focuses[key] = f
	}
	return n.focuses[key]
}

// policiesOf returns the policies among some objects by ID, and the grants of those that have identities or templates.
func policiesOf(objects []acl.Object) (policies map[string]*acl.Policy, identities []acl.Grants) {
	policies = map[string]*acl.Policy{}
	for _, o := range objects {
		if policy, isPolicy := o.(*acl.Policy); isPolicy {
			policies[policy.ID] = policy
		}
		if grants := acl.GrantsOf(o); !grants.SameIdentities(acl.Grants{}) {
			identities = append(identities, grants)
		}
	}
	return policies, identities
}

// changedTargets takes nil for a policy that a token has at only one end.
func changedTargets(old, current *acl.Policy) (targets []rules.Rule) {
	// If only one version is narrowed, it must keep all that the other does.
	isAlike := old != nil && current != nil && slices.Equal(old.Datacenters, current.Datacenters) &&
		isPlain(old) == isPlain(current)
	versions := map[rules.Rule]int{}
	for _, policy := range []*acl.Policy{old, current} {
		if policy != nil && policy.Rules != nil {
			for _, rule := range policy.Rules.Set().Rules {
				versions[rule]++
			}
		}
	}
	for rule, count := range versions {
		if count == 1 || !isAlike {
			rule.Scope = rules.Scope{}
			targets = append(targets, rules.Rule{Target: rule.Target})
		}
	}
	return targets
}

// part returns a token without its links to policies that have no bearing, and an estate with the rest of its reach.
func (f *focus) part(estate *acl.Estate, setting acl.Setting, token *acl.Token) (*acl.Estate, *acl.Token) {
	reach := Reach(estate, setting, token)[1:]
	for i, o := range reach {
		if policy, isPolicy := o.(*acl.Policy); isPolicy {
			reach[i] = f.narrow(policy)
		}
	}
	part := estate.Part(reach)
	narrowed := *token
	narrowed.Policies = slices.DeleteFunc(slices.Clone(token.Policies), func(link acl.Link) bool {
		policy, found := part.Get(acl.PolicyKind, link.ID).(*acl.Policy)
		return found && policy.Rules == noRules
	})
	return part, &narrowed
}

var noRules = acl.NewRules("", rules.Set{})

// narrow leaves a policy whole if anything in it can cast doubt on more than its own names.
func (f *focus) narrow(policy *acl.Policy) *acl.Policy {
	if known := f.narrowed[policy]; known != nil {
		return known
	}
	narrowed := *policy
	if isPlain(policy) {
		narrowed.Rules = noRules
		if kept := f.bearingOn(policy.Rules.Set().Rules); len(kept) > 0 {
			narrowed.Rules = acl.NewRules("", rules.Set{Rules: kept})
		}
	}
	f.narrowed[policy] = &narrowed
	return &narrowed
}

func isPlain(policy *acl.Policy) bool {
	if policy.Rules == nil || policy.ID == acl.ManagementID || len(policy.Datacenters) > 0 {
		return false
	}
	set := policy.Rules.Set()
	// The rules in a namespace or partition block come last.
	return set.Unreadable == "" && (len(set.Rules) == 0 || set.Rules[len(set.Rules)-1].Scope == rules.Scope{})
}

// bearingOn returns those of a set's rules that are for one of the targets, or above or below one.
// It goes through the shorter of the two lists, and searches the other.
func (f *focus) bearingOn(all []rules.Rule) (kept []rules.Rule) {
	if len(all) <= len(f.targets) {
		return slices.DeleteFunc(slices.Clone(all), func(rule rules.Rule) bool {
			for range rules.Overlapping(f.targets, rule.Target) {
				return false
			}
			return true
		})
	}
	var indexes []int
	for _, changed := range f.targets {
		indexes = slices.AppendSeq(indexes, rules.Overlapping(all, changed.Target))
	}
	slices.Sort(indexes)
	for _, i := range slices.Compact(indexes) {
		kept = append(kept, all[i])
	}
	return kept
}

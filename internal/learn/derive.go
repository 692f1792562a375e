package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl/rules"
)

// Rule is a learned rule with what stands behind it.
type Rule struct {
	rules.Rule
	// Calls names each kind of call, with its count.
	Calls []string
	Notes []string
}

// derive returns the rules for all the needs. A narrower rule replaces
// a wider one for its names, so each is raised to the level of the rules that cover it.
func (n needs) derive() []Rule {
	byTarget := map[rules.Target]*draft{}
	for key, names := range n {
		for isPrefix, usages := range map[bool]map[string]*usage{false: names.exact, true: names.prefixes} {
			for name, u := range usages {
				rule := ruleFor(key, name, isPrefix)
				if byTarget[rule.Target] == nil {
					byTarget[rule.Target] = &draft{Rule: rule, usage: usage{calls: map[string]int{}}}
				}
				byTarget[rule.Target].add(rule, u)
			}
		}
	}

	// A prefix comes before what it covers.
	var sorted []rules.Rule
	for _, d := range byTarget {
		sorted = append(sorted, d.Rule)
	}
	var kept []*draft
	for _, rule := range rules.NewSet(sorted...).Rules {
		d, cover := byTarget[rule.Target], nearestCover(kept, rule.Target)
		if cover != nil {
			d.raise(cover.Rule)
		}
		if cover != nil && d.Policy == cover.Policy && d.Intentions == cover.Intentions {
			cover.absorb(&d.usage)
		} else {
			kept = append(kept, d)
		}
	}

	learned := make([]Rule, len(kept))
	for i, d := range kept {
		learned[i] = Rule{Rule: d.Rule, Calls: counted(d.calls), Notes: d.notes()}
	}
	return learned
}

func ruleFor(key kind, name string, isPrefix bool) rules.Rule {
	target := rules.Target{Resource: key.resource, Name: name, Prefix: isPrefix}
	if key.resource == rules.Intention {
		target.Resource = rules.Service
		return rules.Rule{Target: target, Policy: rules.Read, Intentions: key.level}
	}
	return rules.Rule{Target: target, Policy: key.level}
}

type draft struct {
	rules.Rule
	usage
}

func (d *draft) raise(other rules.Rule) {
	d.Policy = rules.Stronger(d.Policy, other.Policy)
	d.Intentions = rules.Stronger(d.Intentions, other.Intentions)
}

func (d *draft) add(rule rules.Rule, u *usage) {
	d.raise(rule)
	d.why = max(d.why, u.why) // any fixed choice will do
	for label, count := range u.calls {
		d.calls[label] = max(d.calls[label], count) // one call may need two levels
	}
}

func nearestCover(kept []*draft, target rules.Target) *draft {
	for _, d := range slices.Backward(kept) {
		if d.Covers(target) {
			return d
		}
	}
	return nil
}

func (d *draft) notes() (notes []string) {
	if d.why != "" {
		notes = append(notes, d.why)
	}
	const shortPrefix = 3
	if d.Prefix && d.Policy == rules.Write && len(d.Name) < shortPrefix && !strings.HasSuffix(d.Name, "/") {
		notes = append(notes, "Take care: this prefix is so short that it probably covers other clients' names too.")
	}
	if d.Resource == rules.ACL && d.Policy == rules.Write {
		notes = append(notes, "This makes the token an administrator, which can get any access.")
	}
	return notes
}

// counted lists labels with their counts, the most frequent first.
func counted(counts map[string]int) []string {
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	for i, label := range labels {
		if counts[label] > 1 {
			labels[i] = fmt.Sprintf("%s (%d times)", label, counts[label])
		}
	}
	return labels
}

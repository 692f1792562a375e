package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file has the checks of rules that cover more than their authors may think.

// pierces reports whether a narrower rule allows something that a wider one denies.
func pierces(narrow, wide rules.Rule) bool {
	allows := narrow.Policy != rules.Deny
	allowsIntentions := narrow.Intentions != rules.Deny && (allows || narrow.Intentions != "")
	return wide.Policy == rules.Deny && allows || wide.Intentions == rules.Deny && allowsIntentions
}

// checkPiercedDenies finds the names that one source denies by a prefix, and that another's narrower rule allows.
func (a *auditor) checkPiercedDenies(h holder) {
	if len(h.Sources()) == 1 {
		return
	}
	for _, merged := range h.AllowingBelowDenies() {
		for _, fence := range h.DenyingAbove(merged.Target) {
			alone := a.alone(fence.Rules)
			_, hasOwnRule := alone.MergedAt(merged.Target)
			if deny, _ := alone.MergedAbove(merged.Target); !hasOwnRule && pierces(merged.Rule, deny.Rule) {
				a.reportPiercing(h, fence, merged.From, deny.Rule, merged.RuleOf(merged.From))
			}
		}
	}
}

func (a *auditor) reportPiercing(h holder, fence, other *access.Source, deny, rule rules.Rule) {
	severity := Medium
	denied := ""
	if deny.Policy != rules.Deny {
		denied = "the intentions of "
	}
	if deny.Name == "" && denied == "" {
		severity = Low // a deny of everything is usually meant as the base for other policies
	}
	a.addForSource(Finding{
		ID: PiercedDeny, Severity: severity, Evidence: evidenceIn(other, rule, h.ExampleOf(rule.Target)), cause: deny,
		Message: diag.Textf("The deny of %s%s does not hold for a token that also has %s, because a narrower rule wins.",
			denied, deny.Target, other.Title()),
		Fix: fmt.Sprintf("Deny %s%s beside it. If the exception is meant, put it into the same policy as the deny.",
			denied, rule.Target),
	}, h, fence)
}

// alone returns the access that some rules give with no others.
func (a *auditor) alone(text *acl.Rules) *access.Access {
	if a.byRules[text] == nil {
		a.byRules[text] = access.OfRules(text, a.Cluster)
	}
	return a.byRules[text]
}

// namedKey is a key rule with its policy.
type namedKey struct {
	rules.Rule
	policy *acl.Policy
}

func (a *auditor) checkLoosePrefixes() {
	var keys []namedKey
	for _, policy := range acl.All[*acl.Policy](a.Estate) {
		if acl.BuiltIn(policy) {
			continue
		}
		for _, rule := range policy.Rules.Set().Rules {
			if rule.Resource == rules.Key && rule.Scope == (rules.Scope{}) {
				keys = append(keys, namedKey{rule, policy})
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b namedKey) int { return cmp.Compare(a.Name, b.Name) })
	for _, key := range keys {
		// A prefix that ends in "/", or in a separator such as "-", was cut off there on purpose.
		last, _ := utf8.DecodeLastRuneInString(key.Name)
		if key.Prefix && (unicode.IsLetter(last) || unicode.IsDigit(last)) {
			a.checkSiblings(key, keys)
		}
	}
}

func (a *auditor) checkSiblings(loose namedKey, keys []namedKey) {
	start, _ := slices.BinarySearchFunc(keys, loose.Name+"\x00", func(key namedKey, name string) int {
		return cmp.Compare(key.Name, name)
	})
	for _, other := range keys[start:] {
		rest, isCovered := strings.CutPrefix(other.Name, loose.Name)
		if !isCovered {
			return
		}
		slash := strings.Index(rest, "/")
		if slash <= 0 {
			continue
		}
		folder := loose.Name + rest[:slash+1]
		deciding, _ := a.alone(loose.policy.Rules).Decide(rules.Key, folder, rules.Read).Rule()
		if deciding.Target != loose.Target {
			continue // its own policy has a rule for that folder
		}
		severity, fix := Medium, fmt.Sprintf("Write key_prefix %q.", loose.Name+"/")
		if a.alone(loose.policy.Rules).Restricts(loose.Rule) { // narrowing it would give access
			severity = Low
			fix = fmt.Sprintf("If both folders are meant, write this rule for %q and for %q. "+
				"It then no longer holds back other names that start with %q.", loose.Name+"/", folder, loose.Name)
		}
		a.add(Finding{
			ID: LoosePrefix, Severity: severity, Subject: subjectOf(loose.policy),
			Evidence: Evidence{loose.String(), acl.Title(loose.policy), loose.Rule, folder},
			Message: diag.Textf("The prefix does not end in a slash, so it also covers the folder %q, which %s names.",
				folder, acl.Title(other.policy)),
			Fix: fix,
		})
		return
	}
}

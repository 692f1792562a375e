package access

import (
	"cmp"
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/calls"
	"keyward/internal/release"
	"keyward/internal/rules"
)

// Outcome is what becomes of a call.
type Outcome string

// The outcomes. A filtered call succeeds, with rows silently missing.
const (
	CallAllowed  Outcome = "allowed"
	CallDenied   Outcome = "denied"
	CallFiltered Outcome = "filtered"
	CallUnknown  Outcome = "unknown"
)

// Explanation says what a call needs, and what a token has of that.
type Explanation struct {
	calls.Mapping
	Outcome Outcome
	Checks  []NeedCheck
	// Fix has the least rules that, added to the token, would let the call work in full.
	Fix []rules.Rule
	// Overrides has the denies that the fix would undo.
	Overrides []Override
}

// NeedCheck is one need with the decision on it. For a prefix, that is about a name where it is not met, if any.
type NeedCheck struct {
	calls.Need
	Question Question
	Decision Decision
	// Nowhere is true if it is met for no name.
	Nowhere bool
	// cases has a decision for each rule that applies.
	cases []Decision
}

// Override is a deny that stands in the way of a fix.
type Override struct {
	Deny   rules.Rule
	Source *Source
	// MustGo is true if the deny is for the same name as the fix, so that it wins until it is removed.
	MustGo bool
}

func (o Override) String() string {
	if o.MustGo {
		return fmt.Sprintf("the fix works only if you also remove %s from %s", o.Deny, o.Source)
	}
	return fmt.Sprintf("the fix overrides %s in %s", o.Deny, o.Source)
}

// NeedsIn returns a call's needs as servers with some setting judge them.
func NeedsIn(setting acl.Setting, needs []calls.Need) []calls.Need {
	adjusted := make([]calls.Need, 0, len(needs))
	for _, need := range needs {
		if need.Resource == rules.Mesh && setting.Release.Has(release.MeshRules) == release.No {
			need.Resource = rules.Operator
		}
		if need.Level != rules.List || setting.KeyListPolicy != release.No {
			adjusted = append(adjusted, need)
		}
	}
	return adjusted
}

// Explain judges a call.
func (a *Access) Explain(setting acl.Setting, mapping calls.Mapping) Explanation {
	e := Explanation{Mapping: mapping}
	if other := mapping.Datacenter; other != "" && setting.Datacenter != "" && other != setting.Datacenter {
		e.WhyUnknown = "the call is for another datacenter; give that as datacenter"
		e.Needs = nil
	}
	for _, need := range NeedsIn(setting, e.Needs) {
		check := a.checkNeed(need)
		if need.Or != nil && check.Decision.Verdict() != Allowed {
			if other := a.checkNeed(*need.Or); other.Decision.Verdict() != Denied {
				check = other
			}
		}
		e.Checks = append(e.Checks, check)
	}
	e.Outcome = e.outcome()
	e.Fix, e.Overrides = a.fix(e.Checks)
	return e
}

func (a *Access) checkNeed(need calls.Need) NeedCheck {
	q := Question{need.Resource, Region{need.Name, need.Prefix}, need.Level}
	if q.Resource == Intention && q.Name == "*" && q.Level == rules.Write { // it takes write on all of them
		q.Region = Region{Prefix: true}
	}
	check := NeedCheck{Need: need, Question: q, cases: a.Cases(q)}
	check.Decision, _ = FirstOf(check.cases, Denied, Unknown)
	_, somewhere := FirstOf(check.cases, Allowed, Unknown)
	check.Nowhere = !somewhere
	if need.Perhaps != "" && check.Decision.Verdict() == Denied {
		check.Decision.doubts = []doubt{{reason: need.Perhaps}}
		check.Nowhere = false
	}
	return check
}

func (c NeedCheck) is(verdict Verdict, quiet bool) bool {
	return c.Decision.Verdict() == verdict && c.Quiet == quiet
}

func (e Explanation) outcome() Outcome {
	has := func(verdict Verdict, quiet bool) bool {
		return slices.ContainsFunc(e.Checks, func(c NeedCheck) bool { return c.is(verdict, quiet) })
	}
	switch {
	case has(Denied, false):
		return CallDenied
	case has(Unknown, false), e.WhyUnknown != "":
		return CallUnknown
	case has(Denied, true):
		return CallFiltered
	case has(Unknown, true):
		return CallUnknown
	}
	return CallAllowed
}

// GivesNothing reports whether the call is certain to be refused, or to have no rows.
func (e Explanation) GivesNothing() bool {
	isClosedGate := func(c NeedCheck) bool { return c.Gate && c.Nowhere }
	isMetSomewhere := func(c NeedCheck) bool { return !c.Nowhere }
	isEmpty := slices.ContainsFunc(e.Checks, isClosedGate) || !slices.ContainsFunc(e.Checks, isMetSomewhere)
	return e.Outcome == CallDenied || e.Outcome == CallFiltered && isEmpty
}

// Reason says in one line why the call has its outcome.
func (e Explanation) Reason() string {
	describe := func(c NeedCheck) string {
		return fmt.Sprintf("it needs to %s, which is %s", c.Question, c.Decision.Reason())
	}
	for _, verdict := range []Verdict{Denied, Unknown} {
		for _, quiet := range []bool{false, true} {
			isCause := func(c NeedCheck) bool { return c.is(verdict, quiet) }
			if i := slices.IndexFunc(e.Checks, isCause); i >= 0 && (e.WhyUnknown == "" || e.Outcome == CallDenied) {
				return describe(e.Checks[i])
			}
		}
	}
	switch {
	case e.WhyUnknown != "":
		return e.WhyUnknown
	case len(e.Checks) == 0:
		return "it needs no rule"
	}
	return describe(e.Checks[0])
}

// fix returns a rule for each place where a need is denied, and leaves out those that another of them makes needless.
func (a *Access) fix(checks []NeedCheck) (fix []rules.Rule, overrides []Override) {
	for _, check := range checks {
		for _, d := range check.cases {
			if d.Verdict() != Denied {
				continue
			}
			rule := a.ruleFor(check.Question, d)
			fix = append(fix, rule)
			deny, source := d.Rule()
			isDeny := deny.Policy == rules.Deny || deny.Intentions == rules.Deny
			// A rule for intentions can stand beside a deny of the service itself.
			isBeaten := check.Resource != Intention || deny.Intentions == rules.Deny
			override := Override{deny, source, deny.Target == rule.Target && isBeaten}
			if isDeny && !slices.Contains(overrides, override) {
				overrides = append(overrides, override)
			}
		}
	}
	fix = rules.NewSet(fix...).Rules
	return slices.DeleteFunc(slices.Clone(fix), func(rule rules.Rule) bool { return a.isCovered(rule, fix) }), overrides
}

// ruleFor returns the rule that turns one denial within a question's region into an allow, and changes nothing else.
func (a *Access) ruleFor(q Question, d Decision) rules.Rule {
	region := q.Region
	if q.Resource == Intention && q.Name == "*" {
		region = Region{Prefix: true}
	}
	rule := rules.Rule{Target: rules.Target{Resource: governing(q.Resource), Name: region.Name, Prefix: region.Prefix}}
	var current rules.Rule
	if d.by != nil {
		current = d.by.rule
	}
	if region.Prefix && len(current.Name) >= len(region.Name) && d.by != nil {
		rule.Target = current.Target // a narrower rule is what denies
	}
	if rule.Resource == rules.Service {
		rule.Intentions = current.Intentions // a new rule would otherwise replace them
	}
	rule.Policy = q.Level
	if q.Resource == Intention {
		rule.Policy = cmp.Or(current.Policy, rules.Read)
		if q.Level == rules.Write || current.Intentions != "" || current.Policy == rules.Deny {
			rule.Intentions = q.Level
		}
	}
	return rule
}

// isCovered reports whether another rule of a fix gives as much, with no rule of the token's in between.
func (a *Access) isCovered(rule rules.Rule, fix []rules.Rule) bool {
	if _, hasOwn := a.MergedAt(rule.Target); hasOwn {
		return false
	}
	above, _ := a.MergedAbove(rule.Target)
	return slices.ContainsFunc(fix, func(wide rules.Rule) bool {
		return wide != rule && wide.Policy != rules.Deny && wide.Covers(rule.Target) && len(wide.Name) >= len(above.Name) &&
			rules.Stronger(wide.Policy, rule.Policy) == wide.Policy &&
			cmp.Or(rule.Intentions, wide.Intentions) == wide.Intentions
	})
}

// Deciders returns the rules that allow some part of the call.
func (e Explanation) Deciders() (targets []rules.Target) {
	for _, check := range e.Checks {
		for _, d := range check.cases {
			if d.by != nil && d.Granted {
				targets = append(targets, d.by.rule.Target)
			}
		}
	}
	return targets
}

// Restricts reports whether the token would be able to do more without one of its merged rules.
func (a *Access) Restricts(rule rules.Rule) bool {
	above, found := a.MergedAbove(rule.Target)
	if rule.Resource == rules.Mesh || rule.Resource == rules.Peering {
		above, found = a.MergedAt(rules.Target{Resource: rules.Operator})
	}
	isDeny := rule.Policy == rules.Deny || rule.Intentions == rules.Deny
	isLower := above.Policy != rules.Deny && rules.Stronger(above.Policy, rule.Policy) != rule.Policy ||
		above.Intentions == rules.Write && rule.Intentions != rules.Write
	return isDeny || found && isLower
}

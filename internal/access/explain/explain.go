// Package explain says why a call is allowed or refused, and which rules would let it work. It is pure.
package explain

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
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
	// JudgedIn is the datacenter that judges the call, if that is another one.
	JudgedIn string
	Checks   []NeedCheck
	// Fix has the least rules that, added to the token, would let the call work in full.
	Fix []rules.Rule
	// BlockingDenies has the denies that the fix would undo.
	BlockingDenies []BlockingDeny
}

// NeedCheck is one need with the decision on it. For a prefix, that is about a name where it is not met, if any.
type NeedCheck struct {
	calls.Need
	Question access.Question
	Decision access.Decision
	// Nowhere is true if it is met for no name.
	Nowhere bool
	// cases has a decision for each rule that applies.
	cases []access.Decision
	// wider is the decision on the names that no narrower rule covers. It is set for a Wide need that is not met.
	wider access.Decision
}

// What completes "it needs to".
func (c NeedCheck) What() string {
	if c.Any {
		return fmt.Sprintf("%s some %s", c.Level, c.Resource)
	}
	return c.Question.String()
}

// BlockingDeny is a deny that stands in the way of a fix.
type BlockingDeny struct {
	Deny   rules.Rule
	Source *access.Source
	// MustGo is true if the deny is for the same name as the fix, so that it wins until it is removed.
	MustGo bool
}

func (o BlockingDeny) String() string {
	if o.MustGo {
		return fmt.Sprintf("the fix works only if you also remove %s from %s", o.Deny, o.Source)
	}
	return fmt.Sprintf("the fix overrides %s in %s", o.Deny, o.Source)
}

// NeedsIn returns a call's needs as servers with some config judge them.
func NeedsIn(cluster acl.ClusterConfig, needs []calls.Need) []calls.Need {
	adjusted := make([]calls.Need, 0, len(needs))
	for _, need := range needs {
		if access.Predates(cluster.Release, need.Resource) {
			need.Resource, _ = need.Resource.Fallback()
		}
		isAsked, releases := isAskedBy(cluster.Release, need)
		if isAsked == release.Unknown {
			need.Perhaps = diag.Textf("only %s ask for that, and the servers' release is not known well enough; %s",
				releases, diag.Set(diag.Option("consul_version")))
		}
		if isAsked != release.No && (need.Level != rules.List || cluster.KeyListPolicy != release.No) {
			adjusted = append(adjusted, need)
		}
	}
	return adjusted
}

// isAskedBy also names the releases that have a need.
func isAskedBy(server release.Range, need calls.Need) (isAsked release.Answer, releases string) {
	switch {
	case need.Since != nil:
		return server.Has(*need.Since), fmt.Sprintf("releases from about %s on", need.Since.Since)
	case need.Until != nil:
		return server.Has(*need.Until).Not(), fmt.Sprintf("releases before about %s", need.Until.Since)
	}
	return release.Yes, ""
}

// Call judges a call by a token that has some access.
func Call(a *access.Access, cluster acl.ClusterConfig, mapping calls.Mapping) Explanation {
	e := Explanation{Mapping: mapping}
	if mapping.InPrimary {
		a = e.inPrimary(a, cluster)
	} else if other := mapping.Datacenter; other != "" && cluster.Datacenter != "" && other != cluster.Datacenter {
		e.WhyUnknown = diag.Textf("the call is for another datacenter; give that as %s", diag.Option("datacenter"))
		e.Needs = nil
	}
	for _, need := range NeedsIn(cluster, e.Needs) {
		check := checkNeed(a, need)
		if need.Or != nil && check.Decision.Verdict() != access.Allowed {
			if other := checkNeed(a, *need.Or); other.Decision.Verdict() != access.Denied {
				check = other
			}
		}
		e.Checks = append(e.Checks, check)
	}
	e.Outcome = e.outcome()
	if e.Never == "" {
		e.Fix, e.BlockingDenies = fixFor(a, e.Checks)
	}
	return e
}

// inPrimary returns the access that the token has in the datacenter that judges the call.
func (e *Explanation) inPrimary(a *access.Access, cluster acl.ClusterConfig) *access.Access {
	switch {
	case cluster.Primary == cluster.Datacenter, a.Token == nil:
	case cluster.Primary == "":
		if !a.IsSameEverywhere() {
			e.Assumes = cluster.Datacenter + " is the primary datacenter, which judges this call"
		}
	case a.Token.Local:
		e.Never = "the primary datacenter judges it, and does not know a token that is local to this one"
	default:
		e.JudgedIn = cluster.Primary
		cluster.Datacenter = cluster.Primary
		return a.In(cluster)
	}
	return a
}

// QuestionOf asks whether a token meets a need.
func QuestionOf(need calls.Need) access.Question {
	match := access.NameMatch{Name: need.Name, Prefix: need.Prefix}
	return access.Question{Resource: need.Resource, NameMatch: match, Level: need.Level}
}

func checkNeed(a *access.Access, need calls.Need) NeedCheck {
	q := QuestionOf(need)
	if q.Resource == access.Intention && q.Name == "*" && q.Level == rules.Write { // it takes write on all of them
		q.NameMatch = access.NameMatch{Prefix: true}
	}
	check := NeedCheck{Need: need, Question: q, cases: a.Cases(q)}
	check.Decision, _ = access.FirstOf(check.cases, access.Denied, access.Unknown)
	_, somewhere := access.FirstOf(check.cases, access.Allowed, access.Unknown)
	check.Nowhere = !somewhere
	switch {
	case need.Any:
		check.Decision, _ = access.FirstOf(check.cases, access.Allowed, access.Unknown)
	case need.Wide && check.Decision.Verdict() == access.Denied:
		check.wider = a.DecideByKnownRules(access.AnyName(q.Resource, q.Level))
	}
	if !need.Perhaps.IsEmpty() && check.Decision.Verdict() == access.Denied {
		check.Decision = check.Decision.MadeUnknown(need.Perhaps)
		check.Nowhere = false
	}
	return check
}

func (c NeedCheck) is(verdict access.Verdict, quiet bool) bool {
	return c.Decision.Verdict() == verdict && c.Quiet == quiet
}

func (e Explanation) outcome() Outcome {
	has := func(verdict access.Verdict, quiet bool) bool {
		return slices.ContainsFunc(e.Checks, func(c NeedCheck) bool { return c.is(verdict, quiet) })
	}
	switch {
	case has(access.Denied, false), e.Never != "":
		return CallDenied
	case has(access.Unknown, false), !e.WhyUnknown.IsEmpty():
		return CallUnknown
	case has(access.Denied, true):
		return CallFiltered
	case has(access.Unknown, true):
		return CallUnknown
	}
	return CallAllowed
}

// GivesNothing reports whether the call is certain to be refused, or to have no rows.
func (e Explanation) GivesNothing() bool {
	isClosedGate := func(c NeedCheck) bool { return c.Gate && c.Nowhere }
	isMetSomewhere := func(c NeedCheck) bool { return !c.Nowhere }
	return e.Outcome == CallDenied || slices.ContainsFunc(e.Checks, isClosedGate) ||
		e.Outcome == CallFiltered && !slices.ContainsFunc(e.Checks, isMetSomewhere)
}

// Reason says in one line why the call has its outcome.
func (e Explanation) Reason() diag.Text {
	describe := func(c NeedCheck) diag.Text {
		return diag.Textf("it needs to %s, which is %s", c.What(), c.Decision.Reason())
	}
	if e.Never != "" {
		return diag.Plain(e.Never)
	}
	for _, verdict := range []access.Verdict{access.Denied, access.Unknown} {
		for _, quiet := range []bool{false, true} {
			isCause := func(c NeedCheck) bool { return c.is(verdict, quiet) }
			if i := slices.IndexFunc(e.Checks, isCause); i >= 0 && (e.WhyUnknown.IsEmpty() || e.Outcome == CallDenied) {
				return describe(e.Checks[i])
			}
		}
	}
	switch {
	case !e.WhyUnknown.IsEmpty():
		return e.WhyUnknown
	case len(e.Checks) == 0:
		return diag.Plain("it needs no rule")
	}
	return describe(e.Checks[0])
}

// Deciders returns the rules that allow some part of the call.
func (e Explanation) Deciders() (targets []rules.Target) {
	for _, check := range e.Checks {
		for _, d := range check.cases {
			if merged, byRule := d.Merged(); byRule && d.Granted {
				targets = append(targets, merged.Target)
			}
		}
	}
	return targets
}

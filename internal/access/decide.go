package access

import (
	"cmp"
	"slices"

	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Verdict is an answer.
type Verdict int

// The verdicts.
const (
	Denied Verdict = iota
	Allowed
	Unknown
)

// Decision is the answer for one name, with its reason.
type Decision struct {
	Name string
	// Granted is what the rules that we can read say. Verdict is the answer.
	Granted bool
	// by is nil where the default policy decides.
	by *entry
	// byOnOlderReleases is the same for Access.onOlderReleases, if there is one.
	byOnOlderReleases *entry
	// listsByRead is true where only the lack of a key list policy allows a listing.
	listsByRead bool
	resource    rules.Resource
	unknowns    []unknown
}

// Verdict is Unknown if anything that we cannot evaluate could change the answer.
func (d Decision) Verdict() Verdict {
	switch {
	case len(d.unknowns) > 0:
		return Unknown
	case d.Granted:
		return Allowed
	}
	return Denied
}

// WhyUnknown is empty unless that is the verdict.
func (d Decision) WhyUnknown() diag.Text {
	if len(d.unknowns) == 0 {
		return diag.Text{}
	}
	return d.unknowns[0].reason
}

// MadeUnknown returns the decision with an unknown verdict, for a reason that the evaluator does not know of.
func (d Decision) MadeUnknown(reason diag.Text) Decision {
	d.unknowns = []unknown{{reason: reason}}
	return d
}

// Merged returns the merge of rules that decides. It returns false where the default policy does.
func (d Decision) Merged() (Merged, bool) { return d.by.merged() }

// Reason names the deciding rule and where it comes from.
func (d Decision) Reason() diag.Text {
	verdict := "denied"
	if d.Granted {
		verdict = "allowed"
	}
	rule, source := d.Rule()
	switch {
	case len(d.unknowns) > 0:
		return diag.Textf("unknown: %s", d.unknowns[0].reason)
	case d.by == nil && d.resource == rules.ACL:
		return diag.Plain("denied: no rule gives it, and no default policy does")
	case d.by == nil:
		return diag.Plain(verdict + " by the default policy")
	case d.listsByRead:
		return diag.Textf("%s by %s in %s, since read is enough to list without enable_key_list_policy",
			verdict, rule, source)
	}
	return diag.Textf("%s by %s in %s", verdict, rule, source)
}

// Rule returns the deciding rule and its source. That is nil where the default policy decides.
func (d Decision) Rule() (rules.Rule, *Source) {
	switch {
	case d.by == nil:
		return rules.Rule{}, nil
	case d.resource == Intention:
		return d.by.rule, cmp.Or(d.by.intentionsFrom, d.by.from)
	}
	return rules.Rule{Target: d.by.rule.Target, Policy: d.by.rule.Policy}, d.by.from
}

// Governing is the resource whose rules decide about another.
func Governing(resource rules.Resource) rules.Resource {
	if resource == Intention {
		return rules.Service
	}
	return resource
}

func (e *entry) grants(resource rules.Resource, wanted rules.Level) bool {
	level := e.rule.Policy
	if resource == Intention && e.rule.Intentions != "" {
		level = e.rule.Intentions
	} else if resource == Intention && level == rules.Write {
		level = rules.Read
	}
	return level != rules.Deny && rules.Stronger(level, wanted) == level
}

// find returns the exact rule for a name, else its longest prefix rule. For a prefix
// it returns the rule for those names in it that no narrower rule covers.
func (a *Access) find(resource rules.Resource, match NameMatch) *entry {
	if e := a.entry(target{resource, match}); e != nil || !resource.IsNamed() {
		return e
	}
	for end := len(match.Name); end >= 0; end-- {
		if e := a.entry(target{resource, NameMatch{match.Name[:end], true}}); e != nil {
			return e
		}
	}
	return nil
}

// What can be unknown about the cluster's config.
var (
	unknownDefault = unknown{reason: diag.Textf(
		"no rule applies, and the servers' default policy could not be learned; %s",
		diag.Set(diag.Option("default_policy")))}
	unknownListing = unknown{reason: diag.Textf(
		"read is enough to list unless the servers have enable_key_list_policy, which could not be learned; %s",
		diag.Set(diag.Option("enable_key_list_policy")))}
)

// DecideMatch answers for one name, or for those names under a prefix that no narrower rule covers.
func (a *Access) DecideMatch(q Question) Decision {
	d := a.DecideByKnownRules(q)
	d.unknowns = slices.Concat(a.unknowns[""], d.unknowns)
	return d.withoutIdleUnknowns()
}

// WhyAllUnknown is empty unless something, such as rules that cannot be read, bears on every answer.
func (a *Access) WhyAllUnknown() diag.Text { return Decision{unknowns: a.unknowns[""]}.WhyUnknown() }

// ListsByRead reports whether read is known to be enough to list keys.
func (a *Access) ListsByRead() bool { return a.keyListPolicy == release.No }

// DecideByKnownRules is DecideMatch, except that it passes over WhyAllUnknown.
func (a *Access) DecideByKnownRules(q Question) Decision {
	d := a.decideOnOneRelease(q)
	if a.onOlderReleases == nil {
		return d
	}
	older := a.onOlderReleases.decideOnOneRelease(q)
	d.byOnOlderReleases = older.by
	d.unknowns = slices.Concat(d.unknowns, older.unknowns)
	if older.Granted != d.Granted {
		d.unknowns = append(d.unknowns, unknown{reason: a.whyReleasesDiffer})
	}
	return d
}

func (a *Access) decideOnOneRelease(q Question) Decision {
	// The unknowns are shared between decisions, so append must copy them.
	d := Decision{Name: q.Name, resource: q.Resource, unknowns: slices.Clip(a.unknowns[Governing(q.Resource)])}
	d.by = a.find(Governing(q.Resource), q.NameMatch)
	if fallback, exists := q.Resource.Fallback(); exists && d.by == nil {
		d.by = a.find(fallback, NameMatch{})
		d.unknowns = append(d.unknowns, a.unknowns[fallback]...)
	}
	if d.by == nil {
		defaultApplies := a.Token != nil && q.Resource != rules.ACL
		d.Granted = defaultApplies && a.defaultAllow == release.Yes
		if defaultApplies && a.defaultAllow == release.Unknown {
			d.unknowns = append(d.unknowns, unknownDefault)
		}
		return d
	}
	d.Granted = d.by.grants(q.Resource, q.Level)
	if d.by.unknown != nil {
		d.unknowns = append(d.unknowns, *d.by.unknown)
	}
	if loan, isLent := d.by.loanFor(q.Resource, q.Level); isLent && !d.Granted {
		d.unknowns = append(d.unknowns, loan.unknown())
	}
	if q.Level == rules.List && d.by.rule.Policy == rules.Read && a.keyListPolicy != release.Yes {
		d.Granted = true
		d.listsByRead = true
		if a.keyListPolicy == release.Unknown {
			d.unknowns = append(d.unknowns, unknownListing)
		}
	}
	return d.withoutIdleUnknowns()
}

// Decide answers a question about one name.
func (a *Access) Decide(resource rules.Resource, name string, level rules.Level) Decision {
	if resource != Intention || name != "*" {
		return a.DecideMatch(Question{resource, NameMatch{Name: name}, level})
	}
	// The wildcard intention can be read if any can, and written only if all can.
	cases := a.Cases(Question{resource, NameMatch{Prefix: true}, level})
	decisive := Denied
	if level == rules.Read {
		decisive = Allowed
	}
	d, _ := FirstOf(cases, decisive, Unknown)
	d.Name = name
	return d
}

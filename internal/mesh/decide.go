package mesh

import (
	"cmp"

	"keyward/internal/access/diff"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
)

// Verdict is what becomes of a connection.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
	// Partial admits some requests, by permissions or a JWT requirement. Which those are is not evaluated.
	Partial Verdict = "partial"
	Unknown Verdict = "unknown"
)

// Effect is equal for two decisions that admit the same requests.
type Effect struct {
	Verdict Verdict
	// terms are all that a partial verdict depends on.
	terms string
}

// Decision is the answer for one connection, with its reason.
type Decision struct {
	Effect
	// By is nil where no intention decides.
	By         *Intention
	whyUnknown diag.Text
	byDefault  release.Answer
}

var unknownDefault = diag.Textf("no intention applies, and the default could not be learned; %s",
	diag.Set(diag.Option("default_intention_policy")))

// Decide answers as Consul does. The destination counts before the source, and a name before a wildcard.
func (m *Mesh) Decide(pair Pair) Decision {
	for _, destination := range []string{pair.Destination, Any} {
		e := m.Entry(destination)
		if e.IsEmpty() {
			continue
		}
		switch by := cmp.Or(e.sources[pair.Source], e.sources[pair.Source.anyBeside()]); {
		case e.Destination != destination:
			return unknown(diag.Textf("the intentions are for %q, and Consul's answers disagree where only case differs",
				e.Destination))
		case by != nil:
			return Decision{Effect: m.effectOf(by, e), By: by, byDefault: m.Default}
		case e.hasBroadSource:
			return unknown(diag.Textf("an intention for %q names every namespace or a sameness group, which is not evaluated",
				e.Destination))
		}
	}
	switch m.Default {
	case release.Yes:
		return Decision{Effect: Effect{Verdict: Allowed}}
	case release.No:
		return Decision{Effect: Effect{Verdict: Denied}}
	case release.Unknown:
	}
	return unknown(unknownDefault)
}

// LeavesToDefault reports whether it is certain that no intention applies to a pair.
func (m *Mesh) LeavesToDefault(pair Pair) bool {
	d := m.Decide(pair)
	return m.Sight != Filtered && d.By == nil && (d.Verdict != Unknown || d.whyUnknown == unknownDefault)
}

func unknown(why diag.Text) Decision {
	return Decision{Effect: Effect{Verdict: Unknown}, whyUnknown: why}
}

// effectOf takes a JWT requirement to narrow a deny too, unless the default denies the other requests.
func (m *Mesh) effectOf(i *Intention, e *Entry) Effect {
	switch {
	case i.Action == Deny && (e.JWT == "" || m.Default == release.No):
		return Effect{Verdict: Denied}
	case i.Action == Allow && e.JWT == "":
		return Effect{Verdict: Allowed}
	}
	return Effect{Partial, i.Action + string(i.Permissions) + e.JWT}
}

// DefaultName is allow, deny or unknown.
func (m *Mesh) DefaultName() string { return defaultNames[m.Default] }

var defaultNames = map[release.Answer]string{release.Yes: Allow, release.No: Deny, release.Unknown: "unknown"}

// Reason names what decides.
func (d Decision) Reason() diag.Text {
	switch {
	case d.Verdict == Unknown:
		return diag.Textf("unknown: %s", d.whyUnknown)
	case d.By == nil:
		return diag.Textf("%s by the default, since no intention applies", d.Verdict)
	case d.Verdict != Partial:
		return diag.Textf("%s by %s", d.Verdict, d.By.Title())
	case d.By.Permissions == "":
		return diag.Textf("allowed for some requests, by %s under the JWT requirement of its destination", d.By.Title())
	}
	return diag.Textf("allowed for some requests, by the permissions of %s; where none matches, the default (%s) decides",
		d.By.Title(), defaultNames[d.byDefault])
}

// Direction is empty if the two effects are the same.
func Direction(before, after Effect) diff.Direction {
	switch {
	case before == after:
		return ""
	case after.Verdict == Denied, before.Verdict == Allowed:
		return diff.Loses
	case before.Verdict == Unknown, after.Verdict == Unknown, before.Verdict == after.Verdict:
		return diff.Unsure
	}
	return diff.Gains
}

// MayGain reports whether one mesh may admit a request of a pair that an earlier one does not.
func MayGain(before, after *Mesh, pair Pair) bool {
	direction := Direction(before.Decide(pair).Effect, after.Decide(pair).Effect)
	return direction == diff.Gains || direction == diff.Unsure
}

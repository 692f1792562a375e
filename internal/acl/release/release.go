// Package release says how Consul's releases differ. It is data: what is known of a
// server's release is a Range, each difference is a Behaviour, and Range.Has relates the two.
package release

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// Answer is yes, no or unknown.
type Answer int

// The answers.
const (
	No Answer = iota
	Yes
	Unknown
)

// Known turns a fact into an Answer.
func Known(fact bool) Answer {
	if fact {
		return Yes
	}
	return No
}

// Not leaves an unknown answer as it is.
func (a Answer) Not() Answer {
	if a == Unknown {
		return Unknown
	}
	return Known(a == No)
}

// Version is a release number, such as 1.16.4.
type Version string

func (v Version) compare(other Version) int { return semver.Compare("v"+string(v), "v"+string(other)) }

// series is the version without its last number.
func (v Version) series() string { return strings.TrimPrefix(semver.MajorMinor("v"+string(v)), "v") }

// lastPatch ends the Range of a whole series.
const lastPatch = ".9999"

// Range is the releases that a server may be. The zero Range is any release.
type Range struct {
	// Oldest and Newest belong to the range. Each is "" where there is no bound.
	Oldest, Newest Version
}

// Parse reads a release such as 1.16.4, v1.17.1+ent or 1.23.0-dev, or a series such as 1.16.
func Parse(text string) (r Range, ok bool) {
	text = "v" + strings.TrimPrefix(strings.TrimSpace(text), "v")
	if !semver.IsValid(text) || text == semver.Major(text) {
		return Range{}, false
	}
	number, _, _ := strings.Cut(semver.Canonical(text)[1:], "-")
	version := Version(number)
	if text == semver.MajorMinor(text) {
		return Range{version, Version(version.series() + lastPatch)}, true
	}
	return Range{version, version}, true
}

// Span is the smallest Range that holds both r and other.
func (r Range) Span(other Range) Range {
	span := r
	if other.Oldest.compare(r.Oldest) < 0 { // "" is older than any version
		span.Oldest = other.Oldest
	}
	if other.Newest == "" || r.Newest != "" && other.Newest.compare(r.Newest) > 0 {
		span.Newest = other.Newest
	}
	return span
}

func (r Range) String() string {
	oldest, newest := string(r.Oldest), strings.TrimSuffix(string(r.Newest), lastPatch)
	switch {
	case r == Range{}:
		return "of an unknown release"
	case r.Newest == "":
		return oldest + " or later"
	case r.Oldest == "":
		return newest + " or earlier"
	case oldest == newest, oldest == newest+".0":
		return newest
	}
	return oldest + " to " + newest
}

// Behaviour is something that later releases have or do, and earlier ones do not.
type Behaviour struct {
	// Since is the release from which all have it.
	Since Version
	// Backports are the releases of earlier series from which the rest of that series has it, oldest first.
	Backports []Version
	// UnknownFrom is set where the release that brought it is not known. Releases before this one lack it.
	UnknownFrom Version
}

func (t Behaviour) in(v Version) Answer {
	backported := slices.ContainsFunc(t.Backports, func(first Version) bool {
		return v.series() == first.series() && v.compare(first) >= 0
	})
	switch {
	case backported, v.compare(t.Since) >= 0:
		return Yes
	case t.UnknownFrom != "" && v.compare(t.UnknownFrom) >= 0:
		return Unknown
	}
	return No
}

// Has is Yes or No only if every release in the range agrees.
func (r Range) Has(t Behaviour) Answer {
	if r.Oldest.compare(t.Since) >= 0 {
		return Yes
	}
	if r.Newest == "" || t.in(r.Oldest) != t.in(r.Newest) {
		return Unknown
	}
	// Between two series, a backport can make releases in the middle differ from both ends.
	if len(t.Backports) > 0 && r.Oldest.series() != r.Newest.series() && r.Newest.compare(t.Backports[0]) >= 0 {
		return Unknown
	}
	return t.in(r.Oldest)
}

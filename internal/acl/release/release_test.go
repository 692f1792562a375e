package release_test

import (
	"testing"

	"keyward/internal/acl/release"
)

func parse(t *testing.T, text string) release.Range {
	t.Helper()
	r, ok := release.Parse(text)
	if !ok {
		t.Fatalf("cannot parse %q", text)
	}
	return r
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{"1.16.4": "1.16.4", "v1.17.1+ent": "1.17.1", "1.23.0-dev": "1.23.0", "1.20": "1.20", "2.0.0-rc1": "2.0.0"} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "1", "latest", "1.x", "1.16.4.1", ">=1.15"} {
		if r, ok := release.Parse(text); ok {
			t.Errorf("%q is read as %s", text, r)
		}
	}
}

func TestHas(t *testing.T) {
	between := func(oldest, newest string) release.Range { return parse(t, newest).Span(parse(t, oldest)) }
	for name, tt := range map[string]struct {
		server    release.Range
		behaviour release.Behaviour
		want      release.Answer
	}{
		"any release":                         {release.Range{}, release.Templates, release.Unknown},
		"the first release that has it":       {parse(t, "1.17.0"), release.Templates, release.Yes},
		"numbers are not compared as text":    {parse(t, "1.9.17"), release.Templates, release.No},
		"a series that it came within":        {parse(t, "1.17"), release.MoreTemplates, release.Unknown},
		"an upgrade under way":                {between("1.16.4", "1.17.0"), release.Templates, release.Unknown},
		"only an upper bound":                 {release.WithoutPolicyHeader, release.ScopedIdentityWins, release.No},
		"only a lower bound":                  {release.WithTemplateList, release.ScopedIdentityWins, release.Yes},
		"a span with an unknown release":      {parse(t, "1.16.4").Span(release.Range{}), release.LongLifetimes, release.Unknown},
		"where its arrival is not known":      {parse(t, "1.15.4"), release.ScopedIdentityWins, release.Unknown},
		"a backport":                          {parse(t, "1.18.6"), release.RefusesRepeatedAssignment, release.Yes},
		"just before a backport":              {parse(t, "1.18.5"), release.RefusesRepeatedAssignment, release.No},
		"a series that got no backport":       {parse(t, "1.16"), release.RefusesRepeatedAssignment, release.No},
		"a backport between two that lack it": {between("1.18.0", "1.19.0"), release.RefusesRepeatedAssignment, release.Unknown},
		"a gap between two that have it":      {between("1.18.6", "1.20.2"), release.RefusesRepeatedAssignment, release.Unknown},
		"several series before any backport":  {between("1.8.7", "1.14.0"), release.RefusesRepeatedAssignment, release.No},
	} {
		if got := tt.server.Has(tt.behaviour); got != tt.want {
			t.Errorf("%s: for Consul %s, got answer %d, want %d", name, tt.server, got, tt.want)
		}
	}
}

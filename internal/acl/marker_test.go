package acl_test

import (
	"testing"

	"keyward/internal/acl"
)

// These texts are stored in users' clusters. Every later release must read them so.
func TestStoredFormats(t *testing.T) {
	for stored, want := range map[string]struct {
		description string
		marker      acl.Marker
	}{
		"plain [keyward] [keyward x]":                                        {"plain [keyward] [keyward x]", acl.Marker{}},
		"[keyward owner=platform]":                                           {"", acl.Marker{Owner: "platform"}},
		"a\nb  [keyward owner=a+b%5D%C3%A9]":                                 {"a\nb ", acl.Marker{Owner: "a b]é"}},
		"[keyward owner=a] not at the end":                                   {"[keyward owner=a] not at the end", acl.Marker{}},
		"Web [keyward owner=o name=web generation=2 check=0123456789abcdef]": {"Web", acl.Marker{Owner: "o", Name: "web", Generation: 2, Check: "0123456789abcdef"}},
	} {
		description, marker := acl.SplitMarker(stored)
		if description != want.description || marker != want.marker || marker.Join(description) != stored {
			t.Errorf("%q: got %q and %+v, which join to %q", stored, description, marker, marker.Join(description))
		}
	}
	if got := acl.OwnPolicyName("ID") + " " + acl.LockName; got != "keyward-acl-ID keyward-claim" {
		t.Errorf("our policies are named %s", got)
	}
}

func TestMarkerKeepsPairsOfLaterReleases(t *testing.T) {
	description, marker := acl.SplitMarker("x [keyward later=1 owner=a]")
	if marker.Owner = "b"; marker.Join(description) != "x [keyward owner=b later=1]" {
		t.Errorf("got %q", marker.Join(description))
	}
}

func TestFingerprint(t *testing.T) {
	if got := acl.Fingerprint("a", "11111111-1111-4111-8111-111111111111"); got != "0d9cd619cc3c8b4e" {
		t.Errorf("got %q", got)
	}
	for _, guessable := range []string{"password", "11111111-1111-5111-8111-111111111111"} {
		if got := acl.Fingerprint("a", guessable); got != "" {
			t.Errorf("%s has the fingerprint %q", guessable, got)
		}
	}
}

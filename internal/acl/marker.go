package acl

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Marker is what we note at the end of a description, such as
// "[keyward owner=platform name=web generation=2]". docs/storage.md defines the format.
type Marker struct {
	Owner string
	// Name, Generation and Check are for tokens, which have no name of their own.
	Name       string
	Generation int
	Check      string
	// ReplacedBy is a later generation of the token that will expire before this one does.
	ReplacedBy int
	// rest keeps the pairs that a later release may add.
	rest string
}

const markerSyntax = `\[keyward((?: [a-z_]+=[^\s\]]+)+)\]`

var (
	markerPattern   = regexp.MustCompile(`^` + markerSyntax + `$`)
	displacedMarker = regexp.MustCompile(` ?` + markerSyntax)
)

// SplitMarker splits a stored description into the user's text and our marker.
func SplitMarker(stored string) (string, Marker) {
	var m Marker
	start := strings.LastIndex(stored, "[keyward ")
	if start < 0 {
		return stored, m
	}
	match := markerPattern.FindStringSubmatch(stored[start:])
	if match == nil {
		return stored, m
	}
	for pair := range strings.FieldsSeq(match[1]) {
		key, value, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(value); err == nil {
			value = plain
		}
		switch key {
		case "owner":
			m.Owner = value
		case "name":
			m.Name = value
		case "generation":
			m.Generation, _ = strconv.Atoi(value)
		case "replaced_by":
			m.ReplacedBy, _ = strconv.Atoi(value)
		case "check":
			m.Check = value
		default:
			m.rest += " " + pair
		}
	}
	return strings.TrimSuffix(stored[:start], " "), m
}

// Join is the inverse of SplitMarker.
func (m Marker) Join(description string) string {
	pairs := ""
	add := func(key, value string) {
		if value != "" {
			pairs += " " + key + "=" + url.QueryEscape(value)
		}
	}
	add("owner", m.Owner)
	add("name", m.Name)
	if m.Generation > 1 {
		add("generation", strconv.Itoa(m.Generation))
	}
	add("check", m.Check)
	if m.ReplacedBy > 1 {
		add("replaced_by", strconv.Itoa(m.ReplacedBy))
	}
	pairs += m.rest
	switch {
	case pairs == "":
		return description
	case description == "":
		return "[keyward" + pairs + "]"
	}
	return description + " [keyward" + pairs + "]"
}

// FindMarker takes the last marker out of a description, wherever it stands.
func FindMarker(description string) (text string, marker Marker, found bool) {
	if !strings.Contains(description, "[keyward ") {
		return description, marker, false
	}
	matches := displacedMarker.FindAllStringIndex(description, -1)
	if len(matches) == 0 {
		return description, marker, false
	}
	last := matches[len(matches)-1]
	_, marker = SplitMarker(description[last[0]:last[1]])
	return strings.TrimSpace(description[:last[0]] + description[last[1]:]), marker, true
}

// WithDisplacedMarker returns an object as it would be if the marker in the middle of its description were at the end.
func WithDisplacedMarker(o Object) (restored Object, found bool) {
	text, marker, found := FindMarker(o.Base().Description)
	if !found || o.Base().OtherDatacenter != "" {
		return nil, false
	}
	if _, own := SplitMarker(o.StoredDescription()); own != (Marker{}) {
		return nil, false
	}
	restored = Copy(o)
	restored.Base().Description = text
	restored.Base().Marker = marker
	restored.Base().MarkerIsDisplaced = true
	if token, ok := restored.(*Token); ok {
		token.takeNameFromMarker()
	}
	return restored, true
}

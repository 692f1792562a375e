package mesh

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/output"
)

// Permissions is a list in Consul's JSON, in a form that is equal for lists that mean the same. It is empty for none.
// It also has the fields of a later release, so that a permission with such a field differs from one without.
type Permissions string

func permissionsOf(list gjson.Result) Permissions {
	if len(list.Array()) == 0 {
		return ""
	}
	return Permissions(encode(canonical(list.Value())))
}

// encode takes what has come from JSON, or is made to become that.
func encode(value any) string {
	var text strings.Builder
	_ = output.WriteJSON(&text, value)
	return strings.TrimSpace(text.String())
}

// canonical leaves out the fields that Consul takes as omitted, and sorts the methods.
func canonical(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = canonical(value[i])
		}
	case map[string]any:
		for key, field := range value {
			if value[key] = canonical(field); isOmitted(value[key]) {
				delete(value, key)
			}
		}
		methods, _ := value["Methods"].([]any)
		slices.SortFunc(methods, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return value
}

func isOmitted(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false
}

// AsDeclared returns the list in the spelling of an estate.
func (p Permissions) AsDeclared() []any {
	list, _ := respelt(gjson.Parse(string(p)).Value()).([]any)
	return list
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func respelt(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = respelt(value[i])
		}
	case map[string]any:
		mapping := map[string]any{}
		for key, field := range value {
			mapping[strings.ToLower(wordStart.ReplaceAllString(key, "${1}_$2"))] = respelt(field)
		}
		return mapping
	}
	return value
}

// Lines has one for each permission, in order.
func (p Permissions) Lines() (lines []string) {
	for _, permission := range p.AsDeclared() {
		lines = append(lines, encode(permission))
	}
	return lines
}

// MatchAll reports whether some permission is known to match every request, so that none is left to the default.
func (p Permissions) MatchAll() bool {
	return slices.ContainsFunc(gjson.Parse(string(p)).Array(), func(permission gjson.Result) bool {
		http := permission.Get("HTTP").Raw
		return !permission.Get("JWT").Exists() && (http == `{"PathPrefix":"/"}` || http == `{"PathRegex":".*"}`)
	})
}

func (p Permissions) features(destination string) (features []acl.Feature) {
	if p == "" {
		return nil
	}
	for _, permission := range gjson.Parse(string(p)).Array() {
		for _, provider := range permission.Get("JWT.Providers.#.Name").Array() {
			name := fmt.Sprintf("the JWT provider %q", provider.Str)
			features = append(features, acl.Feature{Name: name, Needs: release.JWTIntentions, JWTProvider: provider.Str})
		}
		for _, header := range permission.Get("HTTP.Header").Array() {
			if header.Get("Contains").Exists() || header.Get("IgnoreCase").Exists() {
				features = append(features, acl.Feature{Name: "contains or ignore_case", Needs: release.HeaderMatching})
			}
		}
	}
	return append(features, acl.Feature{Name: fmt.Sprintf("a permission for %q", destination), HTTPService: destination})
}

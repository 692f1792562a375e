package harness

import (
	"testing"

	"github.com/tidwall/gjson"
)

// spy notes a failure instead of failing the test.
type spy struct {
	testing.TB
	failed bool
}

func (s *spy) Errorf(string, ...any) { s.failed = true }

func TestHelpersRefuseAMisspeltPath(t *testing.T) {
	const result = `{"changed":false,"role":{"Name":"r"},"changes":[],"secrets":{"batch":"s"}}`
	for path, misspelt := range map[string]bool{
		"changed":                    false,
		"secrets.batch":              false,
		"warnings":                   false,
		"role.Policies":              false,
		"changes.#.name":             false,
		`changes.#(kind=="nothing")`: false,
		"[changed,operation]":        false,
		"warning":                    true,
		"secrets.bacth":              true,
		"role.Polices":               true,
		"Policies":                   true,
		"changes.#.nam":              true,
		"changes.#.Name":             true,
		`changes.#(knid=="role")`:    true,
		"[changed,operaton]":         true,
	} {
		want := gjson.Get(result, path).String()
		for helper, use := range map[string]func(Result){
			"Get":   func(r Result) { r.Get(path) },
			"Has":   func(r Result) { r.Has(path, want) },
			"Text":  func(r Result) { r.Text(path) },
			"Lines": func(r Result) { r.Lines(path) },
		} {
			tb := &spy{TB: t}
			use(Result{gjson.Parse(result), tb})
			Equal(t, helper+" fails the test for "+path, tb.failed, misspelt)
		}
	}
}

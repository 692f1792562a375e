// Package released_test holds the product to what each release promised: its options,
// results, commands and flags keep working, and what it stored is read without a change.
//
// Each folder under testdata is one release. Its scenarios.yml is input. The other files
// were written by that release, through make freeze, and are never edited.
package released_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	h "keyward/tests/harness"
)

var freeze = flag.Bool("freeze", false, "write the files that the record of the present version lacks")

func TestMain(m *testing.M) { h.Main(m) }

// release is the record of one release.
type release struct {
	folder string

	Scenarios map[string]scenario
	// Files are there for Commands, which are arguments of the keyward command.
	Files    map[string]string
	Commands []string
}

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Helper()
	t.Parallel()
	folders, err := os.ReadDir("testdata")
	h.Must(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			r := release{folder: filepath.Join("testdata", folder.Name())}
			input := h.ReadFile(t, filepath.Join(r.folder, "scenarios.yml"))
			h.Must(t, yaml.Unmarshal([]byte(input), &r))
			test(t, r)
		})
	}
}

// frozen returns a file of the record. Under -freeze it first makes a missing one,
// provided that the checkout is that release.
func (r release) frozen(t *testing.T, name string, observe func() string) string {
	t.Helper()
	path := filepath.Join(r.folder, name)
	if _, err := os.Stat(path); err != nil && *freeze {
		version := strings.Fields(h.Output(t, h.Command(t, h.Binary(t), "--version")))[1]
		if version != filepath.Base(r.folder) {
			t.Fatalf("%s is missing, and version %s must not write it", path, version)
		}
		h.WriteFile(t, path, observe())
	}
	return h.ReadFile(t, path)
}

// corrections rewrite the recorded facts that were wrong results.
var corrections = strings.NewReplacer(
	// Consul returns this variable in lower case. Release 1.0.0 predicted "Name", and its stand-in echoed that.
	".TemplateVariables.Name ", ".TemplateVariables.name ",
	".BindVars.Name ", ".BindVars.name ",
)

// keeps fails the test for each line of a frozen file that is not among the present facts.
func (r release) keeps(t *testing.T, name string, facts []string) {
	t.Helper()
	frozen := r.frozen(t, name, func() string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(facts))), "\n") + "\n"
	})
	for line := range strings.Lines(corrections.Replace(frozen)) {
		if fact := withUpgradeSteps(strings.TrimSuffix(line, "\n"), facts); !slices.Contains(facts, fact) {
			t.Errorf("this no longer holds: %s", fact)
		}
	}
}

// placeholders are what the upgrade step of 2.0.0 "In check mode, the secret and the accessor of a token that has yet to be made are placeholders" is about.
var placeholders = regexp.MustCompile(`in check mode: result\.(accessor_id|token|token\.SecretID|secrets\..*|result\.SecretID) is null$`)

// withUpgradeSteps returns what has become of a fact that no longer holds on purpose.
func withUpgradeSteps(fact string, facts []string) string {
	if placeholders.MatchString(fact) && !slices.Contains(facts, fact) {
		return strings.TrimSuffix(fact, "null") + "text"
	}
	return fact
}

// fields lists each value within a JSON value by its path and type, such as "changes[].name is text".
func fields(path string, value gjson.Result) (facts []string) {
	switch {
	case value.IsObject():
		for name, field := range value.Map() {
			facts = append(facts, fields(path+"."+name, field)...)
		}
		return append(facts, path+" is a mapping")
	case value.IsArray():
		for _, element := range value.Array() {
			facts = append(facts, fields(path+"[]", element)...)
		}
		return append(facts, path+" is a list")
	case value.IsBool():
		return []string{path + " is a boolean"}
	case value.Type == gjson.Number:
		return []string{path + " is a number"}
	case value.Type == gjson.String:
		return []string{path + " is text"}
	}
	return []string{path + " is null"}
}

func indented(t *testing.T, value any) string {
	t.Helper()
	text, err := json.MarshalIndent(value, "", "  ")
	h.Must(t, err)
	return string(text) + "\n"
}

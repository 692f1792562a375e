package rules_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"keyward/internal/acl/rules"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "1000") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func TestTerminatingGateway(t *testing.T) {
	for service, head := range map[string]string{"*": `service_prefix ""`, "static-server": `service "static-server"`} {
		for _, partition := range []string{"default", "dev", ""} {
			entry := rules.Entry{rules.Gateway: service, "namespace": "default"}
			want := "namespace \"default\" {\n  " + head + " {\n    policy = \"write\"\n    intentions = \"read\"\n  }\n}"
			if partition != "" {
				entry["partition"] = partition
				want = fmt.Sprintf("partition %q {\n  %s\n}", partition, strings.ReplaceAll(want, "\n", "\n  "))
			}
			for _, options := range []rules.Options{{}, {BareIsPrefix: true}} {
				doc, problems := rules.FromEntries([]rules.Entry{entry}, options)
				if diff := cmp.Diff(want+"\n", doc.Text); diff != "" || len(problems) > 0 {
					t.Errorf("%v: %v\n%s", entry, problems, diff)
				}
			}
		}
	}
}

func TestStoredTextMeansWhatTheServerMakesOfIt(t *testing.T) {
	for name, tt := range map[string]struct {
		a, b  string
		equal bool
	}{
		"the last attribute wins":      {`acl = "deny" acl = "write"`, `acl = "write"`, true},
		"a missing label is policy":    {`key { policy = "write" }`, `key "policy" { policy = "write" }`, true},
		"keywords ignore case":         {`KEY "a" { POLICY = "read" }`, `key "a" { policy = "read" }`, true},
		"nested labels":                {`key = { "a" = { policy = "read" } }`, `{"key": [{"a": [{"policy": "read"}]}]}`, true},
		"an empty level is unset":      {`operator = ""`, `# nothing`, true},
		"levels mind case":             {`key "a" { policy = "DENY" }`, `key "a" { policy = "deny" }`, false},
		"labels mind case":             {`service "A" { policy = "read" }`, `service "a" { policy = "read" }`, false},
		"sentinel code counts":         {`key "a" { policy = "write" sentinel { code = "x" } }`, `key "a" { policy = "write" sentinel { code = "y" } }`, false},
		"unknown blocks count":         {`new "a" { policy = "read" }`, `new "a" { policy = "deny" }`, false},
		"an explicit intention counts": {`service "a" { policy = "read" intentions = "read" }`, `service "a" { policy = "read" }`, false},
		"scopes count":                 {`namespace "a" { acl = "read" }`, `namespace_prefix "a" { acl = "read" }`, false},
	} {
		if got := rules.Stored(tt.a).Equal(rules.Stored(tt.b)); got != tt.equal {
			t.Errorf("%s: equal is %t", name, got)
		}
	}
}

func TestWhatTheServerWouldDropIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`operator =`:                               "nothing follows",
		`{"acl": "read"} {"acl": "deny"}`:          "after the closing brace",
		`{"acl": "read"`:                           "cut off",
		`{"operator": "deny", "operator": "read"}`: "set twice",
		`key "a" { policy = "read"; }`:             "semicolon",
		`key “a” { policy = "read" }`:              "plain double quotes",
		"key\u00a0\"a\" { policy = \"read\" }":     "U+00A0",
		`namespace "a" { mesh = "read" }`:          "cannot be in a namespace",
		`namespace "a" { partition "b" {} }`:       "cannot be here",
	} {
		if _, problems := rules.Parse(text, rules.Options{}); !problems.HasErrors() || !strings.Contains(problems[0].Message.String(), want) || problems[0].At.Line != 1 {
			t.Errorf("%s: got %v, want %q on line 1", text, problems, want)
		}
	}
}

var awkwardNames = rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("a\"\\\n${} =\x00\uE123*/#"))))

func entries(t *rapid.T) []rules.Entry {
	level := rapid.SampledFrom([]string{"read", "write", "deny"})
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) rules.Entry {
		word := rapid.SampledFrom(rules.Words()).Draw(t, "word")
		entry := rules.Entry{word: "read"}
		if !slices.Contains(rules.Global, rules.Resource(word)) {
			entry = rules.Entry{word: awkwardNames.Draw(t, "name"), "policy": level.Draw(t, "policy")}
			if scope := rapid.SampledFrom(append([]string{"", "", ""}, rules.ScopeWords...)).Draw(t, "scope"); scope != "" {
				entry[scope] = "n" + awkwardNames.Draw(t, "container")
			}
		}
		if strings.HasPrefix(word, "service") && rapid.Bool().Draw(t, "has intentions") {
			entry["intentions"] = level.Draw(t, "intentions")
		}
		return entry
	}), 0, 8).Draw(t, "entries")
}

func TestEveryFormGivesTheSameRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := entries(t)
		doc, problems := rules.FromEntries(list, rules.Options{})
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		parsed, problems := rules.Parse(doc.Text, rules.Options{})
		typed, exact := doc.Set.Entries()
		again, _ := rules.FromEntries(typed, rules.Options{})
		shuffled, _ := rules.FromEntries(rapid.Permutation(list).Draw(t, "order"), rules.Options{})
		if problems.HasErrors() || !parsed.Set.Equal(doc.Set) || !rules.Stored(doc.Text).Equal(doc.Set) || !exact || again.Text != doc.Text || shuffled.Text != doc.Text {
			t.Fatalf("%v\n%s\n%s", problems, doc.Text, parsed.Set.Render())
		}
	})
}

func TestAsWrittenMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := rules.Options{BareIsPrefix: true}
		doc, problems := rules.FromEntries(entries(t), options)
		if problems.HasErrors() {
			return // a bare name and its prefix twin differ
		}
		text, err := json.Marshal(doc.AsWritten())
		var mapping map[string]any
		if err != nil || json.Unmarshal(text, &mapping) != nil {
			t.Fatal(err)
		}
		if again, problems := rules.FromMapping(mapping, options); again.Text != doc.Text {
			t.Fatalf("%v\n%s\n%s", problems, doc.Text, again.Text)
		}
	})
}

func FuzzName(f *testing.F) {
	for _, name := range []string{"", `" { policy = "write" } key "`, "${", `${"}`, "\xff", "a\r\nb", "$${x}"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		want := rules.NewSet(rules.Rule{Target: rules.Target{Resource: rules.Key, Name: name}, Policy: rules.Deny})
		if got := rules.Stored(want.Render()); !got.Equal(want) {
			t.Fatalf("%s came back as %s", want.Render(), got.Render())
		}
	})
}

// Text that we accept must be stored as text that means the same to the server.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		"key \"a\" { policy = \"READ\" }\r\nacl = \"Write\"", `{"service": {"a": {"policy": "READ", "intentions": "deny"}}}`, `key "\777" {}`,
		`partition "p" { namespace "n" { policy = "read" key_prefix "" { policy = "list" } } }`, "acl = <<E\nread\nE\n", `x = [1, {a = "b"}]`,
		`key "a" { policy = "write" sentinel { code = "c" } match = "prefix" }`,
	} {
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, bareIsPrefix bool) {
		rules.Stored(text).Render()
		rules.Legacy(text).Render()
		doc, problems := rules.Parse(text, rules.Options{BareIsPrefix: bareIsPrefix})
		if stored := rules.Stored(doc.Text); !problems.HasErrors() && !slices.EqualFunc(stored.Rules, doc.Set.Rules, func(a, b rules.Rule) bool {
			return a.Target == b.Target && a.Policy == b.Policy && a.Intentions == b.Intentions
		}) {
			t.Fatalf("%q is stored as %q, which means:\n%s\nand not:\n%s", text, doc.Text, stored.Render(), doc.Set.Render())
		}
	})
}

func TestALoneCarriageReturnEndsAComment(t *testing.T) {
	doc, _ := rules.Parse("acl = \"read\"\r\n# why\rkey \"a\" { policy = \"deny\" }", rules.Options{})
	if stored := rules.Stored(doc.Text); len(stored.Rules) != 2 || !strings.Contains(doc.Text, "\r\n") {
		t.Errorf("the server would read %q as %v", doc.Text, stored.Rules)
	}
}

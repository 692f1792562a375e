package export_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/estate"
	"keyward/internal/option/document"
	"keyward/internal/query/export"
)

const commented = "# The app's settings.\nkey \"a\" { policy = \"read\" }\n"

func forFiles(objects ...stored) ([]export.Element, diag.List) {
	options := export.Options{Kinds: acl.Kinds, ForFiles: true}
	return export.Elements(estateOf(acl.Decode, objects...), true, &redact.Secrets{}, options)
}

func textOf(t *testing.T, elements []export.Element) string {
	t.Helper()
	text, err := export.Text(elements, estate.KindOptions())
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func folderOf(t *testing.T, objects ...stored) []export.File {
	t.Helper()
	elements, _ := forFiles(objects...)
	files, err := export.Folder(elements, estate.KindOptions())
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func ownedBy(owner, accessor string) stored {
	return token(accessor, "", acl.Marker{Name: "of " + owner, Owner: owner}, "")
}

func TestAnEstateIsWrittenAsPeopleWriteIt(t *testing.T) {
	elements, _ := forFiles(
		policy("web", `service "web" { policy = "write" intentions = "read" }`),
		policy("app", commented),
		token(first, "Web servers", acl.Marker{}, `, "Policies": [{"ID": "web", "Name": "web"}]`),
	)
	const want = `---
# These objects have no owner. To give them one, sync this with owner and adopt: true.
authoritative: true
policies:
  - name: app
    rules: |
      # The app's settings.
      key "a" { policy = "read" }
  - name: web
    rules:
      - {service: web, policy: write, intentions: read}
tokens:
  - name: Web servers
    description: Web servers
    policies: [web]
`
	if got := textOf(t, elements); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAwkwardTextIsReadBackAsItWas(t *testing.T) {
	for _, text := range []string{
		"no", "null", "~", "007", "1e3", "2026-01-01", "a: b", "a #b", "- a", "*a", "[a]", `"a"`, "it's", `a\n`,
		" a ", "a\n", "a\n\n", "a\n b", " a\nb", "a \nb", "a\r\nb", "a\tb", "a\n---\nb", "é\u2028", "{{ a }}", "a\n{{ b }}",
	} {
		fields := map[string]any{"name": "r", "description": text, "policies": []string{text}}
		written := textOf(t, []export.Element{{Kind: acl.RoleKind, Fields: fields}})
		parsed, err := document.Parse([]byte(written))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got, want := gjson.Get(asJSON(t, parsed), "roles.0").Raw, asJSON(t, fields); got != want {
			t.Errorf("got %s, want %s from\n%s", got, want, written)
		}
		if strings.Contains(written, "!unsafe") != strings.Contains(text, "{{") {
			t.Errorf("only what Ansible would template needs !unsafe:\n%s", written)
		}
	}
}

// Ansible reads YAML 1.1, in which these words are not text.
func TestWordsForTrueAndFalseAreQuoted(t *testing.T) {
	for _, word := range []string{"yes", "No", "on", "OFF"} {
		written := textOf(t, []export.Element{{Kind: acl.RoleKind, Fields: map[string]any{"name": word}}})
		if want := fmt.Sprintf("name: %q\n", word); !strings.HasSuffix(written, want) {
			t.Errorf("the estate does not end in %q:\n%s", want, written)
		}
	}
}

func TestTheLayoutOfAFolder(t *testing.T) {
	for name, tt := range map[string]struct {
		objects []stored
		want    []string
	}{
		"nothing":  {nil, []string{"estate.yml"}},
		"no owner": {[]stored{policy("p", "")}, []string{"estate.yml"}},
		"some owners": {
			[]stored{policy("p", ""), ownedBy("a", first), ownedBy("b", second)},
			[]string{"unowned/estate.yml", "a/estate.yml", "b/estate.yml"},
		},
		"an owner who is called unowned": {
			[]stored{policy("p", ""), ownedBy("unowned", first)},
			[]string{"unowned_/estate.yml", "unowned/estate.yml"},
		},
		"an owner that looks like a path": {[]stored{ownedBy("../a", first)}, []string{"%2E.%2Fa/estate.yml"}},
		"rules that must stay verbatim":   {[]stored{policy("p", "# Old.\nkv = \"read\"")}, []string{"estate.yml"}},
	} {
		var got []string
		for _, file := range folderOf(t, tt.objects...) {
			got = append(got, file.Path)
		}
		if !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestRulesWithCommentsGetAFile(t *testing.T) {
	files := folderOf(t, policy("app", commented))
	if want := (export.File{Path: "policies/app.hcl", Content: commented}); len(files) != 2 || files[1] != want {
		t.Fatalf("got %q, want the estate and %q", files, want)
	}
	if want := "  - name: app\n    rules_file: policies/app.hcl\n"; !strings.HasSuffix(files[0].Content, want) {
		t.Errorf("the estate does not end in %q:\n%s", want, files[0].Content)
	}
}

func TestAFileSaysHowToSyncIt(t *testing.T) {
	for want, objects := range map[string][]stored{
		`# Sync this with owner: "a\nb"` + "\n": {ownedBy("a\nb", first)},
		"# These objects have several owners.":  {ownedBy("a", first), ownedBy("b", second)},
	} {
		elements, _ := forFiles(objects...)
		if got := textOf(t, elements); !strings.HasPrefix(got, "---\n"+want) {
			t.Errorf("want the comment %q in\n%s", want, got)
		}
	}
}

func TestATokenThatExpiresIsLeftOutOfFilesUnlessItsOwnerWouldPruneIt(t *testing.T) {
	for owner, want := range map[string]string{"": "so it is left out", "me": "map[expires_at:2026-03-01T00:00:00Z name:job]"} {
		marker := acl.Marker{Name: "job", Owner: owner}
		elements, problems := forFiles(token(first, "", marker, `, "ExpirationTime": "2026-03-01T00:00:00Z"`))
		if (len(elements) > 0) != (owner != "") || !strings.Contains(fmt.Sprint(elements, problems), want) {
			t.Errorf("got %v and the problems %v, want only %q", elements, problems, want)
		}
	}
}

func TestFilesAreCheckedForSecrets(t *testing.T) {
	var secrets redact.Secrets
	secrets.Hide(secret)
	for name, tt := range map[string]struct {
		key, problem string
		refused      bool
	}{
		"a secret":     {key: secret, problem: `policy "p" has a secret in its rules`, refused: true},
		"another UUID": {key: second},
		"an ID":        {key: first},
	} {
		elements, _ := forFiles(policy("p", fmt.Sprintf(`key "a/%s" { policy = "read" }`, tt.key)))
		problems := export.CheckSecrets(elements, &secrets)
		got := fmt.Sprint(problems)
		if problems.HasErrors() != tt.refused || (len(problems) > 0) != (tt.problem != "") || !strings.Contains(got, tt.problem) {
			t.Errorf("%s: got the problems %s, want %q", name, got, tt.problem)
		}
		if strings.Contains(got, tt.key) {
			t.Errorf("%s: the message repeats the UUID: %s", name, got)
		}
	}
}

package cli_test

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	h "keyward/tests/harness"
)

// keyward runs the binary in a folder that holds the given files.
func keyward(t *testing.T, files map[string]string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := h.Command(t, append([]string{h.Binary(t)}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &out, &errs
	cmd.Env = append(cmd.Env, "CONSUL_HTTP_ADDR=none://") // no command reaches for a server
	for name, content := range files {
		h.WriteFile(t, filepath.Join(cmd.Dir, name), content)
	}
	_ = cmd.Run() // the status is returned
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

const canonical = "operator = \"read\"\nkey_prefix \"café/\" {\n  policy = \"write\"\n}\n"

var forms = map[string]string{
	"HCL":          "# rules\nkey_prefix \"café/\" {\n  policy = \"write\"\n}\noperator = \"read\"\n",
	"JSON":         "{\n  \"key_prefix\": {\"café/\": {\"policy\": \"write\"}},\n  \"operator\": \"read\"\n}\n",
	"JSON list":    "[\n  {\"key_prefix\": \"café/\", \"policy\": \"write\"},\n  {\"operator\": \"read\"}\n]\n",
	"YAML list":    "# rules\n---\n- key_prefix: café/\n  policy: write\n- operator: read\n",
	"YAML mapping": "key_prefix:\n  café/: {policy: write}\noperator: read\n",
	"YAML option":  "rules:\n  - {key_prefix: café/, policy: write}\n  - operator: read\n",
}

func encoded(e encoding.Encoding) func(string) string {
	return func(text string) string {
		result, _ := e.NewEncoder().String(text)
		return result
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, tt := range map[string]struct {
		save  func(string) string
		cause string
	}{
		"clean":               {strings.Clone, ""},
		"Windows line ends":   {strings.NewReplacer("\n", "\r\n").Replace, ""},
		"old Mac line ends":   {strings.NewReplacer("\n", "\r").Replace, ""},
		"byte-order mark":     {encoded(unicode.UTF8BOM), ""},
		"UTF-16":              {encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), ""},
		"UTF-16, big-endian":  {encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)), ""},
		"stray spaces":        {func(text string) string { return "\n \n" + strings.ReplaceAll(text, "\n", "  \n") + "\n\n" }, ""},
		"no final newline":    {strings.TrimSpace, ""},
		"UTF-16 with no mark": {encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), "UTF-16"},
		"Windows-1252":        {encoded(charmap.Windows1252), "not UTF-8"},
	} {
		for form, text := range forms {
			t.Run(name+", "+form, func(t *testing.T) {
				file := "rules." + strings.ToLower(strings.Fields(form)[0])
				files := map[string]string{file: tt.save(text)}
				rendered, _, renderStatus := keyward(t, files, "render", file)
				findings, _, status := keyward(t, files, "lint", file)
				h.Equal(t, "render's status", renderStatus, status)
				if tt.cause == "" {
					h.Equal(t, "output", findings+rendered, canonical)
					h.Equal(t, "status", status, 0)
				} else {
					h.Contains(t, findings, file+":", tt.cause, "save it as UTF-8")
					h.Equal(t, "status", status, 1)
				}
			})
		}
	}
}

func TestPastedTextNamesItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"```hcl\nacl = \"read\"\n```":                       "1:1: this is a Markdown fence",
		"// why\n{\"acl\": \"read\"}":                       "no comment before it",
		"- key:\u00a0a\n  policy: read":                     "1:7: not valid YAML: this is a no-break space",
		"key\u00a0\"a\" { policy = \"read\" }":              "U+00A0",
		"$ANSIBLE_VAULT;1.1;AES256\n3132":                   "warning: the file is encrypted",
		"polices:\n  - name: a":                             `did you mean "policies"`,
		"roles:\n  - name: a\n  - name: b\n policies: []\n": "rules:4:1: not valid YAML",
		"": "warning: the file has no rules",
	} {
		findings, _, _ := keyward(t, map[string]string{"rules": text}, "lint", "rules")
		h.Contains(t, findings, cause)
	}
}

func TestFindingsHaveTheirPlace(t *testing.T) {
	files := map[string]string{
		"a.hcl":  "acl = \"read\"\n  key_prefx \"a\" { policy = \"deny\" }\n",
		"b.json": "{\n  \"key\": {\"a\": {\"policy\": \"wrte\"}}\n}",
		"c.yml":  "- {key: a/, policy: read}\n- service: a\n  policy: list\n",
		"d.yml":  "policies:\n  - name: a\n  - name: a\ntokens:\n  - {name: t, roles: [web]}\n",
		"f.yml":  "roles: [{name: r, policies: [theirs]}]",
		"e.json": "{\n\t\"tokens\": [{\"name\": \"t\"}],\n\t\"expect\": [{\"token\": \"t\", \"can\": \"read\", \"key\": \"a\"}]\n}",
	}
	stdout, _, status := keyward(t, files, "lint", "a.hcl", "b.json", "c.yml", "d.yml", "e.json", "missing")
	h.Equal(t, "status", status, 1)
	h.Equal(t, "places", strings.Join(regexp.MustCompile(`(?m)^\S+:\d+:\d+:( warning)?`).FindAllString(stdout, -1), " "),
		"a.hcl:2:3: b.json:2:17: c.yml:1:3: warning c.yml:3:3: d.yml:3:5: d.yml:5:23: e.json:3:13: missing:1:1:")
	h.Contains(t, stdout, `did you mean "key_prefix"`, "listed twice", `role "web" does not exist`, "denied by the default policy", "no such file")

	stdout, _, _ = keyward(t, files, "lint", "--datacenter=", "a.hcl")
	h.Contains(t, stdout, "a.hcl:2:3")

	stdout, _, _ = keyward(t, files, "lint", "c.yml", "--format", "json")
	h.Equal(t, "JSON", gjson.Get(stdout, "#.[file,line,column,severity]").Raw, `[["c.yml",1,3,"warning"],["c.yml",3,3,"error"]]`)

	for _, args := range [][]string{{"--default-policy=allow", "e.json"}, {"--unknown-rules", "warn", "a.hcl"}, {"--outside-links=warn", "f.yml"}} {
		_, _, status = keyward(t, files, append([]string{"lint"}, args...)...)
		h.Equal(t, "status with "+args[0], status, 0)
	}
}

func TestLintTakesTheClustersConfig(t *testing.T) {
	files := map[string]string{
		"list.yml": `{policies: [{name: p, rules: [{key_prefix: s/, policy: read}]}], tokens: [{name: t, policies: [p]}],
		  expect: [{token: t, cannot: list, key_prefix: s/}]}`,
		"identity.yml": `{roles: [{name: r, service_identities: [{name: web, datacenters: [dc2]}]}], tokens: [{name: t, service_identities: [web], roles: [r]}],
		  expect: [{token: t, cannot: write, service: web}]}`,
		"twice.hcl":    "key = { \"a\" = { policy = \"read\" } }\nkey = { \"b\" = { policy = \"read\" } }",
		"ignored.hcl":  `identity "web" { policy = "write" }`,
		"template.yml": "roles:\n  - {name: r, templated_policies: [builtin/dsn]}",
	}
	for args, tt := range map[string]struct {
		want   string
		status int
	}{
		"list.yml":                                             {"read is enough to list", 1},
		"list.yml --enable-key-list-policy":                    {"", 0},
		"identity.yml --datacenter dc1":                        {"is unknown", 1},
		"identity.yml --datacenter dc1 --consul-version 1.8.7": {"is allowed by", 1},
		"identity.yml --datacenter dc1 --consul-version 1.16":  {"", 0},
		"twice.hcl":                           {"twice.hcl:2:1: warning", 0},
		"twice.hcl --consul-version 1.20.2":   {"twice.hcl:2:1: key is", 1},
		"ignored.hcl":                         {"is ignored by Consul 1.20.0 and later", 0},
		"ignored.hcl --consul-version 1.18.1": {"", 0},
		"template.yml":                        {`template.yml:2:15: roles[0].templated_policies: Consul has no template "builtin/dsn"`, 1},
	} {
		findings, _, status := keyward(t, files, append([]string{"lint"}, strings.Fields(args)...)...)
		h.Contains(t, findings, tt.want)
		h.Equal(t, "findings of "+args, findings != "", tt.want != "")
		h.Equal(t, "the status of "+args, status, tt.status)
	}
}

func TestRender(t *testing.T) {
	files := map[string]string{"a.yml": "- {key: a/, policy: read}", "estate.yml": "policies: [{name: p, rules: [{acl: read}]}]"}
	stdout, stderr, _ := keyward(t, files, "render", "a.yml")
	h.Equal(t, "exact", stdout, "key \"a/\" {\n  policy = \"read\"\n}\n")
	h.Contains(t, stderr, "a.yml:1:3: warning")
	stdout, _, _ = keyward(t, files, "render", "--bare-is-prefix", "a.yml")
	h.Contains(t, stdout, `key_prefix "a/"`)
	stdout, _, _ = keyward(t, files, "render", "estate.yml")
	h.Equal(t, "an estate", stdout, "# policy \"p\"\nacl = \"read\"\n")
}

func TestUsage(t *testing.T) {
	version, _ := h.YAML(t, h.ReadFile(t, h.Path("galaxy.yml")))["version"].(string)
	for args, tt := range map[string]struct {
		want   string
		status int
	}{
		"--version": {"keyward " + version + "\n", 0}, "--help": {"keyward lint", 0}, "lint --help": {"--format", 0},
		"": {"keyward lint", 2}, "lnt": {`did you mean "lint"`, 2}, "lint": {"needs a file", 2}, "lint --format xml a": {`--format: "xml" is not allowed`, 2},
		"render a b": {"one file", 2}, "consul_acl missing": {`"failed":true`, 1},
	} {
		stdout, stderr, status := keyward(t, nil, strings.Fields(args)...)
		h.Contains(t, stdout+stderr, tt.want)
		h.Equal(t, "the status of "+args, status, tt.status)
	}
}

func TestPreCommitHook(t *testing.T) {
	hook := gjson.Parse(h.JSON(h.YAML(t, "hooks:\n"+strings.TrimPrefix(h.ReadFile(t, h.Path(".pre-commit-hooks.yaml")), "---\n")))).Get("hooks.0")
	entry, files := strings.Fields(hook.Get("entry").Str), regexp.MustCompile(hook.Get("files").Str)
	_, _, status := keyward(t, map[string]string{"a.hcl": `kee "a" {}`}, append(entry[1:], "a.hcl")...)
	h.Equal(t, "the hook's status", status, 1)
	for path, want := range map[string]bool{"acl/web.hcl": true, "x/policies/a.yml": true, "estate.yml": true, "site.yml": false, "consul.d/server.hcl": false} {
		h.Equal(t, "the hook takes "+path, files.MatchString(path), want)
	}
}

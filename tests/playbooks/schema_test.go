package playbooks_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// validate has the real validator that ansible-lint uses print a line for each error in some files.
const validate = `
import json, sys, jsonschema, yaml
yaml.SafeLoader.add_constructor("!unsafe", lambda loader, node: node.value)
schema = json.load(open(sys.argv[1]))
jsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[2:]:
    for error in jsonschema.Draft7Validator(schema).iter_errors(yaml.safe_load(open(path))):
        print(path, error.json_path, error.message)
`

func schemaErrors(t *testing.T, schema string, files ...string) string {
	python := h.Tool(t, "checkers", "checkers", "bin", "python")
	return h.Output(t, h.Command(t, append([]string{python, "-c", validate, h.Installed(t, "docs", schema+".schema.json")}, files...)...))
}

var estateKey = regexp.MustCompile(`(?m)^(policies|roles|tokens|auth_methods|binding_rules|issuers|expect|recipes|use|limits|authoritative):`)

func TestTheSchemaTakesEveryEstateInTheManual(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(h.Path("internal", "estate", "recipe", "builtin", "*.yml"))
	pages, _ := filepath.Glob(h.Path("docs", "*.md"))
	reference, _ := filepath.Glob(h.Path("docs", "*", "*.md"))
	var projects []string
	for _, page := range slices.Concat(pages, reference, []string{h.Path("README.md")}) {
		for i, block := range codeBlock.FindAllStringSubmatch(h.ReadFile(t, page), -1) {
			save := func() string {
				return h.WriteFile(t, filepath.Join(t.TempDir(), fmt.Sprint(filepath.Base(page), i)), block[2])
			}
			switch {
			case block[1] == "yaml" && strings.Contains(block[2], "\nsrc:"):
				projects = append(projects, save())
			case block[1] == "yaml" && estateKey.MatchString(block[2]):
				files = append(files, save())
			}
		}
	}
	h.Equal(t, "there are many estates", len(files) > 25, true)
	h.Equal(t, "the errors", schemaErrors(t, "estate", files...), "")
	h.Equal(t, "there are several projects", len(projects) > 5, true)
	h.Equal(t, "the errors in projects", schemaErrors(t, "project", projects...), "")
}

func TestTheSchemaRefusesAMisspeltKey(t *testing.T) {
	t.Parallel()
	for misspelt, estate := range map[string]string{
		"polices":   "polices: []",
		"key_prefx": "policies: [{name: p, rules: [{key_prefx: a, policy: read}]}]",
		"rols":      "recipes: [{name: r, tokens: [{name: t, rols: [a]}]}]",
		"mdoe":      "tokens: [{name: t, secret_file: {path: a, mdoe: '0400'}}]",
		"absnet":    "roles: [{name: r, state: absnet}]",
		"at_most":   "limits: [{files: web}]",
	} {
		h.Contains(t, schemaErrors(t, "estate", h.WriteFile(t, filepath.Join(t.TempDir(), "acl.yml"), estate)), misspelt)
	}
	project := h.WriteFile(t, filepath.Join(t.TempDir(), "keyward.yml"), "{src: acl, adopt: true, limits: [{at_most: [], logins: [{method: a}]}]}")
	h.Contains(t, schemaErrors(t, "project", project), "'owner' is a required", "'adopt'", "'method'")
}

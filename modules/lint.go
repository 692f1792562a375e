package modules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/document"
	"keyward/internal/plan"
	"keyward/internal/rules"
	"keyward/internal/spelling"
)

// LintOptions say how to read a file, as the modules' options of the same meaning do.
type LintOptions struct {
	AllowUnknown, BareIsPrefix, OutsideLinks bool
	// Setting describes the cluster that the file is for.
	Setting acl.Setting
}

// Finding is one problem in a file.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d:%d: %s%s", f.File, f.Line, f.Column, map[string]string{"warning": "warning: "}[f.Severity], f.Message)
}

// Lint checks a file of rules, or an estate, as a task would, and renders its rules as canonical HCL.
func Lint(path string, options LintOptions) (hcl string, findings []Finding) {
	r := reader{Report: &ansible.Report{}, lenient: options.AllowUnknown, offline: true}
	text, content, err := readLinted(path)
	switch fault, placed := errors.AsType[*document.Error](err); {
	case placed:
		r.Problems = []ansible.Problem{{Line: fault.Line, Column: fault.Column, Message: fault.Message}}
	case err != nil:
		r.Addf(nil, "%v", err)
	case bytes.HasPrefix(text, []byte("$ANSIBLE_VAULT;")):
		r.Warnf(nil, "the file is encrypted, so it is not checked; use: ansible-vault view FILE | keyward lint /dev/stdin")
	case isEstate(content):
		hcl = r.lintEstate(content, options)
	default:
		var at ansible.Path
		if mapping, ok := content.(map[string]any); ok && len(mapping) == 1 && mapping["rules"] != nil {
			at, content = ansible.Path{"rules"}, mapping["rules"]
		}
		if spec := r.rules(at, content, options.BareIsPrefix); spec != nil {
			hcl = spec.Set.Render()
			r.lintForRelease(at, spec, options)
		}
		if hcl == "" && len(r.Problems) == 0 {
			r.Warnf(nil, "the file has no rules, so it grants and denies nothing")
		}
	}
	return hcl, r.findings(path, text)
}

// yamlStart matches the first line of YAML, and of no HCL.
var yamlStart = regexp.MustCompile(`\A(\s*#.*)*\s*(%YAML|-|\[|["']?[\w-]+["']?[ \t]*:)`)

// readLinted goes by content, since names lie. Rule text stays text, so that problems keep their position.
func readLinted(path string) (text []byte, content any, err error) {
	if text, err = document.ReadFile(path); err == nil {
		text, err = document.Text(text)
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, fmt.Errorf("cannot read the file: %w", fault.Err)
	} else if err != nil {
		return nil, nil, err
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if yamlStart.Match(text) {
		content, err = document.Parse(text)
		return text, content, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		flowYAML := !json.Valid(text) && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(path))
		if content, err = document.Parse(text); isEstate(content) || flowYAML {
			return text, content, err
		}
	}
	return text, string(text), nil
}

// isEstate also knows one whose only list is misspelt.
func isEstate(content any) bool {
	mapping, _ := content.(map[string]any)
	words, lists := append(rules.Words(), "rules", "policy"), []string{}
	for _, option := range estateOptions() {
		lists = append(lists, option.Name)
	}
	for key := range mapping {
		if slices.Contains(lists, spelling.Closest(key, slices.Concat(words, lists))) {
			return true
		}
	}
	return false
}

// lintForRelease checks rules as it would those of a policy in an estate.
func (r reader) lintForRelease(at ansible.Path, spec *plan.RulesSpec, options LintOptions) {
	if r.Err() != nil {
		return
	}
	policy := plan.PolicySpec{Header: plan.Header{Name: "linted"}, Rules: spec}
	problems := plan.Offline(acl.NewEstate(), options.Setting.Release, plan.Request{Specs: []plan.Spec{policy}}).Problems
	for i := range problems {
		problems[i].At = at
	}
	note(r.Report, problems)
}

func (r reader) lintEstate(content any, options LintOptions) string {
	request := plan.Request{OutsideLinks: options.OutsideLinks}
	r.estateFile(nil, content, &request)
	estate := r.offlineEstate(options.Setting, request)
	if estate == nil {
		return ""
	}
	r.expect(estate, options.Setting, request.Expect)
	var policies []string
	for _, policy := range acl.All[*acl.Policy](estate) {
		if !acl.BuiltIn(policy) {
			policies = append(policies, "# "+acl.Title(policy)+"\n"+policy.Rules.Set().Render())
		}
	}
	return strings.Join(policies, "\n")
}

func (r reader) findings(path string, text []byte) (findings []Finding) {
	locator, mask := document.NewLocator(text), r.Masker()
	for _, p := range r.Problems {
		if len(p.At) > 0 {
			p.Line, p.Column = locator.Find(p.At, p.Line, p.Column)
		}
		findings = append(findings, Finding{
			File: path, Line: max(1, p.Line), Column: max(1, p.Column), Severity: map[bool]string{true: "warning", false: "error"}[p.Warning],
			Message: mask(ansible.Problem{At: p.At, Message: p.Message}.String()),
		})
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return findings
}

// Package lint checks a file of rules, or an estate file, as a task would, but without a server.
package lint

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/document"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

// Options say how to read a file. They mean what the modules' options of the same names do.
type Options struct {
	AllowUnknownRules bool
	// BareIsPrefix reads rules as consul_acl does.
	BareIsPrefix bool
	// OutsideLinks lets an estate link to objects that are not in it.
	OutsideLinks bool
	// Setting describes the cluster that the file is for.
	Setting acl.Setting
}

// File checks a file, and renders its rules as canonical HCL. The problems are in the order of the
// file. Each has its line and column in the file, and a message that starts with its path.
func File(path string, options Options) (hcl string, problems diag.List) {
	l := linter{Options: options, report: &diag.Report{}}
	l.reader = estate.Reader{Report: l.report, AllowUnknownRules: options.AllowUnknownRules}
	text, err := readText(path)
	if err != nil {
		l.report.Problems.AddError(err)
	} else {
		hcl = l.check(path, text)
	}
	return hcl, l.locatedProblems(text)
}

type linter struct {
	Options
	report *diag.Report
	reader estate.Reader
}

func (l linter) check(path string, text []byte) (hcl string) {
	if isEncrypted(text) {
		l.report.Problems.Warnf(nil,
			"the file is encrypted, so it is not checked; use: ansible-vault view FILE | keyward lint /dev/stdin")
		return ""
	}
	content, err := estate.ParseFile(l.report, nil, path, text)
	switch {
	case err != nil:
		l.report.Problems.AddError(err)
		return ""
	case estate.IsEstate(content):
		return l.checkEstate(content)
	}
	return l.checkRules(content)
}

func (l linter) checkEstate(content any) (hcl string) {
	request := plan.Request{OutsideLinks: l.OutsideLinks}
	l.reader.AddFile(&request, nil, content)
	simulated, err := engine.Simulate(l.report, l.Setting.Release, request)
	if err != nil {
		return ""
	}
	engine.Evaluate(l.report, simulated, l.Setting, engine.Query{Expect: request.Expect})

	var policies []string
	for _, policy := range acl.All[*acl.Policy](simulated) {
		if !acl.BuiltIn(policy) {
			policies = append(policies, "# "+acl.Title(policy)+"\n"+policy.Rules.Set().Render())
		}
	}
	return strings.Join(policies, "\n")
}

// checkRules also accepts rules that are under the key "rules", as they are in a task.
func (l linter) checkRules(content any) (hcl string) {
	var at diag.Path
	if mapping, ok := content.(map[string]any); ok && len(mapping) == 1 && mapping["rules"] != nil {
		at = diag.Path{"rules"}
		content = mapping["rules"]
	}
	doc := l.reader.Rules(at, content, l.BareIsPrefix)
	if !l.report.Problems.HasErrors() {
		l.checkForRelease(at, acl.NewRules(doc.Text, doc.Set))
	}
	hcl = doc.Set.Render()
	if hcl == "" && len(l.report.Problems) == 0 {
		l.report.Problems.Warnf(nil, "the file has no rules, so it grants and denies nothing")
	}
	return hcl
}

// checkForRelease checks rules as it would check those of a policy in an estate.
func (l linter) checkForRelease(at diag.Path, rules *acl.Rules) {
	spec := plan.PolicySpec{AllowIgnoredRules: l.AllowUnknownRules}
	spec.Given = acl.FieldSet{acl.PolicyNameField, acl.RulesField}
	spec.Policy.Name = "linted"
	spec.Policy.Rules = rules

	var report diag.Report
	_, _ = engine.Simulate(&report, l.Setting.Release, plan.Request{Specs: []plan.Spec{spec}}) // the report has it all
	for _, problem := range report.Problems {
		problem.At.Path = at
		l.report.Problems.Add(problem)
	}
}

func (l linter) locatedProblems(text []byte) diag.List {
	locator := document.NewLocator(text)
	mask := l.report.Secrets.Masker()
	var located diag.List
	for _, problem := range l.report.Problems {
		line, column := problem.At.Line, problem.At.Column
		if len(problem.At.Path) > 0 {
			line, column = locator.Find(problem.At)
			problem.Message = problem.At.Path.String() + ": " + problem.Message
		}
		problem.At = diag.Place{Line: max(1, line), Column: max(1, column)}
		problem.Message = mask(problem.Message)
		located.Add(problem)
	}
	slices.SortStableFunc(located, func(a, b diag.Problem) int {
		return cmp.Or(a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return located
}

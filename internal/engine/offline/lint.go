package offline

import (
	"errors"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/option/document"
	"keyward/internal/plan"
	"keyward/internal/query"
)

// LintOptions say how to read a file. They mean what the modules' options of the same names do.
type LintOptions struct {
	AllowUnknownRules, Strict bool
	// BareIsPrefix reads rules as consul_acl does.
	BareIsPrefix bool
	// OutsideLinks lets an estate link to objects that are not in it.
	OutsideLinks bool
	// Authoritative has the place of that option, if it is set.
	Authoritative []diag.Path
	// Cluster describes the cluster that the file is for.
	Cluster acl.ClusterConfig
}

// Lint checks a file, or a folder as one estate, and renders its rules as canonical HCL.
// Whatever the report holds already has no bearing on that.
func Lint(report *diag.Report, path string, options LintOptions) (hcl string) {
	hcl, _ = checkPath(report, path, options)
	return hcl
}

// checkPath also returns the names of the files that it has read.
func checkPath(report *diag.Report, path string, options LintOptions) (hcl string, read []string) {
	earlier := report.Problems
	report.Problems = nil
	l := linter{LintOptions: options, report: report}
	l.reader = estate.Reader{Report: report, AllowUnknownRules: options.AllowUnknownRules}
	for _, source := range l.reader.Open(nil, path) {
		builder := l.reader.NewBuilder()
		hcl = l.check(builder, source)
		read = builder.FilesRead()
	}
	for _, problem := range report.Problems {
		if file, _ := problem.At.Path.File(); file == nil {
			problem.At.Path = diag.Path{&diag.File{Name: path}}.To(problem.At.Path...)
		}
		earlier.Add(problem)
	}
	report.Problems = earlier
	return hcl, read
}

type linter struct {
	LintOptions
	report *diag.Report
	reader estate.Reader
}

func (l linter) check(builder *estate.Builder, source document.Location) (hcl string) {
	var encrypted []diag.Path
	for _, file := range builder.AddSources(nil, []document.Location{source}) {
		switch {
		case errors.Is(file.Err, estate.ErrEncrypted):
			l.report.Problems.Warnf(file.At,
				"the file is encrypted, so it is not checked; use: ansible-vault view FILE | keyward lint /dev/stdin")
			file.Skip()
			encrypted = append(encrypted, file.At)
		case !source.IsFolder && file.Err == nil && !file.IsEstate():
			return l.checkRules(file.At, file.Content)
		}
	}

	request := builder.Request()
	request.Authoritative = append(request.Authoritative, l.Authoritative...)
	if len(encrypted) > 0 {
		request = l.without(encrypted, request)
	}
	return l.checkEstate(request, plan.Simulation{OutsideLinks: l.OutsideLinks || len(encrypted) > 0})
}

// without returns what can be judged of an estate that has encrypted files. Its limits still hold,
// or else a team could lift its own by adding such a file.
func (l linter) without(encrypted []diag.Path, request plan.Request) plan.Request {
	for _, at := range encrypted {
		covers := func(limit plan.Limit) bool { return limit.Covers(at.Files()...) }
		if i := slices.IndexFunc(request.Limits, covers); i >= 0 {
			l.report.Problems.Errorf(at, "the file is encrypted, so it cannot be held to %s; "+
				"lint a decrypted copy of the folder", request.Limits[i])
		}
	}
	if len(request.Expect) > 0 {
		l.report.Problems.Warnf(nil, "the assertions are not checked, because they may be about what is encrypted")
	}
	request.Expect = nil
	return request
}

func (l linter) checkEstate(request plan.Request, run plan.Simulation) (hcl string) {
	p, err := simulate(l.report, l.Cluster.Release, request, run)
	if err != nil {
		return ""
	}
	simulated := p.Desired
	query.Evaluate(l.report, simulated, l.Cluster, nil, query.Query{Expect: request.Expect, Strict: l.Strict})

	var policies []string
	for _, policy := range acl.All[*acl.Policy](simulated) {
		if !acl.BuiltIn(policy) {
			policies = append(policies, "# "+acl.Title(policy)+"\n"+policy.Rules.Set().Render())
		}
	}
	return strings.Join(policies, "\n")
}

func (l linter) checkRules(file diag.Path, content any) (hcl string) {
	at, content := estate.Unwrap(file, content)
	doc := l.reader.Rules(at, content, l.BareIsPrefix)
	if !l.report.Problems.HasErrors() {
		l.checkForRelease(at, acl.NewRules(doc.Text, doc.Set))
	}
	hcl = doc.Set.Render()
	if hcl == "" && len(l.report.Problems) == 0 {
		l.report.Problems.Warnf(file, "the file has no rules, so it grants and denies nothing")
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
	request := plan.Request{Specs: []plan.Spec{spec}}
	_, _ = simulate(&report, l.Cluster.Release, request, plan.Simulation{}) // the report has it all
	for _, problem := range report.Problems {
		problem.At.Path = at
		l.report.Problems.Add(problem)
	}
}

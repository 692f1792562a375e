package offline

import (
	"errors"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/plan"
	"keyward/internal/query"
)

// LintOptions say how to read a file. They mean what the modules' options of the same names do.
type LintOptions struct {
	project.Input
	// IsProject is true if the path must be a project file.
	IsProject bool
	// BareIsPrefix reads rules as consul_acl does.
	BareIsPrefix bool
	// OutsideLinks lets an estate link to objects that are not in it.
	OutsideLinks bool
	// Place has the datacenter, namespace and partition that the file is for.
	Place acl.ClusterConfig
}

// Lint checks a file, a project, or a folder as one estate, and renders its rules as canonical HCL.
// Whatever the report holds already has no bearing on that.
func Lint(report *diag.Report, path string, options LintOptions) (hcl string) {
	hcl, _ = checkPath(report, path, options)
	return hcl
}

// checkPath also returns the names of the files that it has read.
func checkPath(report *diag.Report, path string, options LintOptions) (hcl string, read []string) {
	earlier := report.Problems
	report.Problems = nil
	l := &linter{LintOptions: options, report: report}
	if options.IsProject {
		l.Input = l.WithFile(report, nil, path)
	} else {
		l.Sources = l.reader().Open(nil, path)
	}
	if len(l.Sources) > 0 {
		hcl = l.check()
	}
	for _, problem := range report.Problems {
		if file, _ := problem.At.Path.File(); file == nil {
			problem.At.Path = diag.Path{&diag.File{Name: path}}.To(problem.At.Path...)
		}
		earlier.Add(problem)
	}
	report.Problems = earlier
	return hcl, append(l.read, path)
}

type linter struct {
	LintOptions
	report *diag.Report
	// read has the names of the files that have been read.
	read []string
}

func (l *linter) reader() estate.Reader {
	return estate.Reader{Report: l.report, AllowUnknownRules: l.AllowUnknownRules}
}

func (l *linter) cluster() acl.ClusterConfig { return l.Overrides.Apply(l.Place) }

func (l *linter) check() (hcl string) {
	builder := l.NewBuilder(l.report)
	defer func() { l.read = append(l.read, builder.FilesRead()...) }()
	isAlone := !l.IsProject && !l.Sources[0].IsFolder
	var encrypted []diag.Path
	for _, file := range builder.AddSources(nil, l.Sources) {
		switch {
		case isAlone && errors.Is(file.Err, estate.ErrProject):
			options := l.LintOptions
			options.IsProject, options.Sources = true, nil
			hcl, l.read = checkPath(l.report, l.Sources[0].Path, options)
			return hcl
		case errors.Is(file.Err, estate.ErrEncrypted):
			l.report.Problems.Warnf(file.At,
				"the file is encrypted, so it is not checked; use: ansible-vault view FILE | keyward lint /dev/stdin")
			file.Skip()
			encrypted = append(encrypted, file.At)
		case isAlone && file.Err == nil && !file.IsEstate():
			return l.checkRules(file.At, file.Content)
		}
	}

	request := l.Complete(builder.Request())
	if len(encrypted) > 0 {
		request = l.without(encrypted, request)
	}
	return l.checkEstate(request, plan.Simulation{OutsideLinks: l.OutsideLinks || len(encrypted) > 0})
}

// without returns what can be judged of an estate that has encrypted files. Its limits still hold,
// or else a team could lift its own by adding such a file.
func (l *linter) without(encrypted []diag.Path, request plan.Request) plan.Request {
	coverage := plan.CoverageOf(request.Limits)
	for _, at := range encrypted {
		if holding := coverage.Of(at.Files()...); len(holding) > 0 {
			l.report.Problems.Errorf(at, "the file is encrypted, so it cannot be held to %s; "+
				"lint a decrypted copy of the folder", request.Limits[holding[0]])
		}
	}
	if len(request.Expect)+len(request.ExpectConnections) > 0 {
		l.report.Problems.Warnf(nil, "the assertions are not checked, because they may be about what is encrypted")
	}
	request.Expect, request.ExpectConnections = nil, nil
	return request
}

func (l *linter) checkEstate(request plan.Request, run plan.Simulation) (hcl string) {
	p, err := simulate(l.report, l.cluster().Release, request, run)
	if err != nil {
		return ""
	}
	simulated := p.Desired
	assertions := query.Query{Expect: request.Expect, ExpectConnections: request.ExpectConnections, Strict: l.Strict}
	query.Evaluate(l.report, subjectOf(p, l.cluster()), assertions)

	var policies []string
	for _, policy := range acl.All[*acl.Policy](simulated) {
		if !acl.BuiltIn(policy) {
			policies = append(policies, "# "+acl.Title(policy)+"\n"+policy.Rules.Set().Render())
		}
	}
	return strings.Join(policies, "\n")
}

func (l *linter) checkRules(file diag.Path, content any) (hcl string) {
	at, content := estate.Unwrap(file, content)
	doc := l.reader().Rules(at, content, l.BareIsPrefix)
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
func (l *linter) checkForRelease(at diag.Path, rules *acl.Rules) {
	spec := plan.PolicySpec{AllowIgnoredRules: l.AllowUnknownRules}
	spec.Given = acl.FieldSet{acl.PolicyNameField, acl.RulesField}
	spec.Policy.Name = "linted"
	spec.Policy.Rules = rules

	var report diag.Report
	request := plan.Request{Specs: []plan.Spec{spec}}
	_, _ = simulate(&report, l.cluster().Release, request, plan.Simulation{}) // the report has it all
	for _, problem := range report.Problems {
		problem.At.Path = at
		l.report.Problems.Add(problem)
	}
}

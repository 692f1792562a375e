// Package project reads keyward.yml, which holds the options of a sync so that every command and task has the same.
package project

import (
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/option/document"
	"keyward/internal/plan"
)

// Input is all that a task or a command says about an estate. With adds what a project file says.
type Input struct {
	Sync                      plan.Sync
	Strict, AllowUnknownRules bool
	Overrides                 acl.Overrides
	Authoritative             []diag.Path
	Unlimited                 []plan.Unlimited
	Lists                     estate.Lists
	Sources                   []document.Location
	// At is the option under which the problems of the files are reported.
	At diag.Path
	// MayBeEmpty is as in an estate.Reader.
	MayBeEmpty bool

	// file is nil without a project.
	file *file
}

// Request reads the estate, for a sync.
func (in Input) Request(report *diag.Report) plan.Request {
	ballast()
	builder := in.NewBuilder(report)
	builder.AddSources(in.At, in.Sources)
	return in.Complete(builder.Request())
}

// NewBuilder returns the estate without its sources, for a caller that looks at their files itself.
func (in Input) NewBuilder(report *diag.Report) *estate.Builder {
	reader := estate.Reader{Report: report, AllowUnknownRules: in.AllowUnknownRules, MayBeEmpty: in.MayBeEmpty}
	builder := reader.NewBuilder()
	builder.AddLists(in.Lists)
	return builder
}

// Complete adds the input's terms to the request of such a builder.
func (in Input) Complete(request plan.Request) plan.Request {
	request.Run, request.Strict, request.Unlimited = in.Sync, in.Strict, in.Unlimited
	request.Authoritative = append(request.Authoritative, in.Authoritative...)
	if in.file != nil {
		request.Project = &plan.Project{At: in.file.at}
		request.Authoritative = append(request.Authoritative, in.file.at)
	}
	return request
}

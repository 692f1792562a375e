package project

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/option"
	"keyward/internal/option/document"
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// SincePath is the place under which the problems of the older estate are reported.
var SincePath = diag.Path{diag.Option("since")}

// SinceOption declares the option "since". A task and a command write a list of paths in different ways.
func SinceOption(paths *[]string, list option.Type[[]string]) option.Option {
	return option.Option{
		Name: "since", Value: option.Into(paths, list), IfEmpty: "name a folder, or leave it out",
		Doc: "The folder that holds the project file as it was last applied, or without a project the whole old estate. " +
			"Nobody then gains an access that the change since then does not ask for. What is left out is in `drift`.",
	}
}

// RestoreOption declares the option "restore".
func RestoreOption(references *[]plan.Reference) option.Option {
	return option.Option{
		Name: "restore", Value: option.Into(references, option.ListOf(option.Convert(option.Text, parseReference))),
		IfEmpty: "write KIND/NAME",
		Doc: "An entry of `drift` that is applied all the same, as `KIND/NAME`, such as `policy/web` " +
			"or `intention/web => db`.",
	}
}

func parseReference(in option.Input, text string) (plan.Reference, bool) {
	key, name, _ := strings.Cut(text, "/")
	reference := plan.Reference{At: diag.Path{diag.Option("restore")}, IsIntention: key == mesh.Kind, Name: name}
	var keys []string
	for _, kind := range acl.Kinds {
		if (kind.Key() == key || reference.IsIntention) && name != "" {
			reference.Kind = kind
			return reference, true
		}
		keys = append(keys, kind.Key())
	}
	in.Errorf("must be KIND/NAME, such as policy/web, where KIND is one of %s",
		strings.Join(append(keys, mesh.Kind), ", "))
	return plan.Reference{}, false
}

// OldPaths returns the files that the option since means. projectFile is empty if there is no project.
func OldPaths(projectFile string, since []string) []string {
	paths := slices.Clone(since)
	for i := range paths {
		if projectFile != "" {
			paths[i] = filepath.Join(paths[i], filepath.Base(projectFile))
		}
	}
	return paths
}

// Since reads the estate as it was last applied, from the OldPaths. It returns nil if there are none.
func (in Input) Since(report *diag.Report, sources []document.Location, restore []plan.Reference) *plan.Since {
	switch {
	case len(sources) == 0 && restore != nil:
		report.Problems.Errorf(diag.Path{diag.Option("restore")}, "needs %s, without which everything is restored",
			diag.Option("since"))
		return nil
	case len(sources) == 0:
		return nil
	case len(sources) > 1 && in.file != nil:
		report.Problems.Errorf(SincePath, "takes one folder for a project; keep the one that was last applied")
		return nil
	}
	var own diag.Report
	old := Input{AllowUnknownRules: true, At: SincePath}
	if in.file == nil {
		old.Sources = sources
	} else {
		old = old.With(&own, SincePath, sources[0])
	}
	older := declare(&own, old.Request(&own))
	report.Secrets.Include(&own.Secrets)
	switch owner := old.Sync.Owner; {
	case own.Problems.HasErrors():
		report.Problems.Errorf(SincePath, "the old files are missing or broken; give a copy of those that were last applied")
		report.Problems.Add(own.Problems.Errors()...)
	case in.file != nil && !in.Sync.MayHave(owner):
		report.Problems.Errorf(SincePath, "the old project has the owner %q; give a copy of this project as it was last "+
			"applied, or if its owner changes, %s", owner, diag.Set(plan.AdoptFrom.Is(owner)))
	default:
		return plan.NewSince(older, in.Overrides, restore)
	}
	return nil
}

// declare plans a request in an empty cluster. It asks no guard, since a server has taken these files before.
func declare(report *diag.Report, request plan.Request) *plan.Plan {
	request.Run, request.Limits, request.Unlimited = plan.Simulation{OutsideLinks: true}, nil, nil
	if report.Problems.Add(plan.Validate(request)...); report.Problems.HasErrors() {
		return nil
	}
	p, _ := plan.Build(plan.Snapshot{ // such a snapshot lacks nothing
		Estate: access.EmptyCluster(),
		Files:  secretfile.Assume(request.SecretFiles(), nil),
		Server: plan.Server{Release: &release.Range{}},
		Now:    time.Now(),
	}, request)
	report.Problems.Add(p.Problems...)
	return p
}

package project

import (
	"cmp"
	"maps"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/mesh"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// DefaultName is the project file of a command that is given no path.
const DefaultName = "keyward.yml"

// file is the content of a project file.
type file struct {
	Input
	at      diag.Path
	content map[string]any
	src     []string
}

// Options returns the keys of a project file.
func Options() []option.Option { return new(file).options() }

// options leaves out adopt, adopt_from, gains and the connection, because a pull request can edit the file.
func (f *file) options() []option.Option {
	ofSync := option.Pick(estate.SyncOptions(&f.Sync), "owner", "max_deletes", "unmanaged_except")
	ofSync[0].Required, ofSync[0].IfEmpty = true, "name the owner"
	ofSync[0].Doc = "A name that is written as a marker on every object of the project."
	return slices.Concat(ofSync, []option.Option{
		{
			Name: "src", Value: option.Into(&f.src, option.OneOrMore(option.Text)), Required: true,
			IfEmpty: "name a file or a folder",
			Doc:     "The files and folders of the estate, as paths from this file's folder, which they may not leave.",
		},
		estate.UnlimitedOption(&f.Unlimited),
		schema.StrictOption(&f.Strict),
		schema.UnknownRulesOption(&f.AllowUnknownRules),
	}, f.Lists.ProjectOptions(), schema.ClusterOptions(&f.Overrides))
}

// Option declares the option "project".
func Option(path *string, doc string) option.Option {
	return option.Option{
		Name: "project", Value: option.Into(path, option.Path), IfEmpty: "name a project file, or leave it out", Doc: doc,
	}
}

// WithFile is With for a file on this host.
func (in Input) WithFile(report *diag.Report, at diag.Path, path string) Input {
	source, _ := document.Open(path) // only a folder can fail, and With reports that it is one
	return in.With(report, at, source)
}

// With returns the input together with what a project file says. The file's problems are reported under a path.
func (in Input) With(report *diag.Report, at diag.Path, source document.Location) Input {
	f := &file{}
	f.at, f.content = estate.Reader{Report: report}.ReadProjectFile(at, source)
	if f.content != nil {
		option.Decode(report, f.at, f.options(), withoutTaskOptions(report, f.at, f.content))
	}
	in.checkAgrees(&report.Problems, f)

	in.file, in.At, in.Lists, in.Unlimited = f, at, f.Lists, f.Unlimited
	in.Sources = f.open(report, source)
	in.Sync.Owner, in.Sync.Prune = f.Sync.Owner, true
	in.Sync.MaxDeletes = cmp.Or(f.Sync.MaxDeletes, in.Sync.MaxDeletes)
	in.Sync.UnmanagedExcept = cmp.Or(f.Sync.UnmanagedExcept, in.Sync.UnmanagedExcept)
	in.Strict = f.Strict || in.Strict
	in.AllowUnknownRules = f.AllowUnknownRules || in.AllowUnknownRules
	in.Overrides.DefaultAllow = cmp.Or(f.Overrides.DefaultAllow, in.Overrides.DefaultAllow)
	in.Overrides.DefaultConnects = cmp.Or(f.Overrides.DefaultConnects, in.Overrides.DefaultConnects)
	in.Overrides.KeyListPolicy = cmp.Or(f.Overrides.KeyListPolicy, in.Overrides.KeyListPolicy)
	in.Overrides.Release = cmp.Or(f.Overrides.Release, in.Overrides.Release)
	return in
}

// withoutTaskOptions says why some options of the sync are no keys of the file.
func withoutTaskOptions(report *diag.Report, at diag.Path, content map[string]any) map[string]any {
	content = maps.Clone(content)
	refuse := func(reason string, keys ...string) {
		for _, key := range keys {
			if _, isGiven := content[key]; isGiven {
				report.Problems.Errorf(at.To(key), "%s", reason)
				delete(content, key)
			}
		}
	}
	refuse("is no key of a project, because a pull request can edit this file; give it to the command or the task",
		"gains", "adopt", "adopt_from", "host", "port", "datacenter", "mgmt_token", "token")
	refuse("is no key of a project, which is always authoritative and prunes; leave it out", "prune", "authoritative")
	refuse("belongs in a file of the estate; move it to one that src names",
		append(estate.ListKeys(), "issuers", mesh.ListKey, "recipes", "use")...)
	return content
}

// checkAgrees rejects the options that would contradict the file. One that the file leaves open may be given.
func (in Input) checkAgrees(problems *diag.List, f *file) {
	isGiven := map[diag.Option]bool{
		"owner":                    in.Sync.Owner != "" && in.Sync.Owner != f.Sync.Owner,
		"max_deletes":              in.Sync.MaxDeletes != nil,
		"unmanaged_except":         in.Sync.UnmanagedExcept != nil,
		"default_policy":           in.Overrides.DefaultAllow != nil,
		"default_intention_policy": in.Overrides.DefaultConnects != nil,
		"enable_key_list_policy":   in.Overrides.KeyListPolicy != nil,
		"consul_version":           in.Overrides.Release != nil,
	}
	for _, name := range slices.Sorted(maps.Keys(isGiven)) {
		if isGiven[name] && f.content[string(name)] != nil {
			problems.Errorf(diag.Path{name}, "is set in the project file; leave it out here")
		}
	}
	if in.Sync.PruneIsOff {
		problems.Errorf(diag.Path{diag.Option("prune")}, "cannot be turned off for a project; leave it out")
	}
	if len(in.Sources) > 0 || !in.Lists.IsEmpty() || in.Unlimited != nil {
		problems.Errorf(diag.Path{diag.Option("project")},
			"is the whole estate, so nothing can be added to it; move the further files and lists into the project")
	}
}

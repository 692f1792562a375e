package estate

import (
	"path/filepath"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

type limitArgs struct {
	limit  plan.Limit
	atMost any
}

func limitsOption(limits *[]option.Parsed[limitArgs]) option.Option {
	return option.Option{
		Name: "limits", Value: option.Into(limits, option.ListOf(option.Struct((*limitArgs).options))),
		Doc: "What some of the estate's files may grant at most. A breach, or an unknown answer, refuses the plan.",
	}
}

func (a *limitArgs) options() []option.Option {
	atMost := rules.Option(&a.atMost, "All that a policy, role, token or login of those files may allow.")
	atMost.Name, atMost.Required, atMost.Brief = "at_most", true, true
	return []option.Option{
		{
			Name: "files", Value: option.Into(&a.limit.Files, option.Convert(option.Text, cleanFiles)),
			IfEmpty: "name a file or a folder, or leave it out",
			Doc:     "A file or folder, as a path from the estate's folder. If it is omitted, the whole estate is limited.",
		},
		atMost,
		{
			Name: "secret_files", Value: option.Into(&a.limit.SecretFiles, option.Path),
			IfEmpty: "name a folder, or leave it out",
			Doc:     "The only folder to which those files may deliver secrets. If it is omitted, they may deliver none.",
		},
		{
			Name: "names", Value: option.Into(&a.limit.Names, option.Text), IfEmpty: "give the start, or leave it out",
			Doc: "How the name of every object in those files must start.",
		},
		{
			Name: "logins", Value: option.Into(&a.limit.Logins, option.ListOf(option.PlainStruct(loginsOptions))),
			Doc: "The logins for which those files may have binding rules, besides those to their own auth methods. " +
				"If it is omitted, that is none in a project, and otherwise all.",
		},
	}
}

func loginsOptions(logins *plan.Logins) []option.Option {
	return []option.Option{
		{
			Name: "auth_method", Value: option.Into(&logins.AuthMethod, option.Text), Required: true,
			IfEmpty: "name an auth method", Doc: "The auth method.",
		},
		{
			Name: "selector", Value: option.Into(&logins.Selector, option.Text),
			IfEmpty: "write a selector, or leave it out for all logins", IfNull: "write a selector, or leave it out",
			Doc: "A rule's selector must be this one, or this one `and` more. If it is omitted, any will do.",
		},
	}
}

// UnlimitedOption declares the option "unlimited", which no estate file may have.
func UnlimitedOption(unlimited *[]plan.Unlimited) option.Option {
	place := func(in option.Input, path string) (plan.Unlimited, bool) {
		files, ok := cleanFiles(in, path)
		return plan.Unlimited{At: in.At, Files: files}, ok
	}
	return option.Option{
		Name: "unlimited", Value: option.Into(unlimited, option.ListOf(option.Convert(option.Text, place))),
		IfEmpty: "name a file or a folder",
		Doc: "The files and folders that need no limit, as paths from the estate's folder. With this option, and in " +
			"a project, every other file must be under a limit as soon as any limit has `files`.",
	}
}

// cleanFiles gives the estate's own folder as the empty path.
func cleanFiles(_ option.Input, path string) (string, bool) {
	if path = filepath.Clean(path); path == "." {
		return "", true
	}
	return path, true
}

func (r Reader) limit(parsed option.Parsed[limitArgs]) plan.Limit {
	limit := parsed.Value.limit
	limit.At = parsed.At
	if limit.SecretFiles != "" {
		limit.ResolvedSecretFiles = secretfile.ResolveFolder(limit.SecretFiles)
	}
	doc := r.Rules(parsed.At.To("at_most"), parsed.Value.atMost, false)
	limit.AtMost = acl.NewRules(doc.Text, doc.Set)
	return limit
}

// checkLinks refuses the limited files that a symbolic link has brought in from elsewhere on this host.
// Their other problems are dropped, because those may quote them.
func (e *Builder) checkLinks(limits []plan.Limit) (ok bool) {
	ok = true
	problems, coverage := &e.reader.Report.Problems, plan.CoverageOf(limits)
	for _, file := range e.files {
		if len(limits) == 0 || !file.isRead || !file.source.LeadsOut(file.step.Below) {
			continue
		}
		if holding := coverage.Of(append(file.namedBy, file.step)...); len(holding) > 0 {
			*problems = slices.DeleteFunc(*problems, func(p diag.Problem) bool {
				return slices.Contains(p.At.Path.Files(), file.step)
			})
			problems.Errorf(file.At, "a symbolic link leads this file out of the estate's folder, or to a hidden one, "+
				"which %s does not allow; put the file itself there", limits[holding[0]])
			ok = false
		}
	}
	return ok
}

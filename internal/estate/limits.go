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
	problems := &e.reader.Report.Problems
	for _, file := range e.files {
		if len(limits) == 0 || !file.isRead || !file.source.LeadsOut(file.step.Below) {
			continue
		}
		covers := func(limit plan.Limit) bool { return limit.Covers(append(file.namedBy, file.step)...) }
		if i := slices.IndexFunc(limits, covers); i >= 0 {
			*problems = slices.DeleteFunc(*problems, func(p diag.Problem) bool {
				return slices.Contains(p.At.Path.Files(), file.step)
			})
			problems.Errorf(file.At, "a symbolic link leads this file out of the estate's folder, or to a hidden one, "+
				"which %s does not allow; put the file itself there", limits[i])
			ok = false
		}
	}
	return ok
}

package guard

import (
	"slices"

	"keyward/internal/diag"
	"keyward/internal/plan"
)

// ClosedLimits keeps a new file or folder from escaping the limits. It is for a project, or where unlimited is given.
func ClosedLimits(p *plan.Plan) (r Result) {
	request := p.Request
	limits := slices.DeleteFunc(slices.Clone(request.Limits), func(limit plan.Limit) bool { return !limit.HasFiles() })
	if len(limits) == 0 || request.Project == nil && request.Unlimited == nil {
		return r
	}
	limited, inEstate := plan.CoverageOf(limits), map[*diag.File]bool{}
	for _, file := range request.Files {
		inEstate[file] = true
	}
	// A file cannot vouch for itself, and neither can one that a limited team writes.
	trusted := plan.CoverageOf(slices.DeleteFunc(limits, func(limit plan.Limit) bool {
		file, _ := limit.At.File()
		return inEstate[file] && (!plan.IsUnlimited(request.Unlimited, file) || limited.LimitsFiles(file))
	}))
	for _, file := range request.Declaring {
		if !trusted.LimitsFiles(file) && !plan.IsUnlimited(request.Unlimited, file) {
			r.refuse(diag.Path{file}, "the file is under no limit, although others are; "+
				"have a limit or unlimited name its folder, or move it to a folder that one names")
		}
	}
	return r
}

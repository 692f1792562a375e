package guard

import (
	"path/filepath"
	"slices"

	"keyward/internal/diag"
	"keyward/internal/plan"
)

// ClosedLimits keeps a new file or folder from escaping the limits. It is for a project, or where unlimited is given.
func ClosedLimits(p *plan.Plan) (r Result) {
	request := p.Request
	limits := slices.DeleteFunc(slices.Clone(request.Limits), func(limit plan.Limit) bool { return limit.Files == "" })
	if len(limits) == 0 || request.Project == nil && request.Unlimited == nil {
		return r
	}
	unlimited := map[string]bool{}
	for _, u := range request.Unlimited {
		unlimited[u.Files] = true
	}
	limited, inEstate := foldersOf(limits), map[*diag.File]bool{}
	for _, file := range request.Files {
		inEstate[file] = true
	}
	// A file cannot vouch for itself, and neither can one that a limited team writes.
	trusted := foldersOf(slices.DeleteFunc(limits, func(limit plan.Limit) bool {
		file, _ := limit.At.File()
		return inEstate[file] && (!isBelow(unlimited, file) || isBelow(limited, file))
	}))
	for _, file := range request.Declaring {
		if !isBelow(trusted, file) && !isBelow(unlimited, file) {
			r.refuse(diag.Path{file}, "the file is under no limit, although others are; "+
				"have a limit or unlimited name its folder, or move it to a folder that one names")
		}
	}
	return r
}

func foldersOf(limits []plan.Limit) map[string]bool {
	folders := map[string]bool{}
	for _, limit := range limits {
		folders[limit.Files] = true
	}
	return folders
}

// isBelow takes clean paths from the estate's folder, which is itself the empty one.
func isBelow(folders map[string]bool, file *diag.File) bool {
	for path := file.Below; path != filepath.Dir(path); path = filepath.Dir(path) {
		if folders[path] {
			return true
		}
	}
	return folders[""]
}

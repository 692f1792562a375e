package plan

import (
	"path/filepath"
	"slices"

	"keyward/internal/diag"
)

// Coverage says which limits hold for which files, without trying each limit.
type Coverage struct {
	// byFolder has the indexes of the limits for each value of their Files.
	byFolder map[string][]int
}

// CoverageOf indexes some limits.
func CoverageOf(limits []Limit) Coverage {
	c := Coverage{map[string][]int{}}
	for i, limit := range limits {
		c.byFolder[limit.Files] = append(c.byFolder[limit.Files], i)
	}
	return c
}

// Of returns the indexes of the limits that hold for what some files declare together, in their order.
func (c Coverage) Of(files ...*diag.File) []int {
	indexes := slices.Clone(c.byFolder[""])
	for folder := range FoldersAround(files...) {
		indexes = append(indexes, c.byFolder[folder]...)
	}
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// LimitsFiles reports whether a limit that names a file or folder holds for some files.
func (c Coverage) LimitsFiles(files ...*diag.File) bool {
	return len(c.Of(files...)) > len(c.byFolder[""])
}

// FoldersAround returns the paths that some files are at or below, from the estate's folder, which is the empty one.
func FoldersAround(files ...*diag.File) map[string]bool {
	folders := map[string]bool{"": true}
	for _, file := range files {
		if file == nil {
			continue
		}
		for path := file.Below; path != filepath.Dir(path); path = filepath.Dir(path) {
			folders[path] = true
		}
	}
	return folders
}

// IsUnlimited reports whether a file is at or below one that needs no limit.
func IsUnlimited(unlimited []Unlimited, file *diag.File) bool {
	folders := FoldersAround(file)
	return slices.ContainsFunc(unlimited, func(u Unlimited) bool { return folders[u.Files] })
}

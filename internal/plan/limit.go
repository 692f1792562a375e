package plan

import (
	"fmt"
	"path/filepath"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Limit says what some files of an estate may grant at most.
type Limit struct {
	At diag.Path
	// Files is a clean path below an estate's folder. It is empty for the whole estate.
	Files  string
	AtMost *acl.Rules
	// SecretFiles is the only folder that the files may deliver secrets to. It is empty for none.
	SecretFiles string
	// ResolvedSecretFiles is where symbolic links lead that folder.
	ResolvedSecretFiles string
}

// String names the limit in a sentence.
func (l Limit) String() string {
	if l.Files == "" {
		return "the limit on the whole estate"
	}
	return fmt.Sprintf("the limit on %q", l.Files)
}

// Equal reports whether two limits mean the same.
func (l Limit) Equal(other Limit) bool {
	return l.Files == other.Files && l.SecretFiles == other.SecretFiles && l.AtMost.Set().Equal(other.AtMost.Set())
}

// Covers reports whether the limit holds for what some files declare together.
func (l Limit) Covers(files ...*diag.File) bool {
	return l.Files == "" || slices.ContainsFunc(files, func(file *diag.File) bool {
		return file != nil && IsWithin(l.Files, file.Below)
	})
}

// IsWithin reports whether a path is another one, or is below it.
func IsWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// limits rejects a limit that has no effect, so that renaming a folder lifts none.
func (v *validator) limits(request Request) {
	for _, limit := range request.Limits {
		if !limit.Covers(request.Files...) {
			v.Errorf(limit.At.To("files"), "no file of the estate is at or below %q; give a path from the estate's folder, "+
				"or remove the limit", limit.Files)
		}
	}
}

package plan

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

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
	// Names is how the name of each of their objects must start.
	Names string
	// Logins are those that they may bind, through auth methods that they do not declare. It is nil if it is omitted.
	Logins []Logins
}

// Logins are those to an auth method that meet a selector.
type Logins struct{ AuthMethod, Selector string }

// MayBind reports whether some logins are among those that the limit names.
func (l Limit) MayBind(logins Logins) bool {
	return slices.ContainsFunc(l.Logins, func(allowed Logins) bool {
		return strings.EqualFold(allowed.AuthMethod, logins.AuthMethod) &&
			acl.ParseSelector(logins.Selector).Narrows(acl.ParseSelector(allowed.Selector))
	})
}

// Unlimited is a file or folder that needs no limit, as a clean path below an estate's folder.
type Unlimited struct {
	At    diag.Path
	Files string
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
	return l.Files == other.Files && l.SecretFiles == other.SecretFiles && l.Names == other.Names &&
		reflect.DeepEqual(l.Logins, other.Logins) && l.AtMost.Set().Equal(other.AtMost.Set())
}

// IsWithin reports whether a path is another one, or is below it.
func IsWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// limits rejects a limit that has no effect, so that renaming a folder lifts none.
func (v *validator) limits(request Request) {
	hasFiles := FoldersAround(request.Files...)
	for _, limit := range request.Limits {
		if !hasFiles[limit.Files] {
			v.Errorf(limit.At.To("files"), "no file of the estate is at or below %q; give a path from the estate's folder, "+
				"or remove the limit", limit.Files)
		}
		for i, logins := range limit.Logins {
			v.selector(limit.At.To("logins", i, "selector"), logins.Selector)
		}
	}
	for _, unlimited := range request.Unlimited {
		if !hasFiles[unlimited.Files] || len(request.Files) == 0 {
			v.Errorf(unlimited.At, "no file of the estate is at or below %q; give a path from the estate's folder, "+
				"or remove it", unlimited.Files)
		}
	}
}

// HasFiles is false for a limit on the whole estate.
func (l Limit) HasFiles() bool { return l.Files != "" }

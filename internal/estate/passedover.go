package estate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
	"keyward/internal/option/document"
)

var addedByEditors = regexp.MustCompile(`(?i)( *\.txt)+$`)

// checkPassedOver looks at the name of a file in a folder that is not read. Without an estate file that
// has been passed over, prune would remove its objects, and its limits and assertions would be lifted.
func (e *Builder) checkPassedOver(at diag.Path, folder *document.Location, name string) {
	const advice = "rename it, or move it out of the folder"
	problems := &e.reader.Report.Problems
	isEstateFile := func(name string) bool { return document.HasExtension(name, document.Extensions...) }
	trimmed := strings.TrimRightFunc(name, func(r rune) bool { return r == '.' || !unicode.IsPrint(r) || r == ' ' })
	extension := filepath.Ext(trimmed)
	exists := func(name string) bool {
		_, found := slices.BinarySearch(folder.Files, name)
		return found && isEstateFile(name)
	}
	switch stem := strings.TrimSuffix(trimmed, extension); {
	case isEstateFile(trimmed):
		problems.Errorf(at, "the name ends in %+q, so the file would be left out of the estate; %s",
			name[len(trimmed):], advice)
	case isEstateFile(addedByEditors.ReplaceAllString(trimmed, "")):
		problems.Errorf(at, "the name ends in %s, which some editors add and Windows hides, "+
			"so the file would be left out of the estate; %s", extension, advice)
	case exists(stem), exists(strings.TrimSuffix(name, "~")): // it is the backup, or the template, of a file that is read
	case isEstateFile(stem), isMisspelt(strings.ToLower(extension)):
		problems.Warnf(at, "the name does not end in %s, so the file is no part of the estate; %s",
			strings.Join(document.Extensions, " or "), advice)
	}
}

// isMisspelt is true for an extension such as .yamll or .yml~, and false for one such as .xml or .js.
func isMisspelt(extension string) bool {
	closest := spelling.Closest(extension, document.Extensions)
	return len(extension) >= len(".yml") && closest != "" && closest[1] == extension[1]
}

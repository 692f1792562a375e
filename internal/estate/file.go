package estate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
	"keyward/internal/mesh"
	"keyward/internal/option/document"
)

// The formats that a file can have, as messages call them.
const (
	formatHCL  = "HCL"
	formatJSON = "JSON"
	formatYAML = "YAML"
)

var formatOfExtension = map[string]string{
	".hcl":  formatHCL,
	".json": formatJSON,
	".yaml": formatYAML,
	".yml":  formatYAML,
}

// parseText is the one way in which commands and modules read a file of rules or an estate file.
// Rules in HCL or in Consul's JSON form stay text, so that their problems keep their position.
//
// The parser that the file's extension names is asked first. If only the other one reads the
// file, that works too, with a warning under the given path.
func parseText(report *diag.Report, at diag.Path, name string, text []byte) (any, error) {
	content, err := parseAnyFormat(report, at, name, text)
	if !IsEstate(content) {
		err = cmp.Or(checkNotForeignText(text, err == nil), checkNotForeign(content), err)
	}
	return content, err
}

func parseAnyFormat(report *diag.Report, at diag.Path, name string, text []byte) (any, error) {
	if json.Valid(text) { // YAML and Consul both read JSON, so its file can have any name
		return parseJSON(text)
	}
	if err := document.CommentInJSON(text); err != nil && startsAsJSON.Match(text) { // YAML could take it for a value
		return nil, err
	}
	named := formatOfExtension[strings.ToLower(filepath.Ext(name))]
	formats := []string{formatHCL, formatYAML}
	if named == formatYAML {
		slices.Reverse(formats)
	}
	failures := map[string]error{}
	for _, format := range formats {
		content, err := parseAs(format, text)
		if err != nil {
			failures[format] = err
			continue
		}
		if named != "" && named != format {
			report.Problems.Warnf(at, "the file's name says %s, but it can be read only as %s; correct the one or the other",
				named, format)
		}
		return content, nil
	}
	if err := document.CommentInJSON(text); err != nil && (named == formatJSON || named == formatYAML) {
		return nil, err
	}
	parses := func(mended []byte) bool {
		_, err := parseYAML(mended)
		return err == nil || rules.CheckSyntax(string(mended)) == nil
	}
	return nil, document.WithFence(likelierFailure(named, failures[formatHCL], failures[formatYAML]), text, parses)
}

var startsAsJSON = regexp.MustCompile(`^\s*[{[]`)

func parseJSON(text []byte) (any, error) {
	content, err := document.Parse(text)
	isObject := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
	mapping, isMapping := content.(map[string]any)
	mayBeEstate := IsEstate(content) || isProject(content) || isMapping && len(mapping) == 0
	if isObject && !mayBeEstate && (err == nil || !secretValue.Match(text)) {
		return string(text), nil
	}
	return content, err
}

var (
	errOnlyText = errors.New("the file holds neither a list nor a mapping")
	errNoRules  = errors.New("the file holds an estate, and not rules")
)

func parseAs(format string, text []byte) (any, error) {
	if format == formatYAML {
		return parseYAML(text)
	}
	if err := rules.CheckSyntax(string(text)); err != nil {
		return nil, err
	}
	// Consul's parser takes some JSON that is not valid, and so it would take such an estate too.
	if content, _ := parseYAML(text); IsEstate(content) && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, errNoRules
	}
	return string(text), nil
}

// parseYAML refuses a single scalar. YAML reads most HCL as one, with its lines joined and its comments cut out.
func parseYAML(text []byte) (any, error) {
	content, err := document.Parse(text)
	switch content.(type) {
	case nil, []any, map[string]any:
		return content, err
	}
	return nil, errOnlyText
}

// likelierFailure chooses the error of the format that the name says, or else of the parser that got further.
func likelierFailure(named string, asHCL, asYAML error) error {
	hcl, _ := errors.AsType[diag.Problem](asHCL)
	yaml, _ := errors.AsType[diag.Problem](asYAML)
	switch {
	case named == formatHCL, errors.Is(asYAML, errOnlyText):
		return asHCL
	case named == formatYAML, document.IsOverLimit(asYAML):
		return asYAML
	case yaml.At.Line > hcl.At.Line, yaml.At.Line == hcl.At.Line && yaml.At.Column > hcl.At.Column:
		return asYAML
	}
	return asHCL
}

// IsEstate tells the parsed content of an estate file from rules. It also recognises one whose only list is misspelt.
func IsEstate(content any) bool {
	mapping, _ := content.(map[string]any)
	estateWords := append(ListKeys(), "issuers", mesh.ListKey, "expect", "recipes", "use", "limits", "authoritative")
	allWords := slices.Concat(rules.Words(), []string{"rules", "policy"}, estateWords)
	for key := range mapping {
		if slices.Contains(estateWords, spelling.Closest(key, allWords)) {
			return true
		}
	}
	return false
}

package estate

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/option/document"
)

// readRules returns the content of a policy's rules_file, with its place. It has no content after an error.
func (e *Builder) readRules(policy diag.Path, path string) (at diag.Path, raw any, step *diag.File) {
	problems := &e.reader.Report.Problems
	file, err := e.findRules(policy, path)
	if err != nil {
		problems.AddErrorAt(policy.To("rules_file"), err)
		return nil, nil, nil
	}
	if !file.isRules && file.Err != nil {
		problems.AddErrorAt(file.At, file.Err)
	}
	if !file.isRules && file.Err == nil && isBlank(file.Content) {
		problems.Warnf(file.At, "the file has no rules, so it grants and denies nothing")
	}
	file.isRules = true

	at = file.At
	use := policy.Use()
	inRecipe := len(use) < len(policy)
	if inRecipe {
		at = use.To(diag.Via{}).To(file.At...)
	}
	file.checkRules(problems, inRecipe)
	at, raw = Unwrap(at, file.Content)
	return at, raw, file.step
}

func (e *Builder) findRules(policy diag.Path, path string) (*File, error) {
	step, _ := policy.Own().File()
	naming := e.byStep[step]
	if naming == nil {
		return nil, errors.New("works only in a file that src names; in a task, write rules: \"{{ lookup('file', ...) }}\"")
	}

	below := filepath.Join(filepath.Dir(step.Below), path)
	file := e.byPath[filePath{naming.source, below}]
	switch {
	case filepath.IsAbs(path) || !filepath.IsLocal(below):
		return nil, fmt.Errorf("%q is outside the estate's folder; give a path from this file that stays inside it", path)
	case !document.HasExtension(path, document.Extensions...) && !document.HasExtension(path, document.RulesExtension):
		return nil, fmt.Errorf("the name of a file of rules ends in %s or %s; rename %q",
			document.RulesExtension, strings.Join(document.Extensions, " or "), path)
	case file == nil && naming.source.IsFolder:
		return nil, fmt.Errorf("there is no file %s, or it is hidden; give a path from this file",
			naming.source.NameOf(below))
	case file == nil:
		file = e.newFile(naming.At[:len(naming.At)-1], naming.source, below)
	}

	file.namedBy = append(file.namedBy, policy.Files()...)
	// Naming a file must not take it out of the estate, least of all one that has limits.
	if file.read(e.reader.Report); file.isEstate || IsEstate(file.Content) {
		return nil, fmt.Errorf("%s is an estate file; name one that holds only rules", file.step.Name)
	}
	if file.isRules { // each further policy gets a copy
		for _, text := range document.Texts(nil, file.Content) {
			if err := e.budget.Spend(document.NodeCost + len(text)); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}

// Unwrap returns the rules of a file that has them under the key "rules", as a task does.
// Any other content is the rules.
func Unwrap(file diag.Path, content any) (at diag.Path, raw any) {
	if mapping, ok := content.(map[string]any); ok && len(mapping) == 1 && mapping["rules"] != nil {
		return file.To("rules"), mapping["rules"]
	}
	return file, content
}

// ReadRules reads a file that holds only rules, and reports its problems.
func (r Reader) ReadRules(path string) rules.Set {
	source, _ := document.Open(path) // only a folder can fail
	file := r.NewBuilder().newFile(nil, &source, filepath.Base(path))
	switch file.read(r.Report); {
	case file.Err != nil:
		r.Report.Problems.AddErrorAt(file.At, file.Err)
	case IsEstate(file.Content):
		r.Report.Problems.Errorf(file.At, "this is an estate file; name one that holds only rules")
	default:
		at, content := Unwrap(file.At, file.Content)
		return r.Rules(at, content, false).Set
	}
	return rules.Set{}
}

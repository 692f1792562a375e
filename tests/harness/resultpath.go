package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"keyward/modules"

	"github.com/tidwall/gjson"
)

// Get returns the value at a gjson path, and fails the test if the path is misspelt. Every other
// helper of Result goes through it, so a test that expects nothing at a path cannot pass by a typo.
func (r Result) Get(path string) gjson.Result {
	r.tb.Helper()
	if err := checkResultPath(r.Result, path); err != nil {
		r.tb.Errorf("%v, in:\n%s", err, r.Raw[:min(len(r.Raw), 3000)])
	}
	return r.Result.Get(path)
}

var (
	// literal is text in quotes, or the value that a query compares with.
	literal     = regexp.MustCompile(`"[^"]*"|==[\w-]+`)
	pathSegment = regexp.MustCompile(`[^.|,\[\]{}()#=!<>:%]+`)
	notAField   = regexp.MustCompile(`^(\d+|@.*|true|false)$`)
	plainPath   = regexp.MustCompile(`^[\w.#]+$`)
	listStep    = regexp.MustCompile(`\.(\d+|#)`)
)

// checkResultPath accepts a path only if each field that it names is in the result, or is one that results
// are known to have. A plain path that leads nowhere must be known as a whole, so the fields are in the right place.
func checkResultPath(result gjson.Result, path string) error {
	known := knownResults()
	for _, name := range pathSegment.FindAllString(literal.ReplaceAllString(path, ""), -1) {
		if !notAField.MatchString(name) && !known.names[name] && !strings.Contains(result.Raw, `"`+name+`":`) {
			return fmt.Errorf("the path %s names %q, which no result has", path, name)
		}
	}
	value := result.Get(path)
	leadsNowhere := !value.Exists() || value.Raw == "[]" && strings.Contains(path, "#")
	if leadsNowhere && plainPath.MatchString(path) && !known.paths[listStep.ReplaceAllString(path, "")] {
		return fmt.Errorf("the path %s leads nowhere, and no result is known to have it", path)
	}
	return nil
}

type resultFields struct{ names, paths map[string]bool }

var recordedPath = regexp.MustCompile(`: result\.(\S+) is `)

// knownResults has the paths that real runs have returned, from the records of the releases, without their list steps.
// For a version that has no record yet, it has those that the modules document.
var knownResults = sync.OnceValue(func() resultFields {
	paths := []string{"results.msg", "ansible_facts", "add_host"} // these are Ansible's own
	records, _ := filepath.Glob(Path("tests", "released", "testdata", "*", "results", "*.txt"))
	for _, record := range records {
		text, _ := os.ReadFile(record) // without it, paths are refused
		for _, match := range recordedPath.FindAllSubmatch(text, -1) {
			paths = append(paths, strings.ReplaceAll(string(match[1]), "[]", ""))
		}
	}
	for _, module := range modules.All() {
		for _, result := range module.Returns {
			paths = append(paths, result.Name)
			for _, field := range result.Fields {
				paths = append(paths, result.Name+"."+field.Name)
			}
		}
	}
	known := resultFields{names: map[string]bool{}, paths: map[string]bool{}}
	for _, path := range paths {
		known.paths[path] = true
		for name := range strings.SplitSeq(path, ".") {
			known.names[name] = true
		}
	}
	return known
})

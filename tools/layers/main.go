// Command layers holds the folders in internal to the diagram in docs/contributing.md, which is the one list of them.
// The diagram must name exactly the folders that exist, and no folder may import one that stands above it.
package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
)

const page = "docs/contributing.md"

func main() {
	problems, err := check(os.DirFS("."))
	if err != nil {
		problems = []string{err.Error()}
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, problem)
	}
	if len(problems) > 0 {
		os.Exit(1)
	}
}

func check(project fs.FS) (problems []string, err error) {
	text, err := fs.ReadFile(project, page)
	if err != nil {
		return nil, err
	}
	listed := foldersIn(string(text))
	found := map[string]bool{}
	err = fs.WalkDir(project, "internal", func(name string, entry fs.DirEntry, err error) error {
		below := strings.TrimPrefix(name, "internal/")
		switch {
		case err != nil || name == "internal":
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() && strings.Count(below, "/") < 2:
			found[below] = true
			if !slices.Contains(listed, below) {
				problems = append(problems, fmt.Sprintf("%s is not in the diagram in %s", name, page))
			}
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			upward, err := upwardImports(project, name, listed)
			problems = append(problems, upward...)
			return err
		}
		return nil
	})
	for _, folder := range listed {
		if !found[folder] {
			problems = append(problems, fmt.Sprintf("the diagram in %s has internal/%s, which does not exist", page, folder))
		}
	}
	return problems, err
}

var (
	diagram = regexp.MustCompile("(?s)\n## Layers\n.*?```\n(.*?)```")
	// row matches a folder at the start of a line, or one of its subfolders at the start of an indented one.
	row = regexp.MustCompile(`(?m)^( *)([a-z]+)/ `)
)

// foldersIn returns the diagram's folders from top to bottom, each as a path below internal.
func foldersIn(text string) (folders []string) {
	block := diagram.FindStringSubmatch(text)
	if block == nil {
		return nil
	}
	top := ""
	for _, match := range row.FindAllStringSubmatch(block[1], -1) {
		if indent, name := match[1], match[2]; indent == "" {
			top = name
			folders = append(folders, top)
		} else {
			folders = append(folders, top+"/"+name)
		}
	}
	return folders
}

func upwardImports(project fs.FS, name string, listed []string) (problems []string, err error) {
	source, err := fs.ReadFile(project, name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	own := topOf(name)
	for _, spec := range file.Imports {
		path, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "keyward/")
		if other := topOf(path); isOurs && slices.Index(listed, other) < slices.Index(listed, own) {
			problems = append(problems, fmt.Sprintf("%s imports %s, which stands above %s in %s", name, path, own, page))
		}
	}
	return problems, nil
}

// topOf returns the folder directly in internal that has a path. For a path outside, it returns none that is listed.
func topOf(path string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
	return top
}

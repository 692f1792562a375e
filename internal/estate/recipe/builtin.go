package recipe

import (
	"embed"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

const builtInPrefix = "keyward/"

// IsBuiltIn reports whether the recipe has a name that only those of Keyward may have.
func (r Recipe) IsBuiltIn() bool { return strings.HasPrefix(r.Name, builtInPrefix) }

//go:embed builtin/*.yml
var builtInFiles embed.FS

// BuiltIn returns the recipes that come with Keyward, in the order of their names.
var BuiltIn = sync.OnceValue(func() (recipes []Recipe) {
	paths, _ := fs.Glob(builtInFiles, "builtin/*.yml")
	for _, name := range paths {
		text, _ := builtInFiles.ReadFile(name)
		recipes = append(recipes, readBuiltIn(builtInPrefix+path.Base(name), text)...)
	}
	slices.SortFunc(recipes, func(a, b Recipe) int { return strings.Compare(a.Name, b.Name) })
	return recipes
})

// readBuiltIn panics at a file that is not valid, since every test of recipes reads them all.
func readBuiltIn(name string, text []byte) (recipes []Recipe) {
	lists := []option.Option{{Name: "expect"}}
	for _, kind := range acl.Kinds {
		lists = append(lists, option.Option{Name: kind.ListKey()})
	}
	content, err := document.Parse(text)
	mapping, _ := content.(map[string]any)
	var report diag.Report
	at := diag.Path{&diag.File{Name: name, Locate: document.NewLocator(text).Find}}
	option.Decode(&report, at, []option.Option{RecipesOption(&recipes, lists)}, mapping)
	if err := errors.Join(err, report.Problems.Err()); err != nil {
		panic(err)
	}
	return recipes
}

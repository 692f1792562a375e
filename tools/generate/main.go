// Command generate writes every file that comes from the option schema. With -check
// it writes nothing, and fails if one is stale. It runs in the project's root.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/modules"
)

const (
	notice = "Generated from the option schema by make generate; do not edit."
	// Ansible wants an author's GitHub account, and this is its word for having none.
	author = "Keyward contributors (!UNKNOWN)"
)

func main() {
	check := flag.Bool("check", false, "fail on a stale file, and write nothing")
	flag.Parse()
	log.SetFlags(0)
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err := update(path, files[path], *check); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the content of each file, by path.
func generate() (map[string]string, error) {
	all, plugins := modules.All(), modules.Plugins()
	added, err := versionsAdded()
	if err != nil {
		return nil, err
	}
	collection := ansible.Collection{Name: "keyward.consul", Author: author, Added: added}
	changes, err := changelogPage()
	if err != nil {
		return nil, err
	}
	estateSchema, err := fileSchema("A Keyward estate file", new(estate.Lists).Options())
	if err != nil {
		return nil, err
	}
	projectSchema, err := fileSchema("A Keyward project file", project.Options())
	if err != nil {
		return nil, err
	}
	files := map[string]string{
		"docs/estate.schema.json":                   estateSchema,
		"docs/project.schema.json":                  projectSchema,
		"docs/reference/recipes.md":                 recipesPage(),
		"CHANGELOG.md":                              changes,
		"collection/meta/runtime.yml":               runtime(all),
		"collection/plugins/plugin_utils/schema.py": pluginSchema(all, plugins),
		"docs/reference/README.md":                  index(all, plugins),
		"docs/reference/calls.md":                   callsPage(),
		"docs/reference/commands.md":                commandsPage(),
	}
	for _, module := range all {
		text, err := stub(module, collection)
		if err != nil {
			return nil, err
		}
		files["collection/plugins/modules/"+module.Name+".py"] = text
		files["collection/plugins/action/"+module.Name+".py"] = preloader
		files["docs/reference/"+module.Name+".md"] = page(module)
	}
	for _, plugin := range plugins {
		text, err := sidecar(plugin, collection)
		if err != nil {
			return nil, err
		}
		files[fmt.Sprintf("collection/plugins/%s/%s.yml", plugin.Plugin, plugin.Name)] = text
		files["docs/reference/"+plugin.Name+".md"] = pluginPage(plugin)
	}
	return files, nil
}

func update(path, content string, checkOnly bool) error {
	current, _ := os.ReadFile(path) // a missing file is stale
	switch {
	case string(current) == content:
		return nil
	case checkOnly:
		return fmt.Errorf("%s is stale; run make generate", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

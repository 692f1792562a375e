// Command generate writes every file that comes from the option schema. With -check
// it writes nothing, and fails if one is stale. It runs in the project's root.
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/ansible"
	"keyward/modules"
)

const notice = "Generated from modules/*.go by make generate; do not edit."

func main() {
	check := flag.Bool("check", false, "fail on a stale file, and write nothing")
	flag.Parse()
	log.SetFlags(0)
	all := modules.All()
	files := map[string]string{
		"collection/meta/runtime.yml":               runtime(all),
		"collection/plugins/plugin_utils/schema.py": pluginSchema(all),
		"docs/reference/README.md":                  index(all),
	}
	for _, module := range all {
		text, err := stub(module)
		if err != nil {
			log.Fatal(err)
		}
		files["collection/plugins/action/"+module.Name+".py"] = preloader
		files["collection/plugins/modules/"+module.Name+".py"], files["docs/reference/"+module.Name+".md"] = text, page(module)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if current, _ := os.ReadFile(path); string(current) == files[path] {
			continue
		} else if *check {
			log.Fatalf("%s is stale; run make generate", path)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[path]), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func runtime(all []*ansible.Module) string {
	var routes, groups strings.Builder
	members := map[string][]string{}
	for _, module := range all {
		fmt.Fprintf(&routes, "    %s:\n      action_plugin: keyward.consul.run\n", module.Name)
		for _, group := range module.Groups {
			members[group] = append(members[group], module.Name)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		fmt.Fprintf(&groups, "  %s:\n    - %s\n", group, strings.Join(members[group], "\n    - "))
	}
	return fmt.Sprintf("# %s\n---\nrequires_ansible: \">=2.16.0\"\naction_groups:\n%splugin_routing:\n  modules:\n%s", notice, &groups, &routes)
}

// pluginSchema gives the action plugin the two things that it must know of each module.
func pluginSchema(all []*ansible.Module) string {
	var secrets, results strings.Builder
	for _, module := range all {
		var names []string
		for _, result := range module.Returns {
			names = append(names, result.Name)
		}
		results.WriteString(pythonEntry(module.Name, names))
		secrets.WriteString(pythonEntry(module.Name, ansible.SecretPaths(module.Options)))
	}
	return fmt.Sprintf(`# GNU General Public License v3.0+ (see LICENSE)
# %s
"""Where each module's arguments can hold a secret, and which results it has."""

from __future__ import annotations

SECRET_OPTIONS = {
%s}

RESULTS = {
%s}
`, notice, &secrets, &results)
}

func pythonEntry(key string, list []string) string {
	text := fmt.Sprintf("    %q: [\n", key)
	for _, element := range list {
		text += fmt.Sprintf("        %q,\n", element)
	}
	return text + "    ],\n"
}

const preloader = `# GNU General Public License v3.0+ (see LICENSE)
# ` + notice + `
"""Ansible loads a plugin of the task's own name before it forks, which spares each task the import."""

from __future__ import annotations

from .run import ActionModule

__all__ = ["ActionModule"]
`

//go:embed launch.py
var launcher string

// stub has no main, so that ansible-lint does not judge users' tasks by the launcher's options.
func stub(module *ansible.Module) (string, error) {
	documentation, returns, err := module.Documentation("Keyward contributors")
	return fmt.Sprintf(`#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
# %s

from __future__ import annotations

DOCUMENTATION = r"""
%s"""

EXAMPLES = r"""%s"""

RETURN = r"""
%s"""

%s`, notice, documentation, module.Examples, returns, launcher), err
}

func index(all []*ansible.Module) string {
	var rows strings.Builder
	for _, module := range all {
		fmt.Fprintf(&rows, "| [`%s`](%[1]s.md) | %s |\n", module.Name, module.Summary)
	}
	shared := slices.DeleteFunc(slices.Clone(modules.Find("consul_policy").Options), func(o ansible.Option) bool { return !o.Shared })
	return fmt.Sprintf(`<!-- %s -->
# Module reference

| Module | Job |
|---|---|
%s
## Connection options

Every module has these. Paths are on the host that runs the task. In `+"`consul_acl`, `token`"+` is the managed secret and no alias.

%s`, notice, &rows, ansible.OptionTable(shared))
}

func page(module *ansible.Module) string {
	own := slices.DeleteFunc(slices.Clone(module.Options), func(o ansible.Option) bool { return o.Shared })
	return fmt.Sprintf("<!-- %s -->\n# %s\n\n%s.\n\n%s\n\n```yaml%s```\n\n%s\nIt also takes the [connection options](README.md#connection-options).\n\n%s",
		notice, module.Name, module.Summary, strings.Join(module.Doc, " "), module.Examples, ansible.OptionTable(own), module.ReturnTable())
}

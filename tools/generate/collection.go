package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/ansible"
	"keyward/internal/estate/project"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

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
	return fmt.Sprintf(`# %s
---
requires_ansible: ">=2.16.0"
action_groups:
%splugin_routing:
  modules:
%s`, notice, &groups, &routes)
}

// pluginSchema gives the action plugin what it must know of each module.
func pluginSchema(all, plugins []*ansible.Module) string {
	var secrets, results strings.Builder
	for _, module := range all {
		var names []string
		for _, result := range module.Returns {
			names = append(names, result.Name)
		}
		results.WriteString(pythonEntry(module.Name, names))
	}
	for _, module := range slices.Concat(all, plugins) {
		secrets.WriteString(pythonEntry(module.Command(), option.SecretPaths(module.Options())))
	}
	return fmt.Sprintf(`# GNU General Public License v3.0+ (see LICENSE)
# %s
"""Where each module's arguments can hold a secret, and which results it has."""

from __future__ import annotations

SECRET_OPTIONS = {
%s}

RESULTS = {
%s}

# The estate files in a folder that src names, and those that count only if one of them names them.
EXTENSIONS = ("%s")
RULES_EXTENSION = "%s"

PROJECT_FILE = "%s"
`, notice, &secrets, &results, strings.Join(document.Extensions, `", "`), document.RulesExtension, project.DefaultName)
}

func pythonEntry(key string, list []string) string {
	if len(list) == 0 {
		return fmt.Sprintf("    %q: [],\n", key)
	}
	text := fmt.Sprintf("    %q: [\n", key)
	for _, element := range list {
		text += fmt.Sprintf("        %q,\n", element)
	}
	return text + "    ],\n"
}

// sidecar returns the documentation that ansible-doc finds beside a plugin.
func sidecar(plugin *ansible.Module, collection ansible.Collection) (string, error) {
	text, err := wrapped(plugin.PluginDocumentation(collection))
	return "# " + notice + "\n---\n" + text, err
}

func wrapped(text string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return wrapYAML(text)
}

const preloader = `# GNU General Public License v3.0+ (see LICENSE)
# ` + notice + `
"""Ansible loads a plugin of the task's own name before it forks, which spares each task the import."""

from __future__ import annotations

from .run import ActionModule

__all__ = ["ActionModule"]
`

// stub returns a module's Python file, which has only its documentation. The action plugin does its work.
func stub(module *ansible.Module, collection ansible.Collection) (string, error) {
	documentation, documentationErr := wrapped(module.Documentation(collection))
	returns, returnsErr := wrapped(module.ReturnDocumentation(collection))
	return fmt.Sprintf(`# GNU General Public License v3.0+ (see LICENSE)
# %s

from __future__ import annotations

DOCUMENTATION = r"""
%s"""

EXAMPLES = r"""%s"""

RETURN = r"""
%s"""
`, notice, documentation, module.Examples, returns), errors.Join(documentationErr, returnsErr)
}

package main

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/ansible"
	"keyward/internal/option"
)

func index(all, plugins []*ansible.Module) string {
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- %s -->\n# Reference\n\n| Module | Purpose |\n|---|---|\n", notice)
	for _, module := range all {
		fmt.Fprintf(&page, "| [`%s`](%[1]s.md) | %s |\n", module.Name, module.Summary)
	}
	page.WriteString("\n| Plugin | Type | Purpose |\n|---|---|---|\n")
	for _, plugin := range plugins {
		fmt.Fprintf(&page, "| [`%s`](%[1]s.md) | %s | %s |\n", plugin.Name, plugin.Plugin, plugin.Summary)
	}
	page.WriteString("\n[The manual](../README.md#reference) lists the other reference pages. " +
		"[The role `agent_tokens`](../agents.md) has a guide.\n")
	page.WriteString("\n## Connection options\n\n" +
		"Every module has these options. Their paths are on the host that runs the task. In `consul_acl`, `token` is\n" +
		"the secret of the managed token, and not an alias of `mgmt_token`.\n\n")
	policy := all[slices.IndexFunc(all, func(m *ansible.Module) bool { return m.Name == "consul_policy" })]
	page.WriteString(optionTable(slices.DeleteFunc(policy.Options(), func(o option.Option) bool { return !o.Shared })))
	return page.String()
}

func page(module *ansible.Module) string {
	own := slices.DeleteFunc(module.Options(), func(o option.Option) bool { return o.Shared })
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- %s -->\n# %s\n\n%s.\n\n", notice, module.Name, module.Summary)
	fmt.Fprintf(&page, "%s\n\n```yaml%s```\n\n", strings.Join(module.Doc, " "), module.Examples)
	page.WriteString(optionTable(own))
	page.WriteString("\nThe module also takes the [connection options](README.md#connection-options).\n\n")
	page.WriteString("| Result | Type | When | Meaning |\n|---|---|---|---|\n")
	for _, r := range module.Returns {
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", r.Name, r.Type, r.When, r.Doc)
		for _, field := range r.Fields {
			fmt.Fprintf(&page, "| `%s.%s` | %s | | %s |\n", r.Name, field.Name, field.Type, field.Doc)
		}
	}
	return page.String()
}

func pluginPage(plugin *ansible.Module) string {
	own := slices.DeleteFunc(plugin.Options(), func(o option.Option) bool { return o.Shared })
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- %s -->\n# The %s %s\n\n%s.\n\n", notice, plugin.Plugin, plugin.Name, plugin.Summary)
	fmt.Fprintf(&page, "%s\n\n```yaml%s```\n\n", strings.Join(plugin.Doc, " "), plugin.Examples)
	page.WriteString(optionTable(own))
	if len(own) < len(plugin.Options()) {
		page.WriteString("\nIt also takes the [connection options](README.md#connection-options).\n")
	}
	return page.String()
}

func optionTable(options []option.Option) string {
	return "| Option | Type | Meaning |\n|---|---|---|\n" + optionRows("", options)
}

// optionRows leaves out the suboptions of rules, which have a page of their own.
func optionRows(parent string, options []option.Option) string {
	var rows strings.Builder
	for _, o := range options {
		fmt.Fprintf(&rows, "| `%s%s` | %s | %s |\n", parent, o.Name, o.Value.Type, meaning(o))
		if !o.Brief && o.Name != "rules" {
			rows.WriteString(optionRows(parent+o.Name+".", o.Value.Options))
		}
	}
	return rows.String()
}

func meaning(o option.Option) string {
	text := o.Doc
	if o.Required {
		text = "**Required.** " + text
	}
	if o.Choices != nil {
		text += " The choices are " + codeList(o.Choices) + "."
	}
	if o.Default != nil {
		text += fmt.Sprintf(" The default is `%v`.", o.Default)
	}
	if o.Name == "rules" {
		text += " See [rules](../rules.md)."
	}
	if o.Aliases != nil {
		text += " You can also write it as " + codeList(o.Aliases) + "."
	}
	return text
}

func codeList(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

package main

import (
	"fmt"
	"strings"

	"keyward/internal/cli"
)

func commandsPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- %s -->\n# The keyward command\n\n", notice)
	page.WriteString("`ansible-playbook keyward.consul.install_command` puts the command on the controller's PATH.\n" +
		"Of its commands, only `apply` changes anything in Consul. " + cli.ExitStatuses + "\n" +
		"On a terminal, a plan is in colour unless `NO_COLOR` is set.\n")
	for _, command := range cli.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s. %s\n\n```sh\n%s\n```\n", command.Name, command.Usage(),
			command.Summary, strings.Join(command.Doc, " "), strings.Join(command.Examples, "\n"))
		options := command.Options()
		if len(options) > 0 {
			page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
		}
		for _, o := range options {
			fmt.Fprintf(&page, "| `%s` | %s |\n", strings.ReplaceAll(cli.FlagUsage(o), "|", `\|`), cli.FlagDoc(o))
		}
	}
	return page.String()
}

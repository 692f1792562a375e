package estate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// This file recognises what people give as an estate, but what belongs to another program.

var terraformBlock = regexp.MustCompile(
	`(?m)^((resource|data)\s+"\w+"\s+"|(provider|module|variable)\s+"|(terraform|locals)\s*\{)`)

func foreign(what, advice string) error {
	return fmt.Errorf("the file holds %s, and not an estate, which is a mapping with lists such as policies and tokens; "+
		"%srun keyward export to write one from the cluster", what, advice)
}

func checkNotTerraform(text []byte) error {
	if terraformBlock.Match(text) {
		return foreign("Terraform code", "")
	}
	return nil
}

// checkNotForeign looks at the first element of a list.
func checkNotForeign(content any) error {
	list, _ := content.([]any)
	if len(list) == 0 {
		return nil
	}
	first, _ := list[0].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(first)) {
		switch {
		case key == "AccessorID", key == "CreateIndex":
			return foreign("an answer of Consul's API", "")
		case key == "hosts", key == "import_playbook", strings.Contains(key, "consul_"), strings.HasPrefix(key, "ansible."):
			return foreign("a playbook", "move the lists of its sync into a file of their own, or ")
		}
	}
	return nil
}

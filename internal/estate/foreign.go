package estate

import (
	"bytes"
	"errors"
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

// These match HCL, JSON and YAML alike.
var (
	someRule = regexp.MustCompile(
		`(?i)\b(policy|acl|operator|keyring|mesh|peering)"?\s*[=:]\s*"?(read|write|deny|list)\b`)
	intentionsEntry = regexp.MustCompile(`(?i)\bkind"?\s*[=:]\s*"?service-?intentions\b`)
	oneIntention    = regexp.MustCompile(`(?m)(^|[{,-])\s*"?(source|SourceName)"?\s*:`)
	ofAService      = regexp.MustCompile(`(?m)(^|[{,])\s*("?services?"?\s*[=:]?\s*[{\[]|"Port"\s*:)`)
	nameField       = regexp.MustCompile(`(?im)(^|[{,])\s*"?name"?\s*[=:]\s*"`)
)

// checkNotForeignText leaves a file that does not parse its own error, since that may be a damaged estate.
func checkNotForeignText(text []byte, parses bool) error {
	switch {
	case terraformBlock.Match(text):
		return foreign("Terraform code", "")
	case !parses, someRule.Match(text): // the comments and names of rules may hold anything
	case intentionsEntry.Match(text):
		return foreign("a config entry of intentions", "list them under the key intentions, or ")
	case oneIntention.Match(text) && bytes.Contains(bytes.ToLower(text), []byte("destination")):
		return foreign("an intention", "list it under the key intentions, or ")
	case ofAService.Match(text) && nameField.Match(text):
		return errors.New("the file holds the definition of a service, which is for an agent, " +
			"and neither rules nor an estate; keyward why --data says what its registration needs")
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

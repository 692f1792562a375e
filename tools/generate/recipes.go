package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/rules"
	"keyward/internal/estate/recipe"
)

func recipesPage() string {
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- %s -->\n# Built-in recipes\n\n", notice)
	page.WriteString("[The guide to recipes](../recipes.md) shows how to use these. Unless it says otherwise,\n" +
		"a recipe makes a policy and a token that are called `name`, and writes the token's secret to `secret_file`\n" +
		"if that is not empty.\n\n" +
		"The real program has done its job with each recipe, under default deny, on Consul 1.8.7 and 1.16.4. None of its\n" +
		"calls was refused or filtered, and some call was whenever one of the rules was taken away. The test stops at\n" +
		"that call, so it does not show whether the program could do without it. A recipe's rules\n" +
		"change in a later release only if its program needs that, and the changelog then says so.\n")
	for _, r := range recipe.BuiltIn() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Parameter | Default |\n|---|---|\n", r.Name, r.Description)
		for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
			byDefault := "It is required."
			if value := r.Parameters[name]; value != nil {
				byDefault = fmt.Sprintf("`%q`", *value)
			}
			fmt.Fprintf(&page, "| `%s` | %s |\n", name, byDefault)
		}
		page.WriteString("\n```yaml\n" + rulesOf(r) + "```\n")
	}
	return page.String()
}

func rulesOf(r recipe.Recipe) (lines string) {
	body, _ := json.Marshal(r.Body) // it came from YAML
	for _, rule := range gjson.GetBytes(body, "policies.0.rules").Array() {
		entry := rules.Entry{}
		for word, value := range rule.Map() {
			entry[word] = value.Str
		}
		lines += "- " + entry.YAML() + "\n"
	}
	return lines
}

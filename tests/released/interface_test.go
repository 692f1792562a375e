package released_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/modules"
	h "keyward/tests/harness"
)

// The options are read from ansible-doc, so this test knows nothing of how they are declared.
func TestOptionsAliasesAndResults(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		a := h.NewAnsible(t)
		args := []string{"--json"}
		for name := range gjson.Parse(h.Output(t, a.Command("ansible-doc", "--json", "--list", "keyward.consul"))).Map() {
			if name != "keyward.consul.run" { // it is no part of the interface
				args = append(args, name)
			}
		}
		var facts []string
		for name, page := range gjson.Parse(h.Output(t, a.Command("ansible-doc", args...))).Map() {
			module := strings.TrimPrefix(name, "keyward.consul.")
			facts = append(facts, r.optionFacts(module+" option ", page.Get("doc.options"))...)
			for result, doc := range page.Get("return").Map() {
				facts = append(facts, fmt.Sprintf("%s result %s has the type %s", module, result, doc.Get("type")))
			}
		}
		for _, plugin := range modules.Plugins() {
			name := "keyward.consul." + plugin.Name
			page := gjson.Parse(h.Output(t, a.Command("ansible-doc", "--json", "--type", string(plugin.Plugin), name))).Map()[name]
			facts = append(facts, r.optionFacts(plugin.Command()+" option ", page.Get("doc.options"))...)
		}
		runtime := h.YAML(t, h.ReadFile(t, h.Installed(t, "meta", "runtime.yml")))
		for group, members := range gjson.Get(h.JSON(runtime), "action_groups").Map() {
			for _, module := range members.Array() {
				facts = append(facts, fmt.Sprintf("%s is in the action group %s", module, group))
			}
		}
		playbooks, err := filepath.Glob(h.Installed(t, "playbooks", "*.yml"))
		h.Must(t, err)
		for _, playbook := range playbooks {
			facts = append(facts, "there is a playbook "+filepath.Base(playbook))
		}
		r.keeps(t, "options.txt", facts)
	})
}

func (r release) optionFacts(parent string, options gjson.Result) (facts []string) {
	for name, option := range options.Map() {
		add := func(format string, values ...any) {
			facts = append(facts, parent+name+" "+fmt.Sprintf(format, values...))
		}
		add("takes %s", option.Get("type"))
		isBeingFrozen := *freeze && filepath.Base(r.folder) == modules.Version
		if option.Get("type").Str == "raw" && !isBeingFrozen { // it takes whatever it took under a narrower type
			for _, narrower := range []string{"str", "path", "list", "dict"} {
				add("takes %s", narrower)
			}
		}
		if !option.Get("required").Bool() {
			add("is optional")
		}
		if option.Get("default").Exists() {
			add("defaults to %s", option.Get("default"))
		}
		for _, alias := range option.Get("aliases").Array() {
			add("has the alias %s", alias)
		}
		for _, choice := range option.Get("choices").Array() {
			add("has the choice %s", choice)
		}
		facts = append(facts, r.optionFacts(parent+name+".", option.Get("suboptions"))...)
	}
	return facts
}

func TestCommandsAndFlags(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		folder := t.TempDir()
		for name, content := range r.Files {
			h.WriteFile(t, filepath.Join(folder, name), content)
		}
		var facts []string
		for _, line := range r.Commands {
			cmd := h.Command(t, append([]string{h.Binary(t)}, strings.Fields(line)...)...)
			cmd.Dir = folder
			output, _ := cmd.Output() // the exit status is one of the facts
			subject := "keyward " + line + ":"
			facts = append(facts, fmt.Sprintf("%s exits with %d", subject, cmd.ProcessState.ExitCode()))
			if gjson.ValidBytes(output) {
				facts = append(facts, fields(subject+" output", gjson.ParseBytes(output))...)
			} else if strings.HasPrefix(line, "render ") {
				facts = append(facts, fmt.Sprintf("%s prints %q", subject, output))
			}
		}
		r.keeps(t, "commands.txt", facts)
	})
}

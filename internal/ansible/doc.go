package ansible

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var codeSpan = regexp.MustCompile("`([^`]+)`")

// markup turns the Markdown of our doc texts into Ansible's.
func markup(text string) string { return codeSpan.ReplaceAllString(text, "C($1)") }

func (t Type) name() string { return string(cmp.Or(t, "str")) }

// SecretsNote says what Ansible itself shows of a task's secrets.
const SecretsNote = "From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. " +
	"On older releases, set `no_log: true` to keep them out of `-v` and of callbacks such as junit. " +
	"A secret that the task makes is always visible in its result."

// Documentation gives the YAML of a module's DOCUMENTATION and RETURN, for ansible-doc.
func (m *Module) Documentation(author string) (documentation, returns string, err error) {
	description := make([]string, len(m.Doc))
	for i, paragraph := range m.Doc {
		description[i] = markup(paragraph)
	}
	attribute := func(text string) map[string]string { return map[string]string{"description": text, "support": "full"} }
	documentation, err = toYAML(map[string]any{
		"module": m.Name, "short_description": m.Summary, "description": description, "author": author, "options": optionDocs(m.Options),
		"notes": []string{markup(SecretsNote)},
		"attributes": map[string]any{
			"check_mode": attribute("Predicts the real run, and writes nothing."), "diff_mode": attribute("Shows what changes, without secrets."),
		},
	})
	if err != nil {
		return "", "", err
	}
	results := map[string]any{}
	for _, r := range m.Returns {
		results[r.Name] = map[string]string{"description": markup(r.Doc), "type": r.Type.name(), "returned": r.When}
	}
	returns, err = toYAML(results)
	return documentation, returns, err
}

func optionDocs(options []Option) map[string]any {
	docs := map[string]any{}
	for _, o := range options {
		doc := map[string]any{"description": markup(o.Doc), "type": o.Type.name()}
		add := func(applies bool, key string, value any) {
			if applies {
				doc[key] = value
			}
		}
		add(o.Required, "required", true)
		add(o.Default != nil, "default", o.Default)
		add(o.Choices != nil, "choices", o.Choices)
		add(o.Aliases != nil, "aliases", o.Aliases)
		add(o.Type == List, "elements", o.Elements.name())
		add(o.Options != nil && !o.Brief, "suboptions", optionDocs(o.Options))
		docs[o.Name] = doc
	}
	return docs
}

func toYAML(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return text.String(), encoder.Close()
}

// OptionTable gives options as a Markdown table. The fields of a Raw option have a page of their own.
func OptionTable(options []Option) string {
	return "| Option | Type | Meaning |\n|---|---|---|\n" + optionRows("", options)
}

func optionRows(parent string, options []Option) string {
	var rows strings.Builder
	for _, o := range options {
		doc := o.Doc
		if o.Required {
			doc = "**Required.** " + doc
		}
		if o.Choices != nil {
			doc += " One of `" + strings.Join(o.Choices, "`, `") + "`."
		}
		if o.Default != nil {
			doc += fmt.Sprintf(" Default `%v`.", o.Default)
		}
		if o.Type == Raw {
			doc += " See [" + o.Name + "](../" + o.Name + ".md)."
		}
		if o.Aliases != nil {
			doc += " Alias `" + strings.Join(o.Aliases, "`, `") + "`."
		}
		fmt.Fprintf(&rows, "| `%s%s` | %s | %s |\n", parent, o.Name, o.Type.name(), doc)
		if !o.Brief && o.Type != Raw {
			rows.WriteString(optionRows(parent+o.Name+".", o.Options))
		}
	}
	return rows.String()
}

// ReturnTable gives a module's results as a Markdown table.
func (m *Module) ReturnTable() string {
	var table strings.Builder
	table.WriteString("| Result | Type | When | Meaning |\n|---|---|---|---|\n")
	for _, r := range m.Returns {
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", r.Name, r.Type.name(), r.When, r.Doc)
	}
	return table.String()
}

package ansible

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"keyward/internal/option"
)

var codeSpan = regexp.MustCompile("`([^`]+)`")

// markup turns the Markdown of our doc texts into Ansible's own markup.
func markup(text string) string { return codeSpan.ReplaceAllString(text, "C($1)") }

// secretsNote says what Ansible itself shows of a task's secrets.
const secretsNote = "From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. " +
	"On older releases, set `no_log: true` to keep them out of `-v` and of callbacks such as junit. " +
	"A secret that the task makes is always visible in its result."

// Documentation returns the YAML of a module's DOCUMENTATION, for ansible-doc.
func (m *Module) Documentation(author string) (string, error) {
	documentation := m.commonDocumentation(author)
	documentation["module"] = m.Name
	documentation["notes"] = []string{markup(secretsNote)}
	documentation["attributes"] = map[string]any{
		"check_mode": supported("Check mode predicts the real run, and writes nothing."),
		"diff_mode":  supported("The diff shows what changes, without secrets."),
	}
	return toYAML(documentation)
}

func (m *Module) commonDocumentation(author string) map[string]any {
	description := make([]string, len(m.Doc))
	for i, paragraph := range m.Doc {
		description[i] = markup(paragraph)
	}
	return map[string]any{
		"short_description": m.Summary,
		"description":       description,
		"author":            author,
		"options":           optionDocs(m.Options()),
	}
}

func supported(description string) map[string]string {
	return map[string]string{"description": description, "support": "full"}
}

// ReturnDocumentation returns the YAML of a module's RETURN, for ansible-doc.
func (m *Module) ReturnDocumentation() (string, error) {
	results := map[string]any{}
	for _, r := range m.Returns {
		results[r.Name] = map[string]any{"description": markup(r.Doc), "type": r.Type, "returned": r.When}
	}
	return toYAML(results)
}

func optionDocs(options []option.Option) map[string]any {
	docs := map[string]any{}
	for _, o := range options {
		doc := map[string]any{"description": markup(o.Doc), "type": o.Value.Type}
		if o.Required {
			doc["required"] = true
		}
		if o.Default != nil {
			doc["default"] = o.Default
		}
		if o.Choices != nil {
			doc["choices"] = o.Choices
		}
		if o.Aliases != nil {
			doc["aliases"] = o.Aliases
		}
		if o.Value.Elements != "" {
			doc["elements"] = o.Value.Elements
		}
		if o.Value.Options != nil && !o.Brief {
			doc["suboptions"] = optionDocs(o.Value.Options)
		}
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

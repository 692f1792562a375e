package ansible

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"keyward/internal/option"
)

// Collection is what the documentation of each module says of the whole.
type Collection struct {
	// Name is the full one, such as keyward.consul.
	Name, Author string
	// Added returns the version that brought a part, such as "consul_acl", "consul_acl option rules.key"
	// or "consul_acl result token". It returns "" for what the first release had.
	Added func(part string) string
}

const (
	secretsNote = "From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. " +
		"On older releases, set `no_log: true` to keep them out of `-v` and of callbacks such as junit. " +
		"A secret that the task makes is always visible in its result."
	asyncNote = "The host needs no Python, except with `async`. " +
		"Ansible keeps the result of such a job on the host's disk, so have a secret written to `secret_file`."
)

// Documentation returns the YAML of a module's DOCUMENTATION, for ansible-doc.
func (m *Module) Documentation(c Collection) (string, error) {
	var groups []string
	for _, group := range m.Groups {
		groups = append(groups, c.Name+"."+group)
	}
	groupsNote := "`module_defaults` can give it the connection options through `group/" +
		strings.Join(groups, "` or `group/") + "`."
	actionGroup := supported("The module takes defaults from its action groups.")
	actionGroup["membership"] = groups

	documentation := m.commonDocumentation(c)
	documentation["module"] = m.Name
	words := m.vocabulary()
	documentation["notes"] = []string{words.markup(secretsNote), words.markup(asyncNote), words.markup(groupsNote)}
	documentation["attributes"] = map[string]any{
		"check_mode":   supported("Check mode predicts the real run, and writes nothing."),
		"diff_mode":    supported("The diff shows what changes, without secrets."),
		"async":        supported("The task can run in the background."),
		"action_group": actionGroup,
	}
	return toYAML(documentation)
}

func (m *Module) commonDocumentation(c Collection) map[string]any {
	words := m.vocabulary()
	description := make([]string, len(m.Doc))
	for i, paragraph := range m.Doc {
		description[i] = words.markup(paragraph)
	}
	var seeAlso []map[string]string
	for _, name := range m.SeeAlso {
		seeAlso = append(seeAlso, map[string]string{"module": c.Name + "." + name})
	}
	added := c.Added(m.Command())
	documentation := map[string]any{
		"short_description": m.Summary,
		"description":       description,
		"author":            c.Author,
		"seealso":           seeAlso,
		"options":           c.optionDocs(words, m.Command()+" option ", added, m.Options()),
	}
	noteAdded(documentation, added, "")
	return documentation
}

// noteAdded leaves the version out where it is that of the enclosing part.
func noteAdded(doc map[string]any, added, withParent string) {
	if added != withParent {
		doc["version_added"] = added
	}
}

func supported(description string) map[string]any {
	return map[string]any{"description": description, "support": "full"}
}

// ReturnDocumentation returns the YAML of a module's RETURN, for ansible-doc.
func (m *Module) ReturnDocumentation(c Collection) (string, error) {
	results := map[string]any{}
	for _, r := range m.Returns {
		doc, err := r.documentation(m.vocabulary())
		if err != nil {
			return "", err
		}
		doc["returned"] = r.When
		noteAdded(doc, c.Added(m.Command()+" result "+r.Name), c.Added(m.Command()))
		results[r.Name] = doc
	}
	return toYAML(results)
}

func (r Return) documentation(words vocabulary) (map[string]any, error) {
	for _, field := range r.Fields {
		words = words.with(field.Name, "RV("+r.Name+"."+field.Name)
	}
	doc := map[string]any{"description": words.markup(r.Doc), "type": r.Type}
	if r.Sample != "" {
		var sample any
		if err := yaml.Unmarshal([]byte(r.Sample), &sample); err != nil {
			return nil, err
		}
		doc["sample"] = sample
	}
	if r.Fields == nil {
		return doc, nil
	}
	fields := map[string]any{}
	for _, field := range r.Fields {
		fields[field.Name] = map[string]any{"description": words.markup(field.Doc), "type": field.Type}
	}
	doc["contains"] = fields
	if r.Type == option.ListName {
		doc["elements"] = option.DictName
	}
	return doc, nil
}

func (c Collection) optionDocs(words vocabulary, parent, parentAdded string, options []option.Option) map[string]any {
	_, path, _ := strings.Cut(parent, " option ")
	words = words.withOptions(path, options)
	docs := map[string]any{}
	for _, o := range options {
		doc := map[string]any{"description": words.markup(o.Doc, o.Choices...), "type": o.Value.Type}
		added := c.Added(parent + o.Name)
		noteAdded(doc, added, parentAdded)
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
			doc["suboptions"] = c.optionDocs(words, parent+o.Name+".", added, o.Value.Options)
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

package ansible

// PluginType is the type of a plugin that is no module. Such a plugin runs on the controller, and has one value.
type PluginType string

// The plugin types.
const (
	Lookup PluginType = "lookup"
	Filter PluginType = "filter"
	Test   PluginType = "test"
)

// ValueField is the one result of a plugin.
const ValueField = "_value"

// Value is the result of a plugin.
func Value(value any) Result { return Result{Fields: map[string]any{ValueField: value}} }

// Command is the word with which the binary is told to run the module or plugin, such as "filter:to_hcl".
func (m *Module) Command() string {
	if m.Plugin == "" {
		return m.Name
	}
	return string(m.Plugin) + ":" + m.Name
}

// PluginDocumentation returns the YAML file that ansible-doc finds beside a plugin.
func (m *Module) PluginDocumentation(c Collection) (string, error) {
	documentation := m.commonDocumentation(c)
	documentation["name"] = m.Name
	if m.Positional != "" {
		documentation["positional"] = m.Positional
	}
	value, err := m.Returns[0].documentation(m.vocabulary())
	if err != nil {
		return "", err
	}
	return toYAML(map[string]any{
		"DOCUMENTATION": documentation,
		"EXAMPLES":      m.Examples[len("\n"):],
		"RETURN":        map[string]any{ValueField: value},
	})
}

// Package ansible is Ansible's protocol for a binary module: its arguments, its result and
// its documentation. It knows nothing of Consul.
package ansible

import (
	"context"

	"keyward/internal/option"
)

// Module is one Ansible module, or one plugin that speaks the same protocol.
type Module struct {
	// Plugin is empty for a module.
	Plugin PluginType
	// Positional is the option that a plugin also takes without its name.
	Positional string

	Name     string
	Summary  string
	Doc      []string
	Returns  []Return
	Examples string
	// SeeAlso names related modules.
	SeeAlso []string
	// Groups are the action groups that the module belongs to.
	Groups []string
	// NewArgs returns empty arguments, which a task's options are then decoded into.
	NewArgs func() Args
}

// Args are the typed arguments of one module.
type Args interface {
	// Options declares the module's options, and binds each to a field of the arguments.
	Options() []option.Option
	// Run is called even if some options were invalid, so that it can report further problems
	// with them. It may return a result together with an error, to say what had changed by then.
	Run(ctx context.Context, task *Task) (Result, error)
}

// Options returns the module's options, for its documentation.
func (m *Module) Options() []option.Option { return m.NewArgs().Options() }

// Return documents one field of a result.
type Return struct {
	Name string
	Type option.TypeName
	When string
	Doc  string
	// Sample is a value in YAML.
	Sample string
	// Fields are those of a mapping, or of each mapping in a list.
	Fields []Field
	// Secrets are the paths at which the field holds a secret, such as "token.SecretID". A path
	// passes through lists without an index. Anywhere else in a result, a secret is masked.
	Secrets []string
}

// Field documents one field inside a result.
type Field struct {
	Name string
	Type option.TypeName
	Doc  string
}

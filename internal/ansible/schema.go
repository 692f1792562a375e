// Package ansible is Ansible's side of a binary module: the option schema, the
// decoding of arguments, results, secret masking and documentation. It knows no Consul.
package ansible

import "context"

// Type is an option's type, named as in Ansible's documentation.
type Type string

// The option types. The zero Type is Str.
const (
	Str  Type = ""
	File Type = "path"
	Int  Type = "int"
	Bool Type = "bool"
	List Type = "list"
	Dict Type = "dict"
	Raw  Type = "raw"
)

// Option declares one option. Validation and documentation both come from it.
type Option struct {
	Name    string
	Aliases []string
	Type    Type
	// Elements is the type of a List's elements.
	Elements Type
	// Options are the fields of a Dict, or of a List's Dict elements. On a Raw
	// option they are only documented; its module decodes it.
	Options []Option
	// Shorthand is the field that a plain string stands for, where a Dict is expected.
	Shorthand string
	Required  bool
	Default   any
	Choices   []string
	// Min and Max bound an Int. A zero Max is no bound.
	Min, Max int
	// Secret values are masked in all messages.
	Secret bool
	// SecretKeys are the keys of a Dict without Options whose values are secret.
	SecretKeys []string
	// IfEmpty, when set, refuses the empty string and is the reason why.
	IfEmpty string
	// Literal marks a name in which every character counts, so a number gets a warning.
	Literal bool
	// Shared marks an option that every module has, which the reference lists once.
	Shared bool
	// Brief leaves the fields out of the documentation, where another page has them.
	Brief bool
	Doc   string
}

// Return documents one field of a result.
type Return struct {
	Name string
	Type Type
	When string
	Doc  string
}

// Module is one Ansible module.
type Module struct {
	Name     string
	Summary  string
	Doc      []string
	Options  []Option
	Returns  []Return
	Examples string
	// Groups are the action groups that it belongs to.
	Groups []string
	// Run may return a result together with an error, to say what had changed by then.
	Run func(context.Context, *Task) (Result, error)
}

// SecretPaths lists where options can hold a secret, as in "tokens.secret_id".
func SecretPaths(options []Option) (paths []string) {
	for _, option := range options {
		for _, name := range append([]string{option.Name}, option.Aliases...) {
			if option.Secret {
				paths = append(paths, name)
			}
			for _, inner := range append(SecretPaths(option.Options), option.SecretKeys...) {
				paths = append(paths, name+"."+inner)
			}
		}
	}
	return paths
}

// Package option declares options, and decodes plain values into typed Go variables as Ansible
// would. Modules and estate files share it. It knows neither Consul nor the module protocol.
//
// An option is bound to its variable where it is declared, so no code looks one up by name:
//
//	{Name: "prune", Value: option.Into(&args.Prune, option.Bool), Default: false, Doc: "..."}
package option

import "slices"

// Option declares one option. Both validation and documentation come from it.
type Option struct {
	Name    string
	Aliases []string
	// Value says which type the option has, and where its value goes.
	Value    Value
	Required bool
	Default  any
	// Choices limits a text, or each text in a list.
	Choices []string
	// Min and Max limit a number. A zero Max means that there is no upper limit.
	Min, Max int
	// Shorthand is the suboption that a plain text stands for where a mapping is expected.
	Shorthand string
	// IfEmpty, when it is set, refuses an empty text and is the advice that the message gives.
	IfEmpty string
	// IfNull does the same for a null, which otherwise counts as omitted.
	IfNull string
	// Literal marks a name in which every character counts, so a number in its place draws a warning.
	Literal bool
	// Secret marks a value that is masked in all messages.
	Secret bool
	// SecretKeys are the keys of a free mapping whose values are secret.
	SecretKeys []string
	// Shared marks an option that every module has. The reference lists those only once.
	Shared bool
	// Brief leaves the suboptions out of the documentation, because another page has them.
	Brief bool
	Doc   string
}

// TypeName is the name that Ansible's documentation has for a type.
type TypeName string

// The type names.
const (
	StrName  TypeName = "str"
	PathName TypeName = "path"
	IntName  TypeName = "int"
	BoolName TypeName = "bool"
	ListName TypeName = "list"
	DictName TypeName = "dict"
	RawName  TypeName = "raw"
)

// Shape is what the documentation says about a type.
type Shape struct {
	Type TypeName
	// Elements is the type of a list's elements.
	Elements TypeName
	// Options are the suboptions of a mapping, or of each mapping in a list.
	Options []Option
}

// Type reads values of the Go type V.
type Type[V any] struct {
	Shape
	// Parse reports what is wrong with the input, and then returns false.
	Parse func(in Input) (V, bool)
}

// Value is a type together with the destination of what it reads.
type Value struct {
	Shape
	read func(in Input) bool
}

// Into stores an option's value in a variable. An omitted or invalid option leaves the variable alone.
func Into[V any](variable *V, t Type[V]) Value {
	return Call(func(value V) { *variable = value }, t)
}

// Call passes an option's value to a function. An omitted or invalid option does not call it.
func Call[V any](store func(V), t Type[V]) Value {
	read := func(in Input) bool {
		value, ok := t.Parse(in)
		if ok {
			store(value)
		}
		return ok
	}
	return Value{Shape: t.Shape, read: read}
}

// SecretPaths lists the places where options can hold a secret, such as "tokens.secret_id".
func SecretPaths(options []Option) []string {
	var paths []string
	for _, option := range options {
		inner := append(SecretPaths(option.Value.Options), option.SecretKeys...)
		for _, name := range option.names() {
			if option.Secret {
				paths = append(paths, name)
			}
			for _, path := range inner {
				paths = append(paths, name+"."+path)
			}
		}
	}
	return paths
}

// Pick returns those of some options that have one of the names.
func Pick(options []Option, names ...string) []Option {
	return slices.DeleteFunc(options, func(o Option) bool { return !slices.Contains(names, o.Name) })
}

func (o *Option) names() []string { return append([]string{o.Name}, o.Aliases...) }

package modules

import (
	"context"
	"slices"
	"time"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
)

// kind is one kind of object as tasks write it. Its module and the estate share it.
type kind struct {
	acl.Kind
	options []ansible.Option
	spec    func(reader, ansible.Values) plan.Spec
}

// reader turns decoded options into specs, and reports what is wrong with them.
type reader struct {
	*ansible.Report
	// whole is true in an estate, where an omitted list is an empty one.
	whole bool
	// lenient is unknown_rules: warn.
	lenient bool
	// check is true in check mode, and offline where the task's host is not at hand.
	check, offline bool
}

func readerFor(task *ansible.Task) reader {
	return reader{Report: &task.Report, lenient: task.Args.String("unknown_rules") == "warn", check: task.Check}
}

// module completes the module of a kind, of which m holds the words and any further options.
func (k kind) module(m ansible.Module) *ansible.Module {
	m.Options = slices.Concat(k.options, m.Options, []ansible.Option{lockoutOption}, connectionOptions("token"))
	m.Doc = append(m.Doc, "An omitted option keeps its live value, and an empty list clears it.")
	m.Groups = inBothGroups
	m.Returns = []ansible.Return{
		{Name: k.Key(), Type: ansible.Dict, When: "success", Doc: "The " + k.String() + " as Consul shows it, or in check mode would. Null if it is absent."},
		operationReturn, accessReturn,
	}
	m.Run = func(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
		return convergeOne(ctx, task, k.spec(readerFor(task), task.Args), func(subject plan.Subject, result fields) {
			result[k.Key()] = objectJSON(subject.After, !task.Args.Has("secret_file"))
		})
	}
	return &m
}

var (
	stateOption       = ansible.Option{Name: "state", Choices: []string{"present", "absent"}, Default: "present", Doc: "Whether it should exist."}
	descriptionOption = ansible.Option{Name: "description", Doc: "Free text."}
)

func nameOption(doc string) ansible.Option {
	return ansible.Option{Name: "name", Required: true, IfEmpty: "give a name", Doc: doc}
}

func (r reader) header(v ansible.Values) plan.Header {
	r.checkDescription(v, "description")
	return plan.Header{At: v.At, Name: v.String("name"), Description: ansible.Optional[string](v, "description"), Absent: v.String("state") == "absent"}
}

// checkDescription keeps a task from forging, or by accident copying, a marker.
func (r reader) checkDescription(v ansible.Values, option string) {
	if text, _ := acl.SplitMarker(v.String(option)); text != v.String(option) {
		r.Addf(v.At.To(option), `ends in a "[keyward ...]" marker, which Keyward keeps itself; leave that part out`)
	}
}

func (r reader) name(v ansible.Values, option string, naming acl.Naming) string {
	name := v.String(option)
	if v.Has(option) && !naming.Takes(name) {
		r.Addf(v.At.To(option), "%q is not a name that Consul takes; use %s", name, naming)
	}
	return name
}

// duration returns nil for an omitted option.
func (r reader) duration(v ansible.Values, option string) *time.Duration {
	if !v.Has(option) {
		return nil
	}
	d, err := time.ParseDuration(v.String(option))
	if err != nil || d < 0 {
		r.Addf(v.At.To(option), "%q is not a duration; write it with a unit of s, m or h, such as 90m", v.String(option))
	}
	return &d
}

// listed makes an omitted list an empty one, in an estate.
func listed[T any](r reader, list []T) []T {
	if list == nil && r.whole {
		return []T{}
	}
	return list
}

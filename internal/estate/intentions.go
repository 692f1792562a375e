package estate

import (
	"keyward/internal/estate/schema"
	"keyward/internal/mesh"
	"keyward/internal/option"
	"keyward/internal/plan"
)

// IntentionOptions bind the arguments that declare an intention, in its own module and in an estate's list.
func IntentionOptions(spec *plan.IntentionSpec) []option.Option {
	return append(mesh.Options(&spec.Intention, &spec.HasDescription), schema.StateOption(&spec.Absent))
}

func (l *Lists) intentionsOption() option.Option {
	store := func(list []option.Parsed[plan.IntentionSpec]) {
		l.hasIntentions = true
		for _, parsed := range list {
			parsed.Value.Origin = parsed.Origin
			l.intentions = append(l.intentions, parsed.Value)
		}
	}
	return option.Option{
		Name: mesh.ListKey, Value: option.Call(store, option.ListOf(option.Struct(IntentionOptions))),
		IfNull: "write intentions: [] if there are none",
		Doc: "Which service may connect to which. Each element takes the options of `consul_intention`. " +
			"Outside a project, intentions are read and pruned only if this list, or an assertion about them, is given.",
	}
}

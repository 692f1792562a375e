package report

import (
	"maps"
	"slices"

	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/output"
	"keyward/internal/query"
)

// Login is the answer about a login, as a command prints it.
func Login(e query.ExplainedLogin) output.Result {
	lines := func() []output.Line { return loginLines(e) }
	return output.Result{
		Lines:   lines,
		Fields:  func() Fields { return loginFields(e) },
		Comment: asComment("A login is explained.", lines),
	}
}

func outcomeOfLogin(e query.ExplainedLogin) explain.Outcome {
	if e.Token == nil {
		return explain.CallDenied
	}
	return explain.CallAllowed
}

func loginFields(e query.ExplainedLogin) Fields {
	bindings := make([]Fields, len(e.Rules))
	for i, binding := range e.Rules {
		bindings[i] = Fields{
			"name": binding.Rule.Label(), "selector": binding.Rule.Selector, "matches": binding.Matches,
			"bind_type": binding.Rule.BindType, "bind_name": binding.Name, "missing": binding.IsMissing,
		}
	}
	fields := Fields{
		"outcome": outcomeOfLogin(e), "reason": e.Refusal, "attributes": e.Attributes, "binding_rules": bindings,
	}
	if e.Token != nil {
		fields["token"] = acl.Export(e.Token)
		fields["effective"], fields["unknown"] = listRules(e.Access)
	}
	return fields
}

func loginLines(e query.ExplainedLogin) []output.Line {
	outcome := outcomeOfLogin(e)
	heading := output.Linef("%s: a login to %q", outcomeWords[outcome], e.AuthMethod)
	lines := []output.Line{heading.In(outcomeStyles[outcome])}
	add := func(format string, args ...any) { lines = append(lines, output.Linef("  "+format, args...)) }
	for _, name := range slices.Sorted(maps.Keys(e.Attributes)) {
		add("Its %s is %q.", name, e.Attributes[name])
	}
	for _, binding := range e.Rules {
		switch rule := binding.Rule; {
		case !binding.Matches:
			add("The %s does not match: %s", acl.Title(rule), rule.Selector)
		case binding.IsMissing:
			add("The %s matches, but there is no %s %q.", acl.Title(rule), rule.BindType, binding.Name)
		default:
			add("The %s matches, and binds the %s %q.", acl.Title(rule), rule.BindType, binding.Name)
		}
	}
	if e.Token == nil {
		add("It is refused, because %s.", e.Refusal)
		return lines
	}
	add("This assumes that the JWT's signature is good, which Keyward does not check.")
	return append(lines, ruleLines(e.Access)...)
}

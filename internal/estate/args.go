// Package estate reads what a task or an estate file declares into a request for the planner.
package estate

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/estate/recipe"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
)

// Args are the typed arguments that declare one object. A kind's own module and an estate's list share them.
// The options that are fields of the object come from its table in package acl.
type Args interface {
	Kind() acl.Kind
	Options(inEstate bool) []option.Option
	Spec(r Reader, source option.Origin) plan.Spec
}

// Reader turns decoded arguments into specs.
type Reader struct {
	Report *diag.Report
	// AllowUnknownRules is the option unknown_rules: warn.
	AllowUnknownRules bool
	// MayBeEmpty lets an empty file or folder stand for an empty estate.
	MayBeEmpty bool
	// estate is nil for a task about one object. In an estate, an omitted list means an empty one.
	estate *Builder
	// values is nil outside a recipe.
	values *recipe.Values
	// builtInUse is nil outside a built-in recipe.
	builtInUse *plan.BuiltInUse
}

func (r Reader) header(kind acl.Kind, decoded plan.Header, source option.Origin) plan.Header {
	decoded.Origin = source
	decoded.BuiltInUse = r.builtInUse
	if r.estate != nil {
		decoded.Given = decoded.Given.WithLists(kind)
	}
	return decoded
}

// Rules reads the raw value of an option "rules". An omitted one has no rules.
func (r Reader) Rules(at diag.Path, raw any, bareIsPrefix bool) rules.Document {
	if raw == nil {
		return rules.Document{}
	}
	options := rules.Options{BareIsPrefix: bareIsPrefix, AllowUnknown: r.AllowUnknownRules}
	if r.values != nil {
		options.Fill = r.values.FillRule
	}
	return rules.Decode(r.Report, at, raw, options)
}

// PolicyArgs declare a policy.
type PolicyArgs struct {
	spec      plan.PolicySpec
	rules     any
	rulesFile string
	verbatim  bool
}

// Kind is acl.PolicyKind.
func (*PolicyArgs) Kind() acl.Kind { return acl.PolicyKind }

// Options binds the arguments.
func (a *PolicyArgs) Options(inEstate bool) []option.Option {
	options := append(acl.Options(&a.spec.Policy, &a.spec.Given),
		rules.Option(&a.rules, "The policy's rules, in which a bare name is exact."),
		option.Option{
			Name: "verbatim", Value: option.Into(&a.verbatim, option.Bool), Default: false,
			Doc: "Whether to store the text in `rules` byte for byte, without checking it. " +
				"An export sets this for stored text that Keyward would otherwise refuse or correct.",
		},
		schema.StateOption(&a.spec.Absent),
	)
	if !inEstate {
		return options
	}
	return append(options, renamedFromOption(&a.spec.Header), option.Option{
		Name: "rules_file", Value: option.Into(&a.rulesFile, option.Text), IfEmpty: "name a file, or leave it out",
		Doc: "A file that has the rules, in place of `rules`. Its path starts from the estate file that names it, " +
			"and it may not leave the estate's folder.",
	})
}

func renamedFromOption(h *plan.Header) option.Option {
	return option.Option{
		Name: "renamed_from", Value: option.Into(&h.RenamedFrom, option.Text), IfEmpty: "give the earlier name",
		Doc: "An earlier name. An object that still has it is renamed in place, and keeps its ID, its secret and its links.",
	}
}

// Spec reads the rules, which depend on other options.
func (a *PolicyArgs) Spec(r Reader, source option.Origin) plan.Spec {
	spec := a.spec
	spec.Header = r.header(a.Kind(), spec.Header, source)
	spec.AllowIgnoredRules = r.AllowUnknownRules || a.verbatim
	if a.rules == nil && !a.verbatim && r.estate == nil {
		return spec
	}
	at, raw := source.At.To("rules"), a.rules
	switch {
	case a.rulesFile != "" && a.rules != nil:
		r.Report.Problems.Errorf(source.At.To("rules_file"), "takes the place of rules; keep one")
	case a.rulesFile != "":
		at, raw, spec.RulesFile = r.estate.readRules(source.At, a.rulesFile)
	}
	var doc rules.Document
	switch text, isText := raw.(string); {
	case !a.verbatim:
		doc = r.Rules(at, raw, false)
	case r.values != nil && recipe.IsIn(text):
		r.Report.Problems.Errorf(source.At.To("verbatim"), "would leave the parameters in the rules as they are; remove it")
	case isText && len(text) <= rules.MaxBytes:
		doc = rules.Verbatim(text)
	default:
		r.Report.Problems.Errorf(source.At.To("verbatim"), "needs rules as text, of at most %d MiB", rules.MaxBytes>>20)
	}
	spec.Policy.Rules = acl.NewRules(doc.Text, doc.Set)
	spec.OmitsRules = OmitsRules(raw, doc.Set)
	spec.Given = append(slices.Clip(spec.Given), acl.RulesField)
	return spec
}

// RoleArgs declare a role.
type RoleArgs struct{ spec plan.RoleSpec }

// Kind is acl.RoleKind.
func (*RoleArgs) Kind() acl.Kind { return acl.RoleKind }

// Options binds the arguments.
func (a *RoleArgs) Options(inEstate bool) []option.Option {
	options := append(acl.Options(&a.spec.Role, &a.spec.Given),
		schema.LinksOption(&a.spec.Links),
		schema.StateOption(&a.spec.Absent),
	)
	if inEstate {
		options = append(options, renamedFromOption(&a.spec.Header))
	}
	return options
}

// Spec returns the declared role.
func (a *RoleArgs) Spec(r Reader, source option.Origin) plan.Spec {
	spec := a.spec
	spec.Header = r.header(a.Kind(), spec.Header, source)
	return spec
}

// TokenArgs declare a token.
type TokenArgs struct{ spec plan.TokenSpec }

// Kind is acl.TokenKind.
func (*TokenArgs) Kind() acl.Kind { return acl.TokenKind }

// Options binds the arguments.
func (a *TokenArgs) Options(inEstate bool) []option.Option {
	options := append(acl.Options(&a.spec.Token, &a.spec.Given),
		schema.RetireOption(&a.spec.RetireBefore),
		schema.LinksOption(&a.spec.Links),
		schema.SecretFileOption(&a.spec.SecretFile),
		schema.StateOption(&a.spec.Absent),
	)
	if inEstate {
		options = append(options, renamedFromOption(&a.spec.Header))
	}
	return options
}

// Spec returns the declared token.
func (a *TokenArgs) Spec(r Reader, source option.Origin) plan.Spec {
	spec := a.spec
	spec.Header = r.header(a.Kind(), spec.Header, source)
	return spec
}

// AuthMethodArgs declare an auth method.
type AuthMethodArgs struct{ spec plan.AuthMethodSpec }

// Kind is acl.AuthMethodKind.
func (*AuthMethodArgs) Kind() acl.Kind { return acl.AuthMethodKind }

// Options binds the arguments.
func (a *AuthMethodArgs) Options(bool) []option.Option {
	return append(acl.Options(&a.spec.Method, &a.spec.Given), schema.StateOption(&a.spec.Absent))
}

// Spec returns the declared auth method.
func (a *AuthMethodArgs) Spec(r Reader, source option.Origin) plan.Spec {
	spec := a.spec
	spec.Header = r.header(a.Kind(), spec.Header, source)
	return spec
}

// BindingRuleArgs declare a binding rule.
type BindingRuleArgs struct{ spec plan.BindingRuleSpec }

// Kind is acl.BindingRuleKind.
func (*BindingRuleArgs) Kind() acl.Kind { return acl.BindingRuleKind }

// Options binds the arguments. An estate accepts a rule without a name, because it must be able to hold any export.
func (a *BindingRuleArgs) Options(inEstate bool) []option.Option {
	options := append(acl.Options(&a.spec.Rule, &a.spec.Given), schema.StateOption(&a.spec.Absent))
	if inEstate {
		name := &options[0]
		name.Required = false
		name.Doc += " A rule without a name is identified by all its fields."
	}
	return options
}

// Spec returns the declared binding rule.
func (a *BindingRuleArgs) Spec(r Reader, source option.Origin) plan.Spec {
	spec := a.spec
	spec.Header = r.header(a.Kind(), spec.Header, source)
	return spec
}

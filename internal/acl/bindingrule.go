package acl

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/option"
)

// BindingRule says what a login gets. Consul gives it no name, so our name for it is the start
// of its stored description, up to NameSeparator. A rule that was made by hand may have no name.
type BindingRule struct {
	Meta
	AuthMethod string
	Selector   string
	BindType   string
	BindName   string
	BindVars   map[string]string
}

// BindsTemplate is the bind type that gives a login a templated policy.
const BindsTemplate = "templated-policy"

var bindingRuleInfo = kindInfo{
	key:          "binding_rule",
	listKey:      "binding_rules",
	newObject:    func() Object { return &BindingRule{} },
	idInJSON:     "ID",
	listedInFull: true,
	fields: []*Field{
		{
			Option: option.Option{
				Name: "name", Required: true, IfEmpty: "give a name",
				Doc: "The name of the rule within its auth method. Consul has no such field, " +
					"so the stored description starts with the name and a colon.",
			},
			CreateOnly: true,
			Value:      stored(text, nameOf),
		},
		DescriptionField,
		ownerField,
		displacedField,
		{
			Option: option.Option{
				Name: "auth_method", Required: true, IfEmpty: "name an auth method",
				Doc: "The auth method whose logins the rule applies to.",
			},
			JSON:       "AuthMethod",
			CreateOnly: true,
			Value:      stored(text, func(r *BindingRule) *string { return &r.AuthMethod }),
		},
		{
			Option: option.Option{
				Name: "selector",
				Doc:  "An expression over the attributes of a login. An empty selector matches every login.",
			},
			JSON:       "Selector",
			AlwaysSent: true,
			Sensitive:  true,
			Value:      stored(text, func(r *BindingRule) *string { return &r.Selector }),
		},
		{
			Option: option.Option{
				Name: "bind_type", Choices: []string{"service", "node", "role", "policy", BindsTemplate},
				Doc: "The kind of thing that a login gets. It is required for a new rule.",
			},
			JSON:  "BindType",
			Value: stored(text, func(r *BindingRule) *string { return &r.BindType }),
		},
		{
			Option: option.Option{
				Name: "bind_name",
				Doc: "The name of what a login gets, which may contain attributes such as `${value.service}`. " +
					"It is required for a new rule.",
			},
			JSON:  "BindName",
			Value: stored(text, func(r *BindingRule) *string { return &r.BindName }),
		},
		{
			Option: option.Option{Name: "bind_vars", Doc: "The variables of the templated policy that a login gets."},
			JSON:   "BindVars",
			Since:  release.Templates,
			Value:  stored(variables, func(r *BindingRule) *map[string]string { return &r.BindVars }),
		},
	},
}

// NameSeparator follows the name in a binding rule's stored description.
const NameSeparator = ": "

// SplitRuleName splits a binding rule's stored description into its name and its description.
func SplitRuleName(storedDescription string) (name, description string) {
	name, description, found := strings.Cut(storedDescription, NameSeparator)
	if !found || name == "" {
		return "", storedDescription
	}
	return name, description
}

// Kind is BindingRuleKind.
func (*BindingRule) Kind() Kind { return BindingRuleKind }

// IsLocal is true, because each datacenter has its own binding rules.
func (*BindingRule) IsLocal() bool { return true }

// Label is the rule's name, or else its description, or else what it binds.
func (r *BindingRule) Label() string {
	return cmp.Or(r.Name, r.Description, r.AuthMethod+" to "+r.BindType+" "+r.BindName)
}

// StoredDescription is the name, the description and the marker.
func (r *BindingRule) StoredDescription() string {
	if r.Name == "" {
		return r.Marker.Join(r.Description)
	}
	return r.Marker.Join(r.Name + NameSeparator + r.Description)
}

func (r *BindingRule) uses(e *Estate) []Object {
	method := e.Named(AuthMethodKind, r.AuthMethod)
	switch r.BindType {
	case "role":
		return []Object{e.Named(RoleKind, r.BindName), method}
	case "policy":
		return []Object{e.Named(PolicyKind, r.BindName), method}
	}
	return []Object{method}
}

func (r *BindingRule) authMethodName() string { return r.AuthMethod }

// bindTypesSince holds the bind types that not every release has.
var bindTypesSince = map[string]release.Behaviour{
	"node":        release.NodeIdentities,
	"policy":      release.PolicyBinding,
	BindsTemplate: release.Templates,
}

func (r *BindingRule) valueFeatures() []Feature {
	if behaviour, isRecent := bindTypesSince[r.BindType]; isRecent {
		return []Feature{{Name: "bind_type: " + r.BindType, Needs: behaviour}}
	}
	return nil
}

func (r *BindingRule) finishDecoding(gjson.Result) {
	r.Name, r.Description = SplitRuleName(r.Description)
}

package acl

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/option"
)

// NamespaceRule puts the tokens of some logins into a namespace.
type NamespaceRule struct {
	Selector      string `json:"selector,omitempty"`
	BindNamespace string `json:"bind_namespace"`
}

func (r *NamespaceRule) options() []option.Option {
	return []option.Option{
		{
			Name: "selector", Value: option.Into(&r.Selector, option.Text),
			Doc: "An expression over the attributes of a login. An empty selector matches every login.",
		},
		{
			Name: "bind_namespace", Value: option.Into(&r.BindNamespace, option.Text), Required: true,
			IfEmpty: "name a namespace", Doc: "The namespace, which may contain attributes such as `${value.team}`.",
		},
	}
}

// namespaceRulesType is a list in which the order counts.
type namespaceRulesType struct{ replaced[[]NamespaceRule] }

var (
	namespaceRules       valueType[[]NamespaceRule] = namespaceRulesType{}
	namespaceRulesOption                            = option.ListOf(option.PlainStruct((*NamespaceRule).options))
)

func (namespaceRulesType) option() option.Type[[]NamespaceRule] { return namespaceRulesOption }
func (namespaceRulesType) isEmpty(list []NamespaceRule) bool    { return len(list) == 0 }
func (namespaceRulesType) equal(a, b []NamespaceRule) bool      { return slices.Equal(a, b) }
func (namespaceRulesType) export(list []NamespaceRule) any      { return list }

func (namespaceRulesType) decode(j gjson.Result) []NamespaceRule {
	return DecodeList(j, func(rule gjson.Result) NamespaceRule {
		return NamespaceRule{rule.Get("Selector").Str, rule.Get("BindNamespace").Str}
	})
}

func (namespaceRulesType) encode(list []NamespaceRule) any {
	encoded := make([]jsonObject, len(list))
	for i, rule := range list {
		encoded[i] = jsonObject{"Selector": rule.Selector, "BindNamespace": rule.BindNamespace}
	}
	return encoded
}

func (namespaceRulesType) describe(list, _ []NamespaceRule) display {
	lines := make([]string, len(list))
	for i, rule := range list {
		lines[i] = fmt.Sprintf("%q where %q", rule.BindNamespace, rule.Selector)
	}
	return bullets(lines)
}

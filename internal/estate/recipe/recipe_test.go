package recipe_test

import (
	bexpr "consulbexpr"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

type object = map[string]any

// expand reads an estate with one recipe, which has the parameter v.
func expand(body object, value string) (plan.Request, diag.List) {
	var report diag.Report
	recipe := object{"name": "r", "parameters": object{"v": nil}}
	maps.Copy(recipe, body)
	builder := estate.Reader{Report: &report}.NewBuilder()
	builder.AddContent(nil, object{"recipes": []any{recipe}, "use": []any{object{"recipe": "r", "with": object{"v": value}}}})
	return builder.Request(), report.Problems
}

var pieces = []string{
	`"`, `'`, "`", "{", "}", "\n", "\r", "${", "${var.v}", "${value.team}", "$", `\`, ",", " ", "#", "*", ".*", "|", "[", "/", "a", "é",
	`" { policy = "write" }` + "\n" + `acl = "write" #`, `" or value.team != "`, "` or `", `\x22`,
}

// hostile yields the empty value, each piece, and seeded mixtures of them.
func hostile() []string {
	values := append([]string{""}, pieces...)
	dice := rand.New(rand.NewPCG(21, 1))
	for range 500 {
		value := ""
		for range 2 + dice.IntN(4) {
			value += pieces[dice.IntN(len(pieces))]
		}
		values = append(values, value)
	}
	return values
}

func TestNoValueAddsARule(t *testing.T) {
	for form, given := range map[string]any{
		"typed":   []any{object{"key_prefix": "a/${var.v}", "policy": "read"}, object{"key": "b/${var.v}", "policy": "deny"}},
		"HCL":     "# for ${var.v}\nkey_prefix \"a/${var.v}\" { policy = \"read\" }\nkey \"b/${var.v}\" { policy = \"deny\" }",
		"JSON":    `{"key_prefix": {"a/${var.v}": {"policy": "read"}}, "key": {"b/${var.v}": {"policy": "deny"}}}`,
		"mapping": object{"key_prefix": object{"a/${var.v}": object{"policy": "read"}}, "key": object{"b/${var.v}": object{"policy": "deny"}}},
	} {
		for _, value := range hostile() {
			request, problems := expand(object{"policies": []any{object{"name": "p", "rules": given}}}, value)
			if problems.HasErrors() != (value == "") {
				t.Fatalf("%s with %q: %v", form, value, problems.Err())
			}
			want := rules.NewSet(
				rules.Rule{Target: rules.Target{Resource: rules.Key, Name: "a/" + value, Prefix: true}, Policy: rules.Read},
				rules.Rule{Target: rules.Target{Resource: rules.Key, Name: "b/" + value}, Policy: rules.Deny})
			// The text is what the server gets.
			if text := request.Specs[0].(plan.PolicySpec).Policy.Rules.Text; value != "" && !rules.Stored(text).Equal(want) {
				t.Fatalf("%s with %q gives:\n%s", form, value, text)
			}
		}
	}
}

// The judge is the version of go-bexpr that Consul has.
func TestNoValueWidensASelector(t *testing.T) {
	type login struct {
		Value map[string]string `bexpr:"value"`
	}
	for _, selector := range []string{`value.team == "${var.v}"`, "value.team == `${var.v}`", `value.team matches "^${var.v}$"`} {
		for _, value := range hostile() {
			request, problems := expand(object{"binding_rules": []any{object{"auth_method": "m", "selector": selector}}}, value)
			if problems.HasErrors() != (value == "") {
				t.Fatalf("%s with %q: %v", selector, value, problems.Err())
			}
			if value == "" {
				continue
			}
			filled := request.Specs[0].(plan.BindingRuleSpec).Rule.Selector
			evaluator, err := bexpr.CreateEvaluatorForType(filled, nil, login{})
			if err != nil {
				t.Fatalf("%s: %v", filled, err)
			}
			for _, team := range []string{value, "", "a", "other", value + "a"} {
				if matches, _ := evaluator.Evaluate(login{map[string]string{"team": team}}); matches != (team == value) {
					t.Fatalf("%s matches %q: %t", filled, team, matches)
				}
			}
		}
	}
}

func TestNoValueAddsALinkOrAnAttribute(t *testing.T) {
	for _, value := range append(hostile(), "a,global-management", "[a, global-management]", "{name: global-management}") {
		request, problems := expand(object{"tokens": []any{object{"name": "t", "policies": "${var.v}", "roles": []any{"${var.v}"}}}}, value)
		if !problems.HasErrors() {
			token := request.Specs[0].(plan.TokenSpec).Token
			if want := []acl.Link{{Name: value}}; !slices.Equal(token.Policies, want) || !slices.Equal(token.Roles, want) {
				t.Fatalf("%q gives %v", value, token.Grants)
			}
		}

		request, problems = expand(object{"binding_rules": []any{object{"auth_method": "m", "bind_name": "${var.v}{value.team}"}}}, value)
		if !problems.HasErrors() && strings.Contains(request.Specs[0].(plan.BindingRuleSpec).Rule.BindName, "${") {
			t.Fatalf("%q makes an attribute", value)
		}
	}
}

func TestAGatewayForAStarIsNotOneForAllServices(t *testing.T) {
	request, _ := expand(object{"policies": []any{object{"name": "p", "rules": []any{object{rules.Gateway: "${var.v}"}}}}}, "*")
	if got := request.Specs[0].(plan.PolicySpec).Policy.Rules.Set().Rules[0].Target.String(); got != `service "*"` {
		t.Error(got)
	}
}

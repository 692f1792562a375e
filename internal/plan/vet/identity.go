package vet

import (
	"cmp"
	bexpr "consulbexpr"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hil"
	"github.com/hashicorp/hil/ast"
	"github.com/mitchellh/pointerstructure"

	"keyward/internal/acl"
)

// identity is who has logged in, as binding rules see that.
type identity struct {
	// selectable is what a selector is evaluated on.
	selectable any
	// variables are what a bind name can take in, and attributes is all that a reader needs to see.
	variables  map[string]string
	attributes map[string]any
}

func identityFromClaims(config acl.Config, claims map[string]any) (who identity, refusal error) {
	fields := claimFields{Value: map[string]string{}, List: map[string][]string{}}
	who = identity{selectable: fields, variables: map[string]string{}, attributes: map[string]any{}}
	for claim, name := range get[map[string]string](config, "ClaimMappings") {
		who.variables["value."+name] = "" // for a bind name, but not for a selector, a missing claim is empty
		if raw := claimAt(claims, claim); raw != nil {
			value, err := claimText(claim, raw)
			fields.Value[name], who.variables["value."+name], who.attributes["value."+name] = value, value, value
			refusal = cmp.Or(refusal, err)
		}
	}
	for claim, name := range get[map[string]string](config, "ListClaimMappings") {
		if raw := claimAt(claims, claim); raw != nil {
			values, err := claimTexts(claim, raw)
			fields.List[name], who.attributes["list."+name] = values, values
			refusal = cmp.Or(refusal, err)
		}
	}
	return who, refusal
}

// claimAt takes a claim's name, or a JSON pointer.
func claimAt(claims map[string]any, claim string) any {
	if !strings.HasPrefix(claim, "/") {
		return claims[claim]
	}
	value, _ := pointerstructure.Get(claims, claim) // a missing claim is nil
	return value
}

func claimText(claim string, raw any) (string, error) {
	switch value := raw.(type) {
	case string, bool:
		return fmt.Sprint(value), nil
	case float64:
		return fmt.Sprint(int64(value)), nil
	}
	return "", fmt.Errorf("the claim %q is not one text or number, as its mapping needs", claim)
}

func claimTexts(claim string, raw any) (texts []string, err error) {
	list, isList := raw.([]any)
	if !isList {
		list = []any{raw}
	}
	texts = []string{}
	for _, element := range list {
		text, err := claimText(claim, element)
		if err != nil {
			return nil, err
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return texts, nil
}

// identityOfServiceAccount reads both forms that Kubernetes has given its tokens.
func identityOfServiceAccount(claims map[string]any) (identity, error) {
	text := func(pointer, older string) string {
		value, _ := claimAt(claims, "/kubernetes.io/"+pointer).(string)
		fallback, _ := claims["kubernetes.io/serviceaccount/"+older].(string)
		return cmp.Or(value, fallback)
	}
	var fields kubernetesFields
	account := &fields.ServiceAccount
	account.Name = text("serviceaccount/name", "service-account.name")
	account.UID = text("serviceaccount/uid", "service-account.uid")
	account.Namespace = text("namespace", "namespace")

	who := identity{selectable: fields, attributes: map[string]any{}, variables: map[string]string{
		"serviceaccount.name": account.Name, "serviceaccount.uid": account.UID, "serviceaccount.namespace": account.Namespace,
	}}
	for name, value := range who.variables {
		who.attributes[name] = value
	}
	if account.Name == "" {
		return who, errors.New("the claims are not those of a Kubernetes service account")
	}
	return who, nil
}

// matches is false for a selector that fails, as it is on the server.
func (who identity) matches(selector string) bool {
	if selector == "" {
		return true
	}
	if _, err := parseSelector(selector); err != nil { // this parser is bounded
		return false
	}
	evaluator, err := bexpr.CreateEvaluatorForType(selector, nil, who.selectable)
	if err != nil {
		return false
	}
	matches, err := evaluator.Evaluate(who.selectable)
	return matches && err == nil
}

// fill puts the attributes into a bind name, in lower case.
func (who identity) fill(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	if len(text) > maxBindNameBytes {
		return "", errors.New("it is too long")
	}
	tree, err := hil.Parse(text)
	if err != nil {
		return "", err
	}
	scope := &ast.BasicScope{VarMap: map[string]ast.Variable{}}
	for name, value := range who.variables {
		scope.VarMap[name] = ast.Variable{Type: ast.TypeString, Value: strings.ToLower(value)}
	}
	result, err := hil.Eval(tree, &hil.EvalConfig{GlobalScope: scope})
	return fmt.Sprint(result.Value), err
}

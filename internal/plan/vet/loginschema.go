package vet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag/spelling"
)

// loginSchema is what binding rules can use of a login to one auth method. The zero value
// stands for an auth method that we cannot see.
type loginSchema struct {
	title string
	// shape has the types that a selector is checked against.
	shape any
	// selectable are the attributes that can have a value, and variables those that a bind name can take in.
	selectable, variables []string
}

type (
	kubernetesFields struct {
		ServiceAccount struct {
			Name      string `bexpr:"name"`
			Namespace string `bexpr:"namespace"`
			UID       string `bexpr:"uid"`
		} `bexpr:"serviceaccount"`
	}
	claimFields struct {
		Value map[string]string   `bexpr:"value"`
		List  map[string][]string `bexpr:"list"`
	}
	awsFields struct {
		Name    string            `bexpr:"entity_name"`
		ID      string            `bexpr:"entity_id"`
		Account string            `bexpr:"account_id"`
		Path    string            `bexpr:"entity_path"`
		Tags    map[string]string `bexpr:"entity_tags"`
	}
)

func schemaOf(method *acl.AuthMethod) loginSchema {
	if method == nil {
		return loginSchema{}
	}
	l := loginSchema{title: acl.Title(method)}
	switch method.Type {
	case "kubernetes":
		l.shape = kubernetesFields{}
		l.variables = []string{"serviceaccount.name", "serviceaccount.namespace", "serviceaccount.uid"}
	case "jwt", "oidc":
		l.shape = claimFields{}
		l.variables = prefixed("value.", claimNames(method.Config, "ClaimMappings"))
		l.selectable = append(prefixed("list.", claimNames(method.Config, "ListClaimMappings")), "value", "list")
	case "aws-iam":
		l.shape = awsFields{}
		l.variables = []string{"account_id", "entity_id", "entity_name"}
		if get[bool](method.Config, "EnableIAMEntityDetails") {
			l.variables = append(l.variables, "entity_path")
			l.variables = append(l.variables, prefixed("entity_tags.", get[[]string](method.Config, "IAMEntityTags"))...)
			l.selectable = []string{"entity_tags"}
		}
	}
	l.selectable = acl.Sorted(slices.Concat(l.selectable, l.variables))
	return l
}

// known is false for an auth method that we cannot see, or whose type came after this release.
func (l loginSchema) known() bool { return l.shape != nil }

// lacks says that an attribute is not among some.
func (l loginSchema) lacks(attribute string, among []string) string {
	hint := cmp.Or(spelling.Hint(attribute, among), "; it has: ["+strings.Join(among, ", ")+"]")
	return fmt.Sprintf("a login to %s has no attribute %q%s", l.title, attribute, hint)
}

// claimNames returns the names that a mapping gives to claims, in order and with repeats.
func claimNames(config acl.Config, key string) []string {
	return slices.Sorted(maps.Values(get[map[string]string](config, key)))
}

func prefixed(prefix string, names []string) (attributes []string) {
	for _, name := range names {
		attributes = append(attributes, prefix+name)
	}
	return attributes
}

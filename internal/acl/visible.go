package acl

import (
	"fmt"
	"strings"
	"sync"

	"keyward/internal/diag/redact"
)

// This file has the texts into which somebody can paste a secret, and which everybody with acl = "read" can see.

// VisibleText is all the free text of an object.
func VisibleText(o Object) string {
	texts := []string{o.Base().Name, o.StoredDescription()}
	switch o.Kind() {
	case PolicyKind:
		policy := o.(*Policy)
		texts = append(texts, policy.Datacenters...)
		if policy.Rules != nil {
			texts = append(texts, policy.Rules.Text)
		}
	case RoleKind, TokenKind:
		grants := GrantsOf(o)
		if grants.Count() > len(grants.Policies)+len(grants.Roles) {
			texts = append(texts, fmt.Sprint(grants.Services, grants.Nodes, grants.Templates))
		}
		if token, isToken := o.(*Token); isToken && token.Legacy != nil {
			texts = append(texts, token.Legacy.Text)
		}
	case AuthMethodKind, BindingRuleKind:
		texts = append(texts, DescribeFields(o, nil))
	}
	return strings.Join(texts, "\n")
}

// Lookalikes returns, by their digits, the UUIDs in some text of each object that are no IDs, with the objects.
func (e *Estate) Lookalikes(textOf func(Object) string) map[string][]Object {
	isID, found := sync.OnceValue(e.IsID), map[string][]Object{}
	for o := range e.Objects() {
		for uuid := range redact.UUIDsIn(textOf(o)) {
			if !isID()(uuid) {
				found[redact.Digits(uuid)] = append(found[redact.Digits(uuid)], o)
			}
		}
	}
	return found
}

package plan

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file deals with the IDs that check mode has returned for objects that have yet to be made.

// PendingAdvice follows the name of an option that has such an ID in a real run.
const PendingAdvice = "is what check mode returns for an object that has yet to be made; " +
	"run the task that makes it for real, or give this one check_mode: true too"

func (v *validator) pending(at diag.Path) {
	if v.isRealRun {
		v.Errorf(at, "%s", PendingAdvice)
	}
}

func (v *validator) links(h Header, grants acl.Grants) {
	check := func(kind acl.Kind, links []acl.Link) {
		for i, link := range links {
			if acl.IsPending(link.ID) {
				v.pending(h.at(kind.ListKey(), i, "id"))
			}
		}
	}
	check(acl.PolicyKind, grants.Policies)
	check(acl.RoleKind, grants.Roles)
}

// NamesPendingToken reports whether the request identifies a token by such an accessor or secret.
func (r Request) NamesPendingToken() bool {
	return slices.ContainsFunc(r.Specs, func(spec Spec) bool {
		switch s := spec.(type) {
		case TokenSpec:
			return acl.IsPending(s.Token.ID) || s.Token.Secret == acl.PendingSecret
		case TokenWithRulesSpec:
			return s.Secret == acl.PendingSecret
		}
		return false
	})
}

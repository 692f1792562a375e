package plan

import (
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag/redact"
	"keyward/internal/mesh"
)

// PossiblyExposed asks for the tokens whose name or description may be their secret, on a server whose lists
// hide secrets. Work that shows other people's tokens reads those first, so that it can keep the secret out.
func PossiblyExposed(existing *acl.Estate) Missing {
	var missing Missing
	for _, token := range acl.All[*acl.Token](existing) {
		if !token.IsListEntry || token.Secret != "" || token.AuthMethod != "" {
			continue
		}
		if token.HasOwnPolicy() && !existing.Loaded[acl.PolicyKind] {
			return Missing{Kinds: []acl.Kind{acl.PolicyKind}}
		}
		policy := existing.Named(acl.PolicyKind, acl.OwnPolicyName(token.ID))
		policySaysSo := policy != nil && strings.HasSuffix(policy.Base().Description, acl.Hidden)
		if policySaysSo || token.MaybeLegacy && token.Description != "" || hasOwnUUID(token) {
			missing.Objects = append(missing.Objects, token)
		}
	}
	return missing
}

// hasOwnUUID reports whether a token's name or description has a UUID that its marker does not rule out as its secret.
func hasOwnUUID(token *acl.Token) bool {
	return slices.ContainsFunc(redact.UUID.FindAllString(token.Name+" "+token.Description, -1), func(uuid string) bool {
		return token.Marker.Check == "" || token.IsKnownToHave(uuid)
	})
}

// PossibleSecrets returns the Lookalikes that only the server's objects have, unless every secret is known.
// What the request has itself is no news to the reader of its plan.
func (p *Plan) PossibleSecrets() map[string][]acl.Object {
	request := p.Request
	possible := Lookalikes(p.Existing, p.Mesh.Existing, acl.VisibleText)
	if len(possible) == 0 {
		return nil
	}
	forget := func(text string) {
		for uuid := range redact.UUIDsIn(text) {
			delete(possible, redact.Digits(uuid))
		}
	}
	for _, spec := range request.Specs {
		for _, o := range spec.declared() {
			forget(acl.VisibleText(o))
		}
	}
	for _, spec := range request.Intentions {
		forget(spec.Description + " " + string(spec.Permissions))
	}
	return possible
}

// Lookalikes returns the UUIDs that may be secrets which have not been read. intentions may be nil.
func Lookalikes(existing *acl.Estate, intentions *mesh.Mesh, textOf func(acl.Object) string) map[string][]acl.Object {
	possible, hidesSecrets := map[string][]acl.Object{}, existing.HidesSecrets()
	if hidesSecrets {
		possible = existing.Lookalikes(textOf)
	}
	if intentions != nil && (hidesSecrets || !existing.Loaded[acl.TokenKind]) {
		for _, digits := range mesh.Lookalikes(intentions.All()...) {
			possible[digits] = append([]acl.Object{}, possible[digits]...)
		}
	}
	return possible
}

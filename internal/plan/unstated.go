package plan

import (
	"cmp"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file deals with the values that an existing object has, and that its spec does not state.

var setAuthoritative = diag.Set(diag.Option("authoritative").Is(true))

// authoritative rejects what would keep an existing value, although the files are to be the whole truth.
func (v *validator) authoritative(spec Spec) {
	h := spec.Base()
	if LinkModeOf(spec) != acl.ExactLinks {
		v.Errorf(h.at("links"), "must be exact in an authoritative estate; list all the links, and leave it out")
	}
	if method, ok := spec.(AuthMethodSpec); ok && method.Method.Config == nil && !h.Absent && !h.Invalid {
		v.Errorf(h.at("config"), "is required in an authoritative estate; only its credentials may be left out")
	}
}

// LinkModeOf returns the option links of a spec, or its default.
func LinkModeOf(spec Spec) (mode acl.LinkMode) {
	switch s := spec.(type) {
	case RoleSpec:
		mode = s.Links
	case TokenSpec:
		mode = s.Links
	}
	return cmp.Or(mode, acl.ExactLinks)
}

// checkUnstated warns of a sensitive value that a sync resets or silently keeps.
// A comparison of two estates warns of every line that was dropped in vain.
func (b *builder) checkUnstated(h Header, effect Effect) {
	existing, desired := effect.Before, effect.After
	if b.Request.IsOneObject() || existing == nil || desired == nil {
		return
	}
	staying := acl.Unstated(desired, h.Given)
	for _, field := range acl.Unstated(existing, h.Given) {
		name := field.Option.Name
		switch stays := staying.Has(field); {
		case !stays && field.Sensitive:
			b.warn(h.At, "%s has the %s %q, which is reset because the estate does not state it",
				acl.Title(existing), name, acl.Export(existing)[name])
			b.noteLongerLogins(existing, field)
		case !stays, field == acl.DescriptionField && hasBuiltInDescription(existing):
		case field == acl.ExpiryField && b.Request.Project != nil: // that has been refused
		case b.Request.IsComparison() && field.CreateOnly && name != "name":
			b.warn(h.At, "%s no longer states its %s, which stays as it is", acl.Title(existing), name)
		case b.Request.IsComparison():
			b.warn(h.At, "%s no longer states its %s, which stays as it is; to reset it, %s",
				acl.Title(existing), name, setAuthoritative)
		case field.Sensitive && desired.Base().Marker.Owner != "":
			b.warn(h.At, "%s keeps the %s %q, which the estate does not state; state it, or %s to reset it",
				acl.Title(existing), name, acl.Export(existing)[name], setAuthoritative)
		}
	}
}

func hasBuiltInDescription(o acl.Object) bool {
	return acl.BuiltIn(o) && o.Base().Description == acl.AnonymousDescription
}

// noteLongerLogins counts the reset of max_token_ttl as a gain.
// What a reset selector gives is in the changes of access.
func (b *builder) noteLongerLogins(method acl.Object, reset *acl.Field) {
	if reset == acl.MaxTokenTTLField {
		delta := diff.Delta{Direction: diff.Unsure, Reason: diag.Plain("their tokens no longer expire")}
		b.longerLogins = append(b.longerLogins, diff.LoginChange{Delta: delta, AuthMethod: method.Base().Name})
	}
}

// warnOfNewSecret is for a token that comes back under its old accessor, as it does after a revert.
func (s TokenSpec) warnOfNewSecret(b *builder) {
	knowsCluster := b.Request.IsSync() || b.Request.IsComparison()
	if knowsCluster && s.Token.ID != "" && s.Token.Secret == "" {
		b.warn(s.at("accessor_id"), "no token has this accessor, so one is created with a new secret; "+
			"if it existed before, its clients need the new one")
	}
}

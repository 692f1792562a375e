// Package vet refuses, before any write, the objects that a server would refuse. It is
// pure. What is known of the server comes in as data, and where that is not enough, it warns.
package vet

import (
	"fmt"
	"time"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Server is what is known of the server that is to store an object.
type Server struct {
	Release release.Range
	// Community is true if it is known not to be Consul Enterprise, whose source is not public.
	Community bool
	Templates acl.TemplateCatalog
	Now       time.Time
}

// vetter checks one object.
type vetter struct {
	server   Server
	problems diag.List
}

// Change returns what is wrong with the outcome of a create or an update. Each problem's path
// starts at the object's options. estate is the planned one, with the auth methods of rules read in full.
func Change(server Server, estate *acl.Estate, change acl.Change) diag.List {
	v := &vetter{server: server}
	switch o := change.After; o.Kind() {
	case acl.PolicyKind:
		v.policy(o.(*acl.Policy))
	case acl.RoleKind:
		v.templates(o.(*acl.Role).Templates)
	case acl.TokenKind:
		token := o.(*acl.Token)
		if change.Before == nil {
			v.lifetime("expiration_ttl", token.Lifetime)
		}
		if change.Before == nil && !token.ExpiresAt.IsZero() {
			v.lifetime("expires_at", token.ExpiresAt.Sub(server.Now))
		}
		v.templates(token.Templates)
	case acl.AuthMethodKind:
		method := o.(*acl.AuthMethod)
		before, _ := change.Before.(*acl.AuthMethod)
		v.lifetime("max_token_ttl", method.MaxTokenTTL)
		v.config(before, method)
	case acl.BindingRuleKind:
		rule := o.(*acl.BindingRule)
		method, _ := estate.Named(acl.AuthMethodKind, rule.AuthMethod).(*acl.AuthMethod)
		v.selector(rule.Selector, schemaOf(method))
		v.binding(rule, schemaOf(method))
	}
	return v.problems
}

func at(path ...any) diag.Place { return diag.Place{Path: path} }

func (v *vetter) fail(place diag.Place, message string) {
	v.problems.Add(diag.Problem{Severity: diag.Error, At: place, Message: diag.Plain(message)})
}

func (v *vetter) warn(place diag.Place, message string) {
	v.problems.Add(diag.Problem{Severity: diag.Warning, At: place, Message: diag.Plain(message)})
}

// failIf fails where the server would refuse, and warns where it might.
func (v *vetter) failIf(refused release.Answer, place diag.Place, message string) {
	switch refused {
	case release.Yes:
		v.fail(place, message)
	case release.Unknown:
		v.warn(place, message)
	case release.No:
	}
}

// lacks is the opposite of Range.Has.
func (v *vetter) lacks(behaviour release.Behaviour) release.Answer {
	has := v.server.Release.Has(behaviour)
	if has == release.Unknown {
		return has
	}
	return release.Known(has == release.No)
}

func (v *vetter) policy(policy *acl.Policy) {
	if policy.Rules == nil {
		return
	}
	repeat := rules.RepeatedAssignment(policy.Rules.Text, policy.Rules.Set())
	if repeat == nil {
		return
	}
	place := repeat.At
	place.Path = diag.Path{"rules"}
	message := fmt.Sprintf("%s, which Consul refuses from %s on, as do the last patches of 1.15, 1.18 and 1.19; "+
		`write each as a block, such as key "NAME" { ... }`, repeat.Message, release.RefusesRepeatedAssignment.Since)
	if v.server.Release.Has(release.RefusesRepeatedAssignment) == release.Yes {
		v.fail(place, message)
	} else {
		v.warn(place, message) // an upgrade would make it an error
	}
}

// lifetime checks limits that no agent setting moves. Zero is for ever.
func (v *vetter) lifetime(option string, lifetime time.Duration) {
	switch {
	case lifetime == 0:
	case lifetime < acl.MinLifetime:
		v.fail(at(option), "Consul refuses a lifetime under 1m; give a longer one")
	case lifetime > 24*time.Hour:
		v.failIf(v.lacks(release.LongLifetimes), at(option), "Consul before "+string(release.LongLifetimes.Since)+
			" refuses a lifetime over 24h, and this server is "+v.server.Release.String()+"; give a shorter one, or none")
	}
}

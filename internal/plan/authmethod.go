package plan

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
)

// AuthMethodSpec is what a task says about an auth method. The keys of its config are as the user spelt them.
type AuthMethodSpec struct {
	Header
	Method acl.AuthMethod
}

func (s AuthMethodSpec) name() string           { return s.Method.Name }
func (s AuthMethodSpec) description() string    { return s.Method.Description }
func (s AuthMethodSpec) declared() []acl.Object { return []acl.Object{&s.Method} }
func (AuthMethodSpec) Kind() acl.Kind           { return acl.AuthMethodKind }

func (s AuthMethodSpec) kindsToLoad() []acl.Kind {
	if s.Absent {
		return []acl.Kind{acl.AuthMethodKind, acl.BindingRuleKind}
	}
	return []acl.Kind{acl.AuthMethodKind}
}

func (s AuthMethodSpec) validate(v *validator) {
	v.namedObject(s.Header, s.Method.Meta, acl.MethodNames)
}

func (s AuthMethodSpec) plan(b *builder) Effect {
	return planByName(b, s.Header, &s.Method, func(existing *acl.AuthMethod) Effect {
		if existing != nil && existing.IsListEntry {
			b.requireFullRead(existing)
			b.listed[existing] = true
			return Effect{}
		}
		desired := draft(b, s.Header, existing, &s.Method, acl.ExactLinks)
		// The given config is merged with the existing one below, once the type is known to be right.
		desired.Config = nil
		if existing == nil {
			desired.ID = desired.Name
		} else {
			desired.Config = existing.Config
		}
		switch {
		case existing != nil && s.Method.Type != "" && s.Method.Type != existing.Type:
			b.fail(s.at("type"), "%s has the type %s, and Consul cannot change that; use a new name",
				acl.Title(existing), existing.Type)
		case desired.Type == "":
			b.fail(s.at("type"), "is required for a new auth method")
		case existing == nil && len(s.Method.Config) == 0:
			b.fail(s.at("config"), "is required for a new auth method")
		case s.Method.Config != nil:
			desired.Config = s.mergeConfig(b, desired.Type, desired.Config)
		}
		return b.settle(s.Header, orNil(existing), desired)
	})
}

// mergeConfig replaces the existing config with the given one, except for credentials. An omitted credential
// stays, so that an export without secrets can be applied, and an empty one is removed.
func (s AuthMethodSpec) mergeConfig(b *builder, methodType string, existing acl.Config) acl.Config {
	config := acl.Config{}
	for key, value := range existing {
		if acl.IsCredential(key) {
			config[key] = value
		}
	}
	for _, givenKey := range slices.Sorted(maps.Keys(s.Method.Config)) {
		key := storedKey(givenKey, methodType, existing)
		if !b.declare(s.at("config", givenKey), "the key "+key, s.Method.Name) {
			continue
		}
		switch value := s.Method.Config[givenKey]; {
		case value == nil, acl.IsCredential(key) && value == acl.Hidden:
		case acl.IsCredential(key) && value == "":
			delete(config, key)
		default:
			config[key] = value
		}
	}
	return config
}

// storedKey spells a key as the existing config does, or else as Consul does.
func storedKey(given, methodType string, existing acl.Config) string {
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(existing)), acl.ConfigKeys[methodType]) {
		if acl.FoldKey(key) == acl.FoldKey(given) {
			return key
		}
	}
	return strings.ReplaceAll(given, "_", "") // package vet reports an unknown key
}

// removeRulesOfRemovedMethods plans the removals that Consul would make without being
// asked, so that the guards and the diff see them.
func (b *builder) removeRulesOfRemovedMethods() {
	for i, spec := range b.Request.Specs {
		effect := b.Effects[i]
		if spec.Kind() != acl.AuthMethodKind || effect.Operation != acl.Remove {
			continue
		}
		for _, rule := range b.bindingRules.ofMethod(effect.Before.Base().Name) {
			if !b.listed[rule] {
				b.settle(spec.Base(), rule, nil)
			}
		}
	}
}

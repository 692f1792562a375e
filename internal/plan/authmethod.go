package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	"keyward/internal/acl"
)

// AuthMethodSpec is what a task says about an auth method.
type AuthMethodSpec struct {
	Header
	Type, DisplayName, TokenLocality *string
	MaxTokenTTL                      *time.Duration
	// Config has its keys as the user spelt them.
	Config acl.Config
}

func (s AuthMethodSpec) kinds() []acl.Kind {
	if s.Absent {
		return []acl.Kind{acl.BindingRuleKind, acl.AuthMethodKind}
	}
	return []acl.Kind{acl.AuthMethodKind}
}

// cascade plans the removals that Consul would make unasked, so that the guards and the diff see them.
func (s AuthMethodSpec) cascade(b *builder) {
	for _, rule := range b.bindingRules[strings.ToLower(s.Name)] {
		if !b.listed[rule] {
			b.settle(s.Header, rule, nil)
		}
	}
}

func (s AuthMethodSpec) plan(b *builder) Subject {
	live, subject, ok := find[*acl.AuthMethod](b, acl.AuthMethodKind, s.Header)
	if !ok {
		return subject
	}
	if live != nil && !b.whole(live) {
		b.listed[live] = true
		return subject
	}
	before, want := draft(b, s.Header, live)
	set(&want.Type, s.Type)
	set(&want.DisplayName, s.DisplayName)
	set(&want.TokenLocality, s.TokenLocality)
	set(&want.MaxTokenTTL, s.MaxTokenTTL)
	switch {
	case live != nil && want.Type != live.Type:
		b.refuse(s.at("type"), "%s has the type %s, and Consul cannot change that; use a new name", acl.Title(live), live.Type)
	case want.Type == "":
		b.refuse(s.at("type"), "is required for a new auth method")
	case live == nil && len(s.Config) == 0:
		b.refuse(s.at("config"), "is required for a new auth method")
	case s.Config != nil:
		want.Config = s.config(b, want.Type, want.Config)
		b.givenConfigs[want] = s.Config
	}
	if live == nil {
		want.ID = s.Name
	}
	return b.settle(s.Header, before, want)
}

// config replaces the live config whole, but for credentials: an omitted one stays,
// so that an export without secrets can be fed back, and an empty one goes.
func (s AuthMethodSpec) config(b *builder, methodType string, live acl.Config) acl.Config {
	config, spelt := acl.Config{}, map[string]string{}
	for _, key := range acl.ConfigKeys[methodType] {
		spelt[acl.FoldKey(key)] = key
	}
	for key, value := range live {
		if spelt[acl.FoldKey(key)] = key; acl.IsCredential(key) {
			config[key] = value
		}
	}
	for _, given := range slices.Sorted(maps.Keys(s.Config)) {
		key, known := spelt[acl.FoldKey(given)]
		if !known {
			key = strings.ReplaceAll(given, "_", "") // the server's checks will judge it
		}
		switch value := s.Config[given]; {
		case !b.once(s.at("config", given), "the key "+key, s.Name):
		case value == nil, acl.IsCredential(key) && value == acl.Hidden:
		case acl.IsCredential(key) && value == "":
			delete(config, key)
		default:
			config[key] = value
		}
	}
	return config
}

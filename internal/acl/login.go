package acl

import (
	"cmp"
	"strings"
	"time"
)

// AuthMethod lets an outside identity log in.
type AuthMethod struct {
	Meta
	Type          string
	DisplayName   string
	MaxTokenTTL   time.Duration
	TokenLocality string
	Config        Config
}

// Kind is AuthMethodKind.
func (*AuthMethod) Kind() Kind { return AuthMethodKind }

// Fields lists what an auth method says.
func (m *AuthMethod) Fields() []Field {
	locality := m.TokenLocality
	if locality == "local" {
		locality = "" // the same to the server
	}
	return m.fields(Field{"type", m.Type}, Field{"display_name", m.DisplayName}, Field{"max_token_ttl", m.MaxTokenTTL},
		Field{"token_locality", locality}, Field{"config", m.Config})
}

// BindingRule says what a login gets. Consul gives it no name, so ours is the
// start of its description, up to NameSeparator; a rule made by hand may have none.
type BindingRule struct {
	Meta
	AuthMethod string
	Selector   string
	BindType   string
	BindName   string
	// BindVars has its names in lower case.
	BindVars map[string]string
}

// NameSeparator follows the name in a binding rule's stored description.
const NameSeparator = ": "

// SplitRuleName parts a binding rule's stored description into name and description.
func SplitRuleName(stored string) (name, description string) {
	if name, description, named := strings.Cut(stored, NameSeparator); named && name != "" {
		return name, description
	}
	return "", stored
}

// Kind is BindingRuleKind.
func (*BindingRule) Kind() Kind { return BindingRuleKind }

// Label is the rule's name, else its description, else what it binds.
func (r *BindingRule) Label() string {
	return cmp.Or(r.Name, r.Description, r.AuthMethod+" to "+r.BindType+" "+r.BindName)
}

// Fields lists what a binding rule says.
func (r *BindingRule) Fields() []Field {
	return r.fields(Field{"auth_method", r.AuthMethod}, Field{"selector", r.Selector},
		Field{"bind_type", r.BindType}, Field{"bind_name", r.BindName}, Field{"bind_vars", r.BindVars})
}

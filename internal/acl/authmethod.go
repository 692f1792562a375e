package acl

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/option"
)

// AuthMethod lets an outside identity log in.
type AuthMethod struct {
	Meta
	Type            string
	DisplayName     string
	MaxTokenTTL     time.Duration
	TokenLocality   string
	TokenNameFormat string
	NamespaceRules  []NamespaceRule
	Config          Config
}

var authMethodInfo = kindInfo{
	key:         "auth_method",
	listKey:     "auth_methods",
	newObject:   func() Object { return &AuthMethod{} },
	idInJSON:    "Name",
	uniqueNames: true,
	fields: []*Field{
		uniqueNameField("auth method"),
		DescriptionField,
		ownerField,
		displacedField,
		{
			Option: option.Option{
				Name: "type", Choices: slices.Sorted(maps.Keys(ConfigKeys)),
				Doc: "The type of the auth method. It is required for a new one, and it cannot change.",
			},
			JSON:       "Type",
			CreateOnly: true,
			Value:      stored(text, func(m *AuthMethod) *string { return &m.Type }),
		},
		{
			Option: option.Option{Name: "display_name", Doc: "The name to show in a user interface."},
			JSON:   "DisplayName",
			Since:  release.JWTLogins,
			Value:  stored(text, func(m *AuthMethod) *string { return &m.DisplayName }),
		},
		MaxTokenTTLField,
		{
			Option: option.Option{
				Name: "token_locality", Choices: []string{"local", "global"},
				Doc: "Whether the token of a login is valid in one datacenter or in all of them.",
			},
			JSON:      "TokenLocality",
			Sensitive: true,
			Since:     release.NodeIdentities,
			Value:     stored(localityValue, func(m *AuthMethod) *string { return &m.TokenLocality }),
		},
		{
			Option: option.Option{
				Name: "token_name_format",
				Doc:  "The start of the name of a login's token, which may contain `${auth_method_name}` and attributes.",
			},
			JSON:     "TokenNameFormat",
			Cosmetic: true,
			Since:    release.TokenNames,
			Value:    stored(text, func(m *AuthMethod) *string { return &m.TokenNameFormat }),
		},
		{
			Option: option.Option{
				Name: "namespace_rules",
				Doc:  "The Enterprise namespaces that logins get their tokens in. The first rule that matches decides.",
			},
			JSON:      "NamespaceRules",
			Sensitive: true,
			Value:     stored(namespaceRules, func(m *AuthMethod) *[]NamespaceRule { return &m.NamespaceRules }),
		},
		{
			Option: option.Option{
				Name: "config", SecretKeys: CredentialKeys,
				Doc: "The settings for the type, with keys in snake_case or as Consul spells them. They replace all " +
					"the live settings, except that an omitted credential is kept. Results and diffs hide credentials.",
			},
			JSON:  "Config",
			Value: stored(configValue, func(m *AuthMethod) *Config { return &m.Config }),
		},
	},
}

// MaxTokenTTLField is how long the tokens of logins live.
var MaxTokenTTLField = &Field{
	Option: option.Option{
		Name: "max_token_ttl", IfEmpty: "give a lifetime, or 0s for none",
		Doc: "How long the token of a login lives, such as `1h`. `0s` means that it never expires.",
	},
	JSON:      "MaxTokenTTL",
	Sensitive: true,
	Since:     release.JWTLogins,
	Value:     stored(duration, func(m *AuthMethod) *time.Duration { return &m.MaxTokenTTL }),
}

// localityType knows that "local" is the server's default.
type localityType struct{ textType }

var localityValue valueType[string] = localityType{}

func (localityType) isEmpty(value string) bool { return value == "" || value == "local" }
func (localityType) equal(a, b string) bool    { return cmp.Or(a, "local") == cmp.Or(b, "local") }

// Kind is AuthMethodKind.
func (*AuthMethod) Kind() Kind { return AuthMethodKind }

// IsLocal is true, because each datacenter has its own auth methods.
func (*AuthMethod) IsLocal() bool { return true }

func (*AuthMethod) uses(*Estate) []Object { return nil }

func (m *AuthMethod) valueFeatures() []Feature {
	var features []Feature
	switch m.Type {
	case "jwt":
		features = append(features, Feature{Name: "type: jwt", Needs: release.JWTLogins})
	case "oidc":
		features = append(features, Feature{Name: "type: oidc", Needs: release.JWTLogins, Enterprise: true})
		for _, key := range logoutKeys {
			if m.Config.Has(key) {
				features = append(features, Feature{Name: "config." + key, Needs: release.OIDCLogout})
			}
		}
	case "aws-iam":
		features = append(features, Feature{Name: "type: aws-iam", Needs: release.AWSLogins})
	case "kubernetes":
		for _, key := range enterpriseKeys {
			if m.Config.Has(key) {
				features = append(features, Feature{Name: "config." + key, Enterprise: true})
			}
		}
	}
	if len(m.NamespaceRules) > 0 {
		features = append(features, Feature{Name: "namespace_rules", Enterprise: true})
	}
	if m.TokenLocality == "global" {
		features = append(features, Feature{Name: "token_locality: global", Primary: true})
	}
	return features
}

func (m *AuthMethod) finishDecoding(gjson.Result) {
	if m.Config == nil {
		m.Config = Config{}
	}
}

package acl

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/option"
)

// Config is an auth method's settings, as decoded JSON. Consul ignores the case of its keys.
type Config map[string]any

// ConfigKeys lists the keys that each type of auth method takes, as Consul spells them.
var ConfigKeys = map[string][]string{
	"kubernetes": slices.Concat([]string{"Host", "CACert", "ServiceAccountJWT"}, enterpriseKeys),
	"jwt": slices.Concat(claimKeys, []string{
		"JWKSURL", "JWKSCACert", "JWTValidationPubKeys", "BoundIssuer",
		"ExpirationLeeway", "NotBeforeLeeway", "ClockSkewLeeway",
	}),
	"oidc": slices.Concat(claimKeys, logoutKeys, []string{
		"OIDCClientID", "OIDCClientSecret", "OIDCClientAssertion", "OIDCClientUsePKCE", "OIDCScopes", "OIDCACRValues",
		"AllowedRedirectURIs", "VerboseOIDCLogging",
	}),
	"aws-iam": {
		"BoundIAMPrincipalARNs", "EnableIAMEntityDetails", "IAMEntityTags", "ServerIDHeaderValue", "MaxRetries",
		"IAMEndpoint", "STSEndpoint", "AllowedSTSHeaderValues",
	},
}

var enterpriseKeys = []string{"MapNamespaces", "ConsulNamespacePrefix", "ConsulNamespaceOverrides"}

var logoutKeys = []string{"OIDCLogoutURL", "OIDCPostLogoutRedirectURIs"}

var claimKeys = []string{
	"JWTSupportedAlgs", "BoundAudiences", "ClaimMappings", "ListClaimMappings",
	"OIDCDiscoveryURL", "OIDCDiscoveryCACert",
}

// FoldKey makes snake_case and Consul's spelling of a key equal.
func FoldKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// CredentialKeys are the folded keys whose values are secret.
var CredentialKeys = []string{"serviceaccountjwt", "oidcclientsecret", "oidcclientassertion", "pemkey"}

// IsCredential reports whether the value under a key may be, or hold, a secret. Under a
// key that we do not know, it may.
func IsCredential(key string) bool {
	key = FoldKey(key)
	for _, known := range ConfigKeys {
		if slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, key) }) {
			return slices.Contains(CredentialKeys, key)
		}
	}
	return true
}

// Get returns the value under a key, in whatever case that is spelt, or nil.
func (c Config) Get(key string) any {
	for spelt, value := range c {
		if strings.EqualFold(spelt, key) {
			return value
		}
	}
	return nil
}

// Has reports whether a key has a value.
func (c Config) Has(key string) bool { return c.Get(key) != nil }

// Equal reports whether two configs have the same keys and values.
func (c Config) Equal(other Config) bool { return maps.Equal(c.canonical(), other.canonical()) }

// Hidden replaces a credential in results and diffs.
const Hidden = "<hidden>"

// Masked returns the config with its credentials hidden.
func (c Config) Masked() Config {
	masked := maps.Clone(c)
	for key := range masked {
		if IsCredential(key) {
			masked[key] = Hidden
		}
	}
	return masked
}

// Credentials returns the secret texts in the config.
func (c Config) Credentials() []string {
	var secrets []string
	for key, value := range c {
		switch v := value.(type) {
		case string:
			// Masking a short word from a misspelt key would only garble messages.
			if slices.Contains(CredentialKeys, FoldKey(key)) || IsCredential(key) && len(v) >= 16 {
				secrets = append(secrets, v)
			}
		case map[string]any:
			if IsCredential(key) {
				secrets = append(secrets, Config(v).Credentials()...)
			}
		}
	}
	return secrets
}

// canonical gives each value as JSON, under its folded key.
func (c Config) canonical() map[string]string {
	values := make(map[string]string, len(c))
	for key, value := range c {
		text, _ := json.Marshal(value) // it came from JSON
		values[FoldKey(key)] = string(text)
	}
	return values
}

// compared is canonical, except that a credential's value only says whether it is the same as in another config.
func (c Config) compared(other Config) map[string]string {
	values, others := c.canonical(), other.canonical()
	for key := range c {
		if folded := FoldKey(key); IsCredential(key) {
			values[folded] = strconv.FormatBool(values[folded] == others[folded])
		}
	}
	return values
}

// configType never shows a credential. The planner sees to it that an update keeps an omitted one.
type configType struct{ replaced[Config] }

var configValue valueType[Config] = configType{}

var configOption = option.Convert(option.Mapping, func(in option.Input, given map[string]any) (Config, bool) {
	for _, credential := range Config(given).Credentials() {
		if credential != Hidden {
			in.Secrets.Hide(credential)
		}
	}
	return given, true
})

func (configType) option() option.Type[Config]  { return configOption }
func (configType) decode(j gjson.Result) Config { return decodeJSONObject(j.Raw) }
func (configType) encode(c Config) any          { return jsonObject(c) }
func (configType) isEmpty(c Config) bool        { return len(c) == 0 }
func (configType) equal(a, b Config) bool       { return a.Equal(b) }
func (configType) export(c Config) any          { return c }

func (configType) describe(c, previous Config) display {
	values, oldValues := c.canonical(), previous.canonical()
	var lines []string
	for key := range c {
		value := values[FoldKey(key)]
		oldValue, existed := oldValues[FoldKey(key)]
		switch {
		case IsCredential(key) && existed && oldValue != value:
			value = Hidden + " (changed)"
		case IsCredential(key):
			value = Hidden
		}
		lines = append(lines, key+": "+value)
	}
	slices.Sort(lines)
	return display{below: lines}
}

// WithoutCredentials returns a copy that has none.
func (c Config) WithoutCredentials() Config {
	config := maps.Clone(c)
	maps.DeleteFunc(config, func(key string, _ any) bool { return IsCredential(key) })
	return config
}

// Narrows reports whether every login that a config admits is one that another admits, with the same attributes.
// That is known only if they differ in nothing but credentials, a bound issuer, and lists of what is trusted.
func (c Config) Narrows(other Config) bool {
	narrower, wider := c.WithoutCredentials().canonical(), other.WithoutCredentials().canonical()
	if wider["boundissuer"] == "" {
		delete(narrower, "boundissuer")
	}
	for _, key := range []string{"jwtvalidationpubkeys", "boundaudiences", "boundiamprincipalarns"} {
		some := DecodeList(gjson.Parse(narrower[key]), gjson.Result.String)
		all := DecodeList(gjson.Parse(wider[key]), gjson.Result.String)
		if len(some) > 0 && coversAll(all, some, isEqual) {
			narrower[key] = wider[key]
		}
	}
	return maps.Equal(narrower, wider)
}

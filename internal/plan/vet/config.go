package vet

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mitchellh/mapstructure"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag/spelling"
)

// No message here repeats a value, since any may be a credential.

// decode reads a setting as the server does. That is from JSON, and loosely,
// so that "1" is a number and a text is a list of one element.
func decode[T any](config acl.Config, key string) (value T, ok bool) {
	text, err := json.Marshal(config.Get(key))
	if err != nil {
		return value, false
	}
	var plain any
	if err := json.Unmarshal(text, &plain); err != nil {
		return value, false
	}
	err = mapstructure.WeakDecode(plain, &value)
	return value, err == nil
}

// get is decode for a setting whose type has been checked.
func get[T any](config acl.Config, key string) T {
	value, _ := decode[T](config, key)
	return value
}

// valueType is what one setting must be.
type valueType struct {
	name  string
	takes func(config acl.Config, key string) bool
}

func typeOf[T any](name string) valueType {
	return valueType{name, func(config acl.Config, key string) bool {
		_, ok := decode[T](config, key)
		return ok
	}}
}

var (
	text     = typeOf[string]("text")
	texts    = typeOf[[]string]("a list of texts")
	mapping  = typeOf[map[string]string]("a mapping from text to text")
	boolean  = typeOf[bool]("true or false")
	number   = typeOf[int]("a whole number")
	duration = typeOf[int64]("a number of nanoseconds, such as 30000000000 for 30 seconds")
	anything = typeOf[any]("anything")
)

// valueTypes holds the settings of acl.ConfigKeys that are not text.
var valueTypes = map[string]valueType{
	"AllowedRedirectURIs":        texts,
	"AllowedSTSHeaderValues":     texts,
	"BoundAudiences":             texts,
	"BoundIAMPrincipalARNs":      texts,
	"ClaimMappings":              mapping,
	"ClockSkewLeeway":            duration,
	"ConsulNamespaceOverrides":   mapping,
	"EnableIAMEntityDetails":     boolean,
	"ExpirationLeeway":           duration,
	"IAMEntityTags":              texts,
	"JWTSupportedAlgs":           texts,
	"JWTValidationPubKeys":       texts,
	"ListClaimMappings":          mapping,
	"MapNamespaces":              boolean,
	"MaxRetries":                 number,
	"NotBeforeLeeway":            duration,
	"OIDCACRValues":              texts,
	"OIDCClientAssertion":        anything,
	"OIDCClientUsePKCE":          boolean,
	"OIDCPostLogoutRedirectURIs": texts,
	"OIDCScopes":                 texts,
	"VerboseOIDCLogging":         boolean,
}

// config checks an auth method's settings, except for what the server has to fetch from the network.
// before is nil for a new auth method.
func (v *vetter) config(before, method *acl.AuthMethod) {
	var accepted acl.Config
	if before != nil {
		accepted = before.Config
	}
	known := acl.ConfigKeys[method.Type]
	// A missing type or config is the planner's to report.
	if known == nil || before != nil && method.Config.Equal(accepted) || before == nil && method.Config == nil {
		return
	}
	typesAreRight := true
	for _, key := range slices.Sorted(maps.Keys(method.Config)) {
		if i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, key) }); i >= 0 {
			typesAreRight = v.valueType(method.Config, key, known[i]) && typesAreRight
		} else if !accepted.Has(key) {
			v.unknownKey(method.Type, key)
		}
	}
	if !typesAreRight {
		return
	}
	switch method.Type {
	case "kubernetes":
		v.kubernetes(method.Config)
	case "jwt":
		v.jwt(method.Config)
	case "oidc":
		v.oidc(method.Config)
	case "aws-iam":
		v.aws(method.Config)
	}
}

func (v *vetter) valueType(config acl.Config, spelt, key string) (ok bool) {
	wanted, special := valueTypes[key]
	if !special {
		wanted = text
	}
	if wanted.takes(config, key) {
		return true
	}
	v.fail(at("config", spelt), "must be "+wanted.name)
	return false
}

// unknownKey only warns of what a later release, or Consul Enterprise, might know.
func (v *vetter) unknownKey(methodType, key string) {
	known := acl.ConfigKeys[methodType]
	certain := v.server.Community && v.server.Release.Has(release.Unstudied) == release.No
	if certain || spelling.Closest(key, known) != "" {
		hint := spelling.HintOrList(key, known)
		v.fail(at("config", key), fmt.Sprintf("is not a setting of a %s auth method%s", methodType, hint))
	} else {
		v.warn(at("config", key), fmt.Sprintf(
			"is not a known setting of a %s auth method; Consul will refuse it unless it knows better", methodType))
	}
}

// require refuses a config in which any of some texts is missing or empty.
func (v *vetter) require(methodType string, config acl.Config, keys ...string) {
	missing := slices.DeleteFunc(keys, func(key string) bool { return get[string](config, key) != "" })
	if len(missing) > 0 {
		v.fail(at("config"), fmt.Sprintf("a %s auth method needs %s", methodType, strings.Join(missing, ", ")))
	}
}

// check refuses a text that is given and fails a test.
func (v *vetter) check(config acl.Config, key string, valid func(string) bool, message string) {
	if value := get[string](config, key); value != "" && !valid(value) {
		v.fail(at("config", key), message)
	}
}

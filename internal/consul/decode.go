package consul

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// Objects are read with gjson, because the client library's structs drop what they do
// not know, a legacy token's rules among it.

var decoders = map[acl.Kind]func(gjson.Result) acl.Object{
	acl.PolicyKind:      func(j gjson.Result) acl.Object { return decodePolicy(j) },
	acl.RoleKind:        func(j gjson.Result) acl.Object { return &acl.Role{Meta: decodeMeta(j, "ID"), Grants: decodeGrants(j)} },
	acl.TokenKind:       func(j gjson.Result) acl.Object { return decodeToken(j) },
	acl.AuthMethodKind:  func(j gjson.Result) acl.Object { return decodeAuthMethod(j) },
	acl.BindingRuleKind: func(j gjson.Result) acl.Object { return decodeBindingRule(j) },
}

func decodeMeta(j gjson.Result, idField string) acl.Meta {
	meta := acl.Meta{ID: j.Get(idField).Str, Name: j.Get("Name").Str, Raw: j.Raw}
	meta.Description, meta.Marker = acl.SplitMarker(j.Get("Description").Str)
	return meta
}

func each[T any](list gjson.Result, decode func(gjson.Result) T) (elements []T) {
	if list.IsArray() {
		list.ForEach(func(_, element gjson.Result) bool {
			elements = append(elements, decode(element))
			return true
		})
	}
	return elements
}

func texts(list gjson.Result) []string { return each(list, gjson.Result.String) }

// variables folds names to lower case, as users write them.
func variables(j gjson.Result) (values map[string]string) {
	for name, value := range j.Map() {
		if value.String() == "" {
			continue
		}
		if values == nil {
			values = map[string]string{}
		}
		values[strings.ToLower(name)] = value.String()
	}
	return values
}

func decodePolicy(j gjson.Result) *acl.Policy {
	policy := &acl.Policy{Meta: decodeMeta(j, "ID"), Datacenters: texts(j.Get("Datacenters")), Hash: j.Get("Hash").Str}
	policy.Rules = &acl.Rules{Text: j.Get("Rules").Str}
	return policy
}

func decodeLink(j gjson.Result) acl.Link {
	return acl.Link{ID: j.Get("ID").Str, Name: j.Get("Name").Str}
}

func decodeGrants(j gjson.Result) (grants acl.Grants) {
	j.ForEach(func(key, list gjson.Result) bool {
		switch key.Str {
		case "Policies":
			grants.Policies = each(list, decodeLink)
		case "Roles":
			grants.Roles = each(list, decodeLink)
		case "ServiceIdentities":
			grants.Services = each(list, func(j gjson.Result) acl.ServiceIdentity {
				return acl.ServiceIdentity{Name: j.Get("ServiceName").Str, Datacenters: texts(j.Get("Datacenters"))}
			})
		case "NodeIdentities":
			grants.Nodes = each(list, func(j gjson.Result) acl.NodeIdentity {
				return acl.NodeIdentity{Name: j.Get("NodeName").Str, Datacenter: j.Get("Datacenter").Str}
			})
		case "TemplatedPolicies":
			grants.Templates = each(list, func(j gjson.Result) acl.Template {
				return acl.Template{Name: j.Get("TemplateName").Str, Variables: variables(j.Get("TemplateVariables")), Datacenters: texts(j.Get("Datacenters"))}
			})
		}
		return true
	})
	return grants
}

func decodeToken(j gjson.Result) *acl.Token {
	token := &acl.Token{Meta: decodeMeta(j, "AccessorID"), Grants: decodeGrants(j), Local: j.Get("Local").Bool(), AuthMethod: j.Get("AuthMethod").Str}
	token.Name = token.Marker.Name
	if secret := j.Get("SecretID").Str; secret != acl.Hidden {
		token.Secret = secret
	}
	created := j.Get("CreateTime").Time()
	if expires := j.Get("ExpirationTime").Time(); !expires.IsZero() {
		token.Lifetime = expires.Sub(created).Round(time.Second)
	}
	// The legacy API sets no creation time, and gives no link but to a management token.
	bare := token.Count() == 0 || token.Count() == 1 && token.IsManagement()
	token.Suspect = j.Get("Legacy").Bool() || j.Get("Rules").Str != "" || bare && created.IsZero()
	return token
}

func decodeAuthMethod(j gjson.Result) *acl.AuthMethod {
	method := &acl.AuthMethod{Meta: decodeMeta(j, "Name"), Type: j.Get("Type").Str, DisplayName: j.Get("DisplayName").Str, TokenLocality: j.Get("TokenLocality").Str}
	method.MaxTokenTTL, _ = time.ParseDuration(j.Get("MaxTokenTTL").Str) // absent is none
	method.Config = decodeObject(j.Get("Config").Raw)
	return method
}

func decodeBindingRule(j gjson.Result) *acl.BindingRule {
	rule := &acl.BindingRule{
		Meta: decodeMeta(j, "ID"), AuthMethod: j.Get("AuthMethod").Str, Selector: j.Get("Selector").Str,
		BindType: j.Get("BindType").Str, BindName: j.Get("BindName").Str, BindVars: variables(j.Get("BindVars")),
	}
	rule.Name, rule.Description = acl.SplitRuleName(rule.Description)
	return rule
}

// decodeObject keeps numbers as they are written. It gives an empty map for anything but an object.
func decodeObject(raw string) map[string]any {
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil || object == nil {
		return map[string]any{}
	}
	return object
}

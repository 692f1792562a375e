package access

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// key builds a key for a map from fields. Each text and list comes with its length, so no two values run together.
type key []byte

func (k *key) number(n int) { *k = binary.AppendVarint(*k, int64(n)) }

func (k *key) flag(isSet bool) { *k = strconv.AppendBool(*k, isSet) }

func (k *key) text(text string) {
	k.number(len(text))
	*k = append(*k, text...)
}

func (k *key) texts(list []string) {
	k.number(len(list))
	for _, text := range list {
		k.text(text)
	}
}

func (k *key) match(r NameMatch) {
	k.text(r.Name)
	k.flag(r.Prefix)
}

func (k *key) links(list []acl.Link) {
	k.number(len(list))
	for _, link := range list {
		k.text(link.ID)
		k.text(link.Name)
	}
}

// identities adds all that grants have besides their links.
func (k *key) identities(grants acl.Grants) {
	k.number(len(grants.Services))
	for _, service := range grants.Services {
		k.text(service.Name)
		k.texts(service.Datacenters)
	}
	k.number(len(grants.Nodes))
	for _, node := range grants.Nodes {
		k.text(node.Name)
		k.text(node.Datacenter)
	}
	k.number(len(grants.Templates))
	for _, template := range grants.Templates {
		k.text(template.Name)
		k.texts(template.Datacenters)
		k.number(len(template.Variables))
		for _, name := range slices.Sorted(maps.Keys(template.Variables)) {
			k.text(name)
			k.text(template.Variables[name])
		}
	}
}

func (k *key) route(r Route) {
	k.flag(r.IsDefault)
	k.flag(r.Role != nil)
	if r.Role != nil {
		k.text(r.Role.Name)
	}
}

func (k *key) rule(rule rules.Rule) {
	k.texts([]string{
		string(rule.Resource), rule.Name, string(rule.Policy), string(rule.Intentions), rule.Extra,
		rule.Scope.Partition.Word, rule.Scope.Partition.Name, rule.Scope.Namespace.Word, rule.Scope.Namespace.Name,
	})
	k.flag(rule.Prefix)
}

// place adds whether a token exists, and where it is valid.
func (k *key) place(token *acl.Token) {
	k.flag(token != nil)
	if token != nil {
		k.flag(token.Local)
		k.text(token.OtherDatacenter)
	}
}

func (k *key) parts(list []*part) {
	k.number(len(list))
	for _, p := range list {
		k.number(p.id)
	}
}

// LoginKey is equal for two descriptions of the same logins.
func LoginKey(authMethod string, conditions []string) string {
	var k key
	k.text(authMethod)
	k.texts(conditions)
	return string(k)
}

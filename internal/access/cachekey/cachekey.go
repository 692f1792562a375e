// Package cachekey builds the keys by which the evaluator and its users tell that two cases are alike. It is pure.
package cachekey

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// Key builds a key for a map from fields. Each text and list comes with its length, so no two values run together.
type Key []byte

// Number adds a number to the key.
func (k *Key) Number(n int) { *k = binary.AppendVarint(*k, int64(n)) }

// Flag adds a boolean.
func (k *Key) Flag(isSet bool) { *k = strconv.AppendBool(*k, isSet) }

// Text adds a text.
func (k *Key) Text(text string) {
	k.Number(len(text))
	*k = append(*k, text...)
}

// Texts adds a list, in its order.
func (k *Key) Texts(list []string) {
	k.Number(len(list))
	for _, text := range list {
		k.Text(text)
	}
}

// Links adds a list, in its order.
func (k *Key) Links(list []acl.Link) {
	k.Number(len(list))
	for _, link := range list {
		k.Text(link.ID)
		k.Text(link.Name)
	}
}

// Identities adds all that grants have besides their links.
func (k *Key) Identities(grants acl.Grants) {
	k.Number(len(grants.Services))
	for _, service := range grants.Services {
		k.Text(service.Name)
		k.Texts(service.Datacenters)
	}
	k.Number(len(grants.Nodes))
	for _, node := range grants.Nodes {
		k.Text(node.Name)
		k.Text(node.Datacenter)
	}
	k.Number(len(grants.Templates))
	for _, template := range grants.Templates {
		k.Text(template.Name)
		k.Texts(template.Datacenters)
		k.Number(len(template.Variables))
		for _, name := range slices.Sorted(maps.Keys(template.Variables)) {
			k.Text(name)
			k.Text(template.Variables[name])
		}
	}
}

// Rule adds all that a rule says.
func (k *Key) Rule(rule rules.Rule) {
	k.Texts([]string{
		string(rule.Resource), rule.Name, string(rule.Policy), string(rule.Intentions), rule.Extra,
		rule.Scope.Partition.Word, rule.Scope.Partition.Name, rule.Scope.Namespace.Word, rule.Scope.Namespace.Name,
	})
	k.Flag(rule.Prefix)
	k.Flag(rule.Sentinel)
}

// Place adds whether a token exists, and where it is valid.
func (k *Key) Place(token *acl.Token) {
	k.Flag(token != nil)
	if token != nil {
		k.Flag(token.Local)
		k.Text(token.OtherDatacenter)
	}
}

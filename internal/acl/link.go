package acl

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"keyward/internal/option"
)

// Link points to a policy or role. A task gives either its ID or its name, and the planner fills in the other.
type Link struct{ ID, Name string }

// LinkTo returns a link to an object.
func LinkTo(o Object) Link { return Link{ID: o.Base().ID, Name: o.Base().Name} }

// DecodeLink reads a link from Consul's JSON.
func DecodeLink(j gjson.Result) Link { return Link{ID: j.Get("ID").Str, Name: j.Get("Name").Str} }

func (l Link) String() string      { return cmp.Or(l.Name, l.ID) }
func (l Link) key(LinkMode) string { return strings.ToLower(l.String()) }
func (l Link) export() any         { return l.String() }

// encode links by name alone to an object that the same plan creates.
func (l Link) encode() jsonObject { return jsonObject{"ID": knownID(l.ID), "Name": l.Name} }

func links(kind string) valueType[[]Link] {
	mapping := option.Struct(func(l *Link) []option.Option {
		return []option.Option{
			{
				Name: "name", Value: option.Into(&l.Name, option.Text), IfEmpty: "give a name",
				Doc: "The name of the " + kind + ".",
			},
			{
				Name: "id", Value: option.Into(&l.ID, option.Text), IfEmpty: "give an ID",
				Doc: "The ID of the " + kind + ", in place of its name.",
			},
		}
	})
	return newGrantList(option.Convert(mapping, checkLink), DecodeLink, unmerged)
}

func checkLink(in option.Input, parsed option.Parsed[Link]) (Link, bool) {
	hasName, hasID := parsed.Value.Name != "", parsed.Value.ID != ""
	if hasName == hasID && !parsed.Invalid {
		in.Errorf("needs name or id, and not both")
	}
	return parsed.Value, true
}

// ObjectRef is something by which Consul can find one object.
// A policy or role has a Name, and a token one of the others.
type ObjectRef struct {
	Kind                   Kind
	Name, Accessor, Secret string
}

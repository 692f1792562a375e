package acl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/acl/release"
	"keyward/internal/option"
)

// Grants is everything through which a role or token gets access.
type Grants struct {
	Policies  []Link
	Roles     []Link
	Services  []ServiceIdentity
	Nodes     []NodeIdentity
	Templates []Template
}

// grantHolder is a role or a token.
type grantHolder interface{ grants() *Grants }

func (g *Grants) grants() *Grants { return g }

// GrantsOf returns the grants of a role or token. Any other object has none.
func GrantsOf(o Object) Grants {
	if holder, ok := o.(grantHolder); ok {
		return *holder.grants()
	}
	return Grants{}
}

// WithGrants returns a copy of a role or token that has other grants.
func WithGrants(o Object, grants Grants) Object {
	copied := Copy(o)
	*copied.(grantHolder).grants() = grants
	return copied
}

// Count is the number of links and identities.
func (g *Grants) Count() int {
	return len(g.Policies) + len(g.Roles) + len(g.Services) + len(g.Nodes) + len(g.Templates)
}

// Joined returns the links and identities that either of two grants has.
func (g Grants) Joined(other Grants) Grants {
	joined := &Token{Grants: g}
	Modify(joined, &Token{Grants: other}, grantFields, AddLinks)
	return joined.Grants
}

// Within returns the grants without the links to what an estate does not have.
func (g Grants) Within(estate *Estate) Grants {
	existing := func(kind Kind, links []Link) []Link {
		return slices.DeleteFunc(slices.Clone(links), func(link Link) bool { return estate.Linked(kind, link) == nil })
	}
	g.Policies, g.Roles = existing(PolicyKind, g.Policies), existing(RoleKind, g.Roles)
	return g
}

// SameGrants reports whether two grants have the same identities, and links of the same names, in any order.
func (g Grants) SameGrants(other Grants) bool { return Same(&Token{Grants: g}, &Token{Grants: other}) }

// SameIdentities reports whether two grants have the same identities and templates, in the same order.
func (g Grants) SameIdentities(other Grants) bool {
	sameService := func(a, b ServiceIdentity) bool {
		return a.Name == b.Name && slices.Equal(a.Datacenters, b.Datacenters)
	}
	sameTemplate := func(a, b Template) bool { return a.String() == b.String() }
	return slices.EqualFunc(g.Services, other.Services, sameService) && slices.Equal(g.Nodes, other.Nodes) &&
		slices.EqualFunc(g.Templates, other.Templates, sameTemplate)
}

func (g *Grants) linked(e *Estate) []Object {
	var objects []Object
	for _, link := range g.Policies {
		objects = append(objects, e.Get(PolicyKind, link.ID))
	}
	for _, link := range g.Roles {
		objects = append(objects, e.Get(RoleKind, link.ID))
	}
	return objects
}

// The fields that hold grants.
var (
	grantFields = FieldSet{policiesField, rolesField, servicesField, nodesField, templatesField}

	policiesField = &Field{
		Option: option.Option{
			Name: "policies", Shorthand: "name",
			Doc: "The policies to link. Each is a plain name or a mapping.",
		},
		JSON:  "Policies",
		Value: stored(links("policy"), func(h grantHolder) *[]Link { return &h.grants().Policies }),
	}
	rolesField = &Field{
		Option: option.Option{
			Name: "roles", Shorthand: "name",
			Doc: "The roles to link. Each is a plain name or a mapping.",
		},
		JSON:  "Roles",
		Value: stored(links("role"), func(h grantHolder) *[]Link { return &h.grants().Roles }),
	}
	servicesField = &Field{
		Option: option.Option{
			Name: "service_identities", Shorthand: "service_name",
			Doc: "The service identities. Each is a plain name or a mapping.",
		},
		JSON:  "ServiceIdentities",
		Value: stored(serviceIdentities, func(h grantHolder) *[]ServiceIdentity { return &h.grants().Services }),
	}
	nodesField = &Field{
		Option: option.Option{Name: "node_identities", Doc: "The node identities. They need Consul 1.8.1 or later."},
		JSON:   "NodeIdentities",
		Since:  release.NodeIdentities,
		Value:  stored(nodeIdentities, func(h grantHolder) *[]NodeIdentity { return &h.grants().Nodes }),
	}
	templatesField = &Field{
		Option: option.Option{
			Name: "templated_policies", Shorthand: "template_name",
			Doc: "The templated policies. Each is a plain name or a mapping. They need Consul 1.17 or later.",
		},
		JSON:  "TemplatedPolicies",
		Since: release.Templates,
		Value: stored(templates, func(h grantHolder) *[]Template { return &h.grants().Templates }),
	}
)

// LinkMode says how the lists that a task gives relate to the existing ones.
type LinkMode string

// The link modes. The zero LinkMode works as ExactLinks.
const (
	ExactLinks  LinkMode = "exact"
	AddLinks    LinkMode = "add"
	RemoveLinks LinkMode = "remove"
)

// grant is one element of a list in Grants.
type grant interface {
	// String shows the grant in a diff. Two grants are equal if their texts are.
	fmt.Stringer
	// key is equal for two grants that count as one when lists are combined.
	key(mode LinkMode) string
	encode() jsonObject
	export() any
}

// grantList is the type of a list in which order and repeats do not count, because they grant nothing.
type grantList[G grant] struct {
	list          option.Type[[]G]
	decodeElement func(gjson.Result) G
	// merge joins the grants that the server would join.
	merge func([]G) []G
}

func newGrantList[G grant](element option.Type[G], decode func(gjson.Result) G, merge func([]G) []G) grantList[G] {
	return grantList[G]{option.ListOf(element), decode, merge}
}

func unmerged[G grant](list []G) []G { return list }

func (t grantList[G]) option() option.Type[[]G]     { return t.list }
func (t grantList[G]) decode(j gjson.Result) []G    { return DecodeList(j, t.decodeElement) }
func (grantList[G]) isEmpty(list []G) bool          { return len(list) == 0 }
func (t grantList[G]) equal(a, b []G) bool          { return slices.Equal(t.texts(a), t.texts(b)) }
func (t grantList[G]) describe(list, _ []G) display { return bullets(t.texts(list)) }

func (t grantList[G]) texts(list []G) []string {
	if len(list) == 0 {
		return nil
	}
	var texts []string
	for _, element := range t.merge(list) {
		texts = append(texts, element.String())
	}
	return Sorted(texts)
}

func (grantList[G]) encode(list []G) any {
	var encoded []any
	for _, element := range list {
		fields := element.encode()
		maps.DeleteFunc(fields, func(_ string, value any) bool { return isBlank(value) })
		encoded = append(encoded, fields)
	}
	return encoded
}

func (t grantList[G]) export(list []G) any {
	byText := map[string]G{}
	for _, element := range t.merge(list) {
		byText[element.String()] = element
	}
	var exported []any
	for _, text := range t.texts(list) {
		exported = append(exported, byText[text].export())
	}
	return exported
}

func (t grantList[G]) update(existing, given []G, mode LinkMode) []G {
	candidates := given
	skipped := map[string]bool{}
	switch mode {
	case ExactLinks:
	case AddLinks:
		candidates = slices.Concat(existing, given)
	case RemoveLinks:
		candidates = existing
		for _, element := range given {
			skipped[element.key(mode)] = true
		}
	}
	var result []G
	for _, element := range candidates {
		key := element.key(mode)
		if !skipped[key] {
			result = append(result, element)
		}
		skipped[key] = true
	}
	return t.merge(result)
}

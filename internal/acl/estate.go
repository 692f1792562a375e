package acl

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// Estate is a cluster's ACL objects, or as many kinds of them as have been loaded.
type Estate struct {
	// CallerID is the accessor of the token that we act with.
	CallerID string
	// Locked is true if some run held the lock when the policies were listed.
	Locked bool
	// InSecondary is true in a secondary datacenter. IsCopy is true if the global objects were read there too.
	InSecondary, IsCopy bool
	// Unreached holds the other datacenters whose local objects were wanted but could not be listed, with the reason.
	// It is nil until they have been asked.
	Unreached map[string]diag.Text
	// Issuers are those that a request declares.
	Issuers []*Issuer
	// Expired holds the tokens that a request lists, and that are missing because their time is over.
	Expired []*Token
	Loaded  map[Kind]bool
	byID    map[key]Object
	byName  map[key]Object
	removed map[key]bool
}

type key struct {
	kind Kind
	text string
}

// keyOf folds case, as Consul does for IDs and names.
func keyOf(kind Kind, text string) key { return key{kind, strings.ToLower(text)} }

// NewEstate returns an estate with nothing in it.
func NewEstate() *Estate {
	return &Estate{
		Loaded:  map[Kind]bool{},
		byID:    map[key]Object{},
		byName:  map[key]Object{},
		removed: map[key]bool{},
	}
}

// Clone returns an estate that shares its objects with e.
func (e *Estate) Clone() *Estate {
	clone := *e
	clone.Loaded = maps.Clone(e.Loaded)
	clone.byID = maps.Clone(e.byID)
	clone.byName = maps.Clone(e.byName)
	clone.removed = maps.Clone(e.removed)
	return &clone
}

// Put adds an object, or replaces the one that has its ID.
func (e *Estate) Put(o Object) {
	id := keyOf(o.Kind(), o.Base().ID)
	if o.Kind().HasUniqueNames() {
		e.forgetName(e.byID[id]) // it may have been renamed
		e.byName[keyOf(o.Kind(), o.Base().Name)] = o
	}
	e.byID[id] = o
}

func (e *Estate) forgetName(o Object) {
	if o == nil {
		return
	}
	if name := keyOf(o.Kind(), o.Base().Name); e.byName[name] == o {
		delete(e.byName, name)
	}
}

// loginObject is a binding rule or a token, either of which can belong to an auth method.
type loginObject interface{ authMethodName() string }

// RemoveAlone deletes an object, and nothing that depends on it.
func (e *Estate) RemoveAlone(o Object) {
	id := keyOf(o.Kind(), o.Base().ID)
	e.forgetName(e.byID[id])
	delete(e.byID, id)
	e.removed[id] = true
}

// Remove deletes an object. Like Consul, it deletes an auth method's binding rules and tokens with it.
func (e *Estate) Remove(o Object) {
	e.RemoveAlone(o)
	if o.Kind() != AuthMethodKind {
		return
	}
	maps.DeleteFunc(e.byID, func(_ key, other Object) bool {
		dependent, ok := other.(loginObject)
		return ok && other.Base().OtherDatacenter == "" && strings.EqualFold(dependent.authMethodName(), o.Base().Name)
	})
}

// Apply makes a change to the estate.
func (e *Estate) Apply(c Change) {
	if c.After == nil {
		e.Remove(c.Before)
	} else {
		e.Put(c.After)
	}
}

// Get returns the object with an ID, or nil.
func (e *Estate) Get(kind Kind, id string) Object { return e.byID[keyOf(kind, id)] }

// Named returns the policy, auth method or role with a name, or nil.
func (e *Estate) Named(kind Kind, name string) Object { return e.byName[keyOf(kind, name)] }

// Linked returns the object that a link points to, or nil.
func (e *Estate) Linked(kind Kind, link Link) Object {
	if link.ID != "" {
		return e.Get(kind, link.ID)
	}
	return e.Named(kind, link.Name)
}

// WasRemoved reports whether a plan has removed an object. A link to it then grants nothing,
// whereas a link to an object that we merely cannot see might grant anything.
func (e *Estate) WasRemoved(kind Kind, id string) bool { return e.removed[keyOf(kind, id)] }

// Token returns the token with an accessor, or nil.
func (e *Estate) Token(accessor string) *Token {
	token, _ := e.Get(TokenKind, accessor).(*Token)
	return token
}

// Caller returns the token that we act with. It is nil if that lives in another namespace.
func (e *Estate) Caller() *Token { return e.Token(e.CallerID) }

// Objects goes through all the objects, in no particular order.
func (e *Estate) Objects() iter.Seq[Object] { return maps.Values(e.byID) }

// All returns the objects of type T, which may be Object itself, sorted by kind and label.
func All[T Object](e *Estate) []T { return Select(e, func(T) bool { return true }) }

// Select is All for the objects that pass a test. It sorts only those.
func Select[T Object](e *Estate, passes func(T) bool) (list []T) {
	type labelled struct {
		object T
		kind   Kind
		label  string // a token's takes a search for its secret
	}
	var found []labelled
	for _, o := range e.byID {
		if typed, ok := o.(T); ok && passes(typed) {
			found = append(found, labelled{typed, o.Kind(), o.Label()})
		}
	}
	slices.SortFunc(found, func(a, b labelled) int {
		if order := cmp.Or(cmp.Compare(a.kind, b.kind), strings.Compare(a.label, b.label)); order != 0 {
			return order
		}
		return Compare(a.object, b.object)
	})
	for _, one := range found {
		list = append(list, one.object)
	}
	return list
}

// Here is All without the objects of other datacenters.
func Here[T Object](e *Estate) []T {
	return Select(e, func(o T) bool { return o.Base().OtherDatacenter == "" })
}

// Compare orders objects by kind, label and generation.
func Compare(a, b Object) int {
	if order := cmp.Or(cmp.Compare(a.Kind(), b.Kind()), strings.Compare(a.Label(), b.Label())); order != 0 {
		return order
	}
	x, y := a.Base(), b.Base()
	return cmp.Or(cmp.Compare(x.Marker.Generation, y.Marker.Generation), strings.Compare(x.ID, y.ID))
}

// Manageable reports whether a user could declare and own an object. That excludes
// built-in objects, the tokens of logins, the token that we act with, and the objects of other datacenters.
func (e *Estate) Manageable(o Object) bool {
	if token, ok := o.(*Token); ok && (token.AuthMethod != "" || token.ID == e.CallerID) {
		return false
	}
	return !BuiltIn(o) && o.Base().OtherDatacenter == ""
}

// Uses returns the objects that o links to.
func (e *Estate) Uses(o Object) []Object {
	// The auth method of another datacenter's object is not the one of that name here.
	isElsewhere := o.Base().OtherDatacenter != ""
	return slices.DeleteFunc(o.uses(e), func(used Object) bool { return used == nil || isElsewhere && used.IsLocal() })
}

// Reach returns a token with everything that its access depends on.
func (e *Estate) Reach(token *Token) []Object {
	reach := []Object{token}
	for i := 0; i < len(reach); i++ {
		reach = append(reach, e.Uses(reach[i])...)
	}
	return reach
}

// Datacenters returns those that some policy, identity or template is limited to.
func (e *Estate) Datacenters() (names []string) {
	for _, o := range e.byID {
		if policy, ok := o.(*Policy); ok {
			names = append(names, policy.Datacenters...)
		}
		grants := GrantsOf(o)
		for _, service := range grants.Services {
			names = append(names, service.Datacenters...)
		}
		for _, node := range grants.Nodes {
			names = append(names, node.Datacenter)
		}
		for _, template := range grants.Templates {
			names = append(names, template.Datacenters...)
		}
	}
	return Sorted(names)
}

// IsID returns a test for whether a UUID, with or without its hyphens, is that of some object.
func (e *Estate) IsID() func(uuid string) bool {
	ids := map[string]bool{}
	for o := range e.Objects() {
		ids[redact.Digits(o.Base().ID)] = true
	}
	return func(uuid string) bool { return ids[redact.Digits(uuid)] }
}

// HidesSecrets reports whether the secret of some token is not known, as none is to a caller that may only read.
func (e *Estate) HidesSecrets() bool {
	for _, o := range e.byID {
		if token, isToken := o.(*Token); isToken && token.Secret == "" && token.IsStored() && !BuiltIn(token) {
			return true
		}
	}
	return false
}

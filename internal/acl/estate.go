package acl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Estate is a cluster's ACL objects, or as many kinds of them as have been loaded.
type Estate struct {
	// CallerID is the accessor of the token that we act with.
	CallerID string
	// Claimed is true if some run held the claim when the policies were listed.
	Claimed bool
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
	return &Estate{Loaded: map[Kind]bool{}, byID: map[key]Object{}, byName: map[key]Object{}, removed: map[key]bool{}}
}

// Clone returns an estate that shares its objects with e.
func (e *Estate) Clone() *Estate {
	clone := *e
	clone.byID, clone.byName, clone.removed = maps.Clone(e.byID), maps.Clone(e.byName), maps.Clone(e.removed)
	return &clone
}

// Put adds an object, or replaces the one with its ID.
func (e *Estate) Put(o Object) {
	e.byID[keyOf(o.Kind(), o.Base().ID)] = o
	if o.Kind() < TokenKind {
		e.byName[keyOf(o.Kind(), o.Base().Name)] = o
	}
}

// Remove deletes an object and, as Consul does, an auth method's rules and tokens.
func (e *Estate) Remove(o Object) {
	delete(e.byID, keyOf(o.Kind(), o.Base().ID))
	delete(e.byName, keyOf(o.Kind(), o.Base().Name))
	e.removed[keyOf(o.Kind(), o.Base().ID)] = true
	if o.Kind() == AuthMethodKind {
		maps.DeleteFunc(e.byID, func(_ key, other Object) bool { return strings.EqualFold(methodOf(other), o.Base().Name) })
	}
}

func methodOf(o Object) string {
	switch v := o.(type) {
	case *Token:
		return v.AuthMethod
	case *BindingRule:
		return v.AuthMethod
	}
	return ""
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

// WasRemoved tells a link that a plan has emptied from one that we cannot follow.
func (e *Estate) WasRemoved(kind Kind, id string) bool { return e.removed[keyOf(kind, id)] }

// Token returns the token with an accessor, or nil.
func (e *Estate) Token(accessor string) *Token {
	token, _ := e.Get(TokenKind, accessor).(*Token)
	return token
}

// All returns the objects of type T, which may be Object itself, by kind and label.
func All[T Object](e *Estate) []T {
	var list []T
	for _, o := range e.byID {
		if typed, ok := o.(T); ok {
			list = append(list, typed)
		}
	}
	slices.SortFunc(list, func(a, b T) int { return Compare(a, b) })
	return list
}

// Compare orders objects by kind, label and generation.
func Compare(a, b Object) int {
	if order := cmp.Or(cmp.Compare(a.Kind(), b.Kind()), strings.Compare(a.Label(), b.Label())); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Base().Marker.Generation, b.Base().Marker.Generation), strings.Compare(a.Base().ID, b.Base().ID))
}

// Manageable reports whether an object is one that a user could declare and own:
// not built in, not made by a login, and not the token that we act with.
func (e *Estate) Manageable(o Object) bool {
	token, isToken := o.(*Token)
	return !BuiltIn(o) && (!isToken || token.AuthMethod == "" && token.ID != e.CallerID)
}

// Uses returns the objects that o links to.
func (e *Estate) Uses(o Object) []Object {
	var used []Object
	if rule, isRule := o.(*BindingRule); isRule {
		if kind, ok := map[string]Kind{"role": RoleKind, "policy": PolicyKind}[rule.BindType]; ok {
			used = append(used, e.Named(kind, rule.BindName))
		}
	}
	grants := GrantsOf(o)
	for _, link := range grants.Policies {
		used = append(used, e.Get(PolicyKind, link.ID))
	}
	for _, link := range grants.Roles {
		used = append(used, e.Get(RoleKind, link.ID))
	}
	if method := methodOf(o); method != "" {
		used = append(used, e.Named(AuthMethodKind, method))
	}
	return slices.DeleteFunc(used, func(o Object) bool { return o == nil })
}

// Reach returns a token with everything that its access depends on.
func (e *Estate) Reach(token *Token) []Object {
	reach := []Object{token}
	for i := 0; i < len(reach); i++ {
		reach = append(reach, e.Uses(reach[i])...)
	}
	return reach
}

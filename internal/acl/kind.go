package acl

import (
	"maps"
	"slices"
	"strings"
)

// Kind is one of the five kinds of object.
type Kind int

// The kinds are in dependency order, so an object links only to kinds before its own.
const (
	PolicyKind Kind = iota
	AuthMethodKind
	RoleKind
	TokenKind
	BindingRuleKind
)

// kindInfo describes a kind to the code that treats all kinds alike.
type kindInfo struct {
	key, listKey string
	newObject    func() Object
	fields       []*Field
	// idInJSON is the field of Consul's JSON that holds an object's ID.
	idInJSON string
	// uniqueNames is true if Consul keeps two objects from having the same name.
	uniqueNames bool
	// listedInFull is true if Consul's list shows all that a read of one object does.
	listedInFull bool
}

var kinds = map[Kind]*kindInfo{
	PolicyKind:      &policyInfo,
	AuthMethodKind:  &authMethodInfo,
	RoleKind:        &roleInfo,
	TokenKind:       &tokenInfo,
	BindingRuleKind: &bindingRuleInfo,
}

// Kinds lists every kind in dependency order.
var Kinds = slices.Sorted(maps.Keys(kinds))

// AccessKinds are the kinds that a token's access depends on.
var AccessKinds = []Kind{PolicyKind, RoleKind, TokenKind}

// Key is the kind's name in results, such as auth_method.
func (k Kind) Key() string { return kinds[k].key }

// ListKey is the name of the kind's list in an estate, such as auth_methods.
func (k Kind) ListKey() string { return kinds[k].listKey }

// HasUniqueNames reports whether a name is enough to find an object of the kind.
func (k Kind) HasUniqueNames() bool { return kinds[k].uniqueNames }

func (k Kind) String() string { return strings.ReplaceAll(k.Key(), "_", " ") }

package acl

import "github.com/tidwall/gjson"

// Role is a named set of policies and identities.
type Role struct {
	Meta
	Grants
}

var roleInfo = kindInfo{
	key:          "role",
	listKey:      "roles",
	newObject:    func() Object { return &Role{} },
	idInJSON:     "ID",
	uniqueNames:  true,
	listedInFull: true,
	fields: []*Field{
		uniqueNameField("role"),
		DescriptionField,
		ownerField,
		displacedField,
		policiesField,
		servicesField,
		nodesField,
		templatesField,
	},
}

// Kind is RoleKind.
func (*Role) Kind() Kind { return RoleKind }

// IsLocal is false, because roles are replicated.
func (*Role) IsLocal() bool { return false }

func (r *Role) uses(e *Estate) []Object   { return r.linked(e) }
func (*Role) valueFeatures() []Feature    { return nil }
func (*Role) finishDecoding(gjson.Result) {}

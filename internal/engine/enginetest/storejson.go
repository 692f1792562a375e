package enginetest

import (
	"encoding/json"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// Objects go in and out as Consul's JSON, so the field tables are tested too,
// and no caller shares an object with the store.

// createTime is when every token was made, which keeps tests repeatable.
var createTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// asStored adds what the server adds to an object that it stores.
func asStored(o acl.Object, id string) acl.Object {
	fields := acl.JSON(o)
	switch o.Kind() {
	case acl.PolicyKind:
		policy := o.(*acl.Policy)
		fields["ID"] = id
		fields["Hash"] = policy.HashWith(policy.Rules.Text)
	case acl.RoleKind, acl.BindingRuleKind:
		fields["ID"] = id
	case acl.TokenKind:
		fields["CreateTime"] = createTime
		if lifetime := o.(*acl.Token).Lifetime; lifetime != 0 {
			fields["ExpirationTime"] = createTime.Add(lifetime)
		}
		delete(fields, "ExpirationTTL")
	case acl.AuthMethodKind:
	}
	return acl.Decode(o.Kind(), parsed(fields))
}

func (s *Store) listEntry(o acl.Object) acl.Object {
	fields := acl.JSON(o)
	delete(fields, "Rules")
	delete(fields, "Config")
	if s.HidesSecrets {
		delete(fields, "SecretID")
	}
	return acl.DecodeListEntry(o.Kind(), parsed(fields))
}

func reread(o acl.Object) acl.Object { return acl.Decode(o.Kind(), gjson.Parse(o.Base().Raw)) }

func parsed(fields map[string]any) gjson.Result {
	text, _ := json.Marshal(fields) // they all came from JSON, or from the field tables
	return gjson.ParseBytes(text)
}

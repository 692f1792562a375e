package modules

import (
	"fmt"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/option"
	"keyward/internal/plan"
)

// This file has the results that several modules share.

// fields are a module's results, or a part of them.
type fields = map[string]any

var (
	operationReturn = ansible.Return{
		Name: "operation", Type: option.StrName, When: "changed",
		Doc: "What was done, which is `create`, `update` or `remove`.",
	}
	accessReturn = ansible.Return{
		Name: "access_changes", Type: option.ListName, When: "success, or a failure after a write",
		Doc: "Who gains or loses which access. After a failure, it covers what was really written. " +
			"Each element has `text`, `tokens`, `direction`, `access`, `resource`, " +
			"`name` and `prefix`. Where they apply, it also has `except`, `datacenters` and `reason`.",
	}
	transientReturn = ansible.Return{
		Name: "transient_access", Type: option.ListName, When: "success",
		Doc: "The access that a token has only between two writes, in the same form as `access_changes`. " +
			"It is empty unless no safe order of the writes was found.",
	}
)

// objectJSON returns an object as Consul shows it, without what must not be in a result.
func objectJSON(o acl.Object, withSecret bool) fields {
	if o == nil {
		return nil
	}
	object := acl.JSON(o)
	if method, ok := o.(*acl.AuthMethod); ok {
		object["Config"] = method.Config.Masked()
	}
	if token, ok := o.(*acl.Token); ok && token.IsExposed() {
		object["Description"] = acl.Hidden
	}
	if !withSecret {
		delete(object, "SecretID")
	} else if o.Kind() == acl.TokenKind && object["SecretID"] == nil {
		object["SecretID"] = nil // a later task in check mode may refer to it
	}
	return object
}

// nameOf returns the fields by which a list in a result refers to an object.
func nameOf(o acl.Object) fields {
	entry := fields{"name": o.Label()}
	if generation := o.Base().Marker.Generation; generation > 1 {
		entry["generation"] = generation
	}
	return entry
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// consequences is the end of a diff. It names the secret files, and says who gains and loses what.
func consequences(p *plan.Plan) string {
	var text strings.Builder
	for _, delivery := range p.Deliveries {
		fmt.Fprintln(&text, delivery)
	}
	text.WriteString(describeAccess("", p.Access))
	text.WriteString(describeAccess("between two writes, ", p.Order.Transient))
	return text.String()
}

func describeAccess(prefix string, changes []access.Change) string {
	var text strings.Builder
	for _, change := range changes {
		fmt.Fprintln(&text, prefix+change.String())
	}
	return text.String()
}

func accessChanges(changes []access.Change) []fields {
	list := make([]fields, len(changes))
	for i, change := range changes {
		list[i] = accessChange(change)
	}
	return list
}

func accessChange(change access.Change) fields {
	entry := fields{
		"text":      change.String(),
		"tokens":    change.Names(),
		"direction": change.Direction,
		"access":    change.Levels,
		"resource":  change.Resource,
		"name":      change.Name,
		"prefix":    change.Prefix,
	}
	var except []fields
	for _, region := range change.Except {
		except = append(except, fields{"name": region.Name, "prefix": region.Prefix})
	}
	if len(except) > 0 {
		entry["except"] = except
	}
	if len(change.Datacenters) > 0 {
		entry["datacenters"] = change.Datacenters
	}
	if change.Reason != "" {
		entry["reason"] = change.Reason
	}
	return entry
}

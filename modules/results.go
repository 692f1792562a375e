package modules

import (
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/option"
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
		Name: "access_changes", Type: option.ListName, When: "success, a refusal, or a failure after a write",
		Doc: "Who gains or loses which access. After a failure, it covers what was really written. " +
			"Each element has `text`, `tokens`, `direction`, `access`, `resource`, " +
			"`name` and `prefix`. Where they apply, it also has `except`, `datacenters` and `reason`.",
	}
	omittedReturn = ansible.Return{
		Name: "access_changes_omitted", Type: option.IntName, When: "access_changes_limit is given",
		Doc: "How many elements the limit has cut from `access_changes`.",
	}
	loginReturn = ansible.Return{
		Name: "login_changes", Type: option.ListName, When: "success, or a refusal",
		Doc: "What the tokens of future logins gain or lose. Each element is like one of `access_changes`, " +
			"but has `auth_method` and `conditions` in place of `tokens`.",
	}
	refusedReturn = ansible.Return{
		Name: "refused", Type: option.BoolName, When: "a refusal",
		Doc: "It is true if a guard stopped the plan before any write. The other results then say what it would have done.",
	}
	transientReturn = ansible.Return{
		Name: "transient_access", Type: option.ListName, When: "success, or a refusal",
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

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

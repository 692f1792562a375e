package modules

import (
	"slices"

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
		Doc:    "What was done, which is `create`, `update` or `remove`.",
		Sample: "create",
	}
	accessReturn = ansible.Return{
		Name: "access_changes", Type: option.ListName, When: "success, a refusal, or a failure after a write",
		Doc: "Who gains or loses which access. After a failure, it covers what was really written.",
		Sample: `[{text: 'token web GAINS read on key "a"', tokens: [web], direction: gains, access: [read],
			resource: key, name: a, prefix: false}]`,
		Fields: append(slices.Clip(shiftFields), tokensField, sharedExceptField),
	}
	omittedReturn = ansible.Return{
		Name: "access_changes_omitted", Type: option.IntName, When: "access_changes_limit is given",
		Doc:    "How many elements the limit has cut from `access_changes`.",
		Sample: "0",
	}
	loginReturn = ansible.Return{
		Name: "login_changes", Type: option.ListName, When: "success, or a refusal",
		Doc: "What the tokens of future logins, and those of issuers, gain or lose.",
		Sample: `[{text: 'logins to "ci" GAIN read on acl', auth_method: ci, conditions: [], direction: gains,
			access: [read], resource: acl, name: "", prefix: false}]`,
		Fields: slices.Concat(shiftFields, loginFields, []ansible.Field{
			{Name: "issuer", Type: option.StrName, Doc: "The name of the issuer, if the change is about one."},
		}),
	}
	connectionReturn = ansible.Return{
		Name: "connection_changes", Type: option.ListName, When: "success, a refusal, or a failure after a write",
		Doc: "Which connections between services open or close. No connection is in two elements.",
		Sample: `[{text: service web GAINS connections to db, source: web, destination: db, direction: gains,
			before: denied, after: allowed}]`,
		Fields: slices.Concat(shiftFields[:2], pairFields, []ansible.Field{
			{Name: "before", Type: option.StrName, Doc: "The verdict before the change. " + verdictDoc},
			{Name: "after", Type: option.StrName, Doc: "The verdict after it."},
			{
				Name: "except", Type: option.ListName,
				Doc: "The connections that a `*` does not stand for, if any, each with `source` and `destination`.",
			},
		}),
	}
	refusedReturn = ansible.Return{
		Name: "refused", Type: option.BoolName, When: "a refusal",
		Doc: "It is true if a guard stopped the plan before any write. " +
			"The other results then say what it would have done.",
		Sample: "true",
	}
	transientReturn = ansible.Return{
		Name: "transient_access", Type: option.ListName, When: "success, or a refusal",
		Doc: "The access that a token has only between two writes, in the same form as `access_changes`. " +
			"It is empty unless no safe order of the writes was found.",
		Sample: "[]",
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
	token, isToken := o.(*acl.Token)
	switch isPlanned := acl.IsPlanned(o.Base().ID); {
	case isPlanned && isToken:
		object["AccessorID"] = acl.PendingID(o)
	case isPlanned:
		object["ID"] = acl.PendingID(o)
	}
	delete(object, "SecretID")
	if isToken && withSecret {
		object["SecretID"] = secretOf(token)
	}
	return object
}

// secretOf is null for a secret that Consul hides from the caller.
func secretOf(token *acl.Token) any {
	if token.Secret == "" && !token.IsStored() {
		return acl.PendingSecret
	}
	return orNull(token.Secret)
}

const pendingDoc = "In check mode, an ID or a secret that has yet to be made is a placeholder, which later tasks know."

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

const verdictDoc = "It is `allowed`, `denied`, `unknown`, or `partial` for some requests."

// sampleID stands for every ID and secret in the samples.
const sampleID = "00000000-0000-4000-8000-000000000000"

var (
	shiftFields = []ansible.Field{
		{Name: "text", Type: option.StrName, Doc: "The change in one line."},
		{Name: "direction", Type: option.StrName, Doc: "It is `gains`, `loses` or `unknown`."},
		{Name: "access", Type: option.ListName, Doc: "The levels that change."},
		{Name: "resource", Type: option.StrName, Doc: "The resource. It is empty if nothing can be said."},
		{Name: "name", Type: option.StrName, Doc: "The name, or the prefix."},
		{Name: "prefix", Type: option.BoolName, Doc: "Whether the change is for every name under `name`."},
		{Name: "except", Type: option.ListName, Doc: "The names that are left out, if any, each with `name` and `prefix`."},
		{Name: "datacenters", Type: option.ListName, Doc: "The datacenters, unless it is for all of them."},
		{Name: "reason", Type: option.StrName, Doc: "Why the direction is unknown, if it is."},
	}
	sharedExceptField = ansible.Field{
		Name: "shared_except", Type: option.DictName,
		Doc: "A list of 100 or more further names that several changes leave out. `list` is its number. " +
			"The first change that has it also has its `names`, in the form of `except`.",
	}
	tokensField = ansible.Field{Name: "tokens", Type: option.ListName, Doc: "The names of the tokens."}
	loginFields = []ansible.Field{
		{Name: "auth_method", Type: option.StrName, Doc: "The auth method of the logins."},
		{Name: "conditions", Type: option.ListName, Doc: "What must be true of a login. Without any, all are meant."},
	}
	pairFields = []ansible.Field{
		{Name: "source", Type: option.StrName, Doc: "The service that connects, or `*`."},
		{Name: "peer", Type: option.StrName, Doc: "The peer that it is in, if any."},
		{Name: "destination", Type: option.StrName, Doc: "The service that it connects to, or `*`."},
	}
	objectFields = []ansible.Field{
		{Name: "kind", Type: option.StrName, Doc: "The kind of object, such as `policy`, or `intention`."},
		{Name: "name", Type: option.StrName, Doc: "Its name. That of an intention is like `web => db`."},
		{Name: "generation", Type: option.IntName, Doc: "The generation, for a token that has been rotated."},
	}
)

// objectSamples show each kind as Consul does.
var objectSamples = map[acl.Kind]string{
	acl.PolicyKind: `{ID: ` + sampleID + `, Name: web, Description: "", Rules: 'operator = "read"'}`,
	acl.RoleKind:   `{ID: ` + sampleID + `, Name: web, Policies: [{ID: ` + sampleID + `, Name: web}]}`,
	acl.TokenKind: `{AccessorID: ` + sampleID + `, SecretID: ` + sampleID + `, Local: false,
		Description: "[keyward name=web]", ServiceIdentities: [{ServiceName: web}]}`,
	acl.AuthMethodKind: `{Name: ci, Type: jwt, Config: {BoundAudiences: [consul]}}`,
	acl.BindingRuleKind: `{ID: ` + sampleID + `, AuthMethod: ci, Selector: value.team == web,
		BindType: role, BindName: web}`,
}

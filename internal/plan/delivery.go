package plan

import (
	"cmp"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/secretfile"
)

// deliver plans the writing of a token's secret file, and returns the subject with it.
// family holds the token's generations.
func (b *builder) deliver(h Header, file *secretfile.File, subject Subject, family ...*acl.Token) Subject {
	if file == nil || !b.once(h.at("secret_file"), "the file "+file.Resolved(), "") {
		return subject
	}
	before, _ := subject.Before.(*acl.Token)
	token, _ := subject.After.(*acl.Token)
	inFile := func(t *acl.Token) bool { return t != nil && file.Content != "" && b.hasSecret(t, file.Content) }
	own := inFile(before) || slices.ContainsFunc(family, inFile)
	switch {
	case token == nil && own:
		b.Deliveries = append(b.Deliveries, Delivery{File: file})
	case token == nil, inFile(before) && file.Private:
	case !own && inFile(b.Live.Token(b.Live.CallerID)):
		b.refuse(h.at("secret_file"), "%s holds the task's own mgmt_token, which would be lost; name another file", file.Path)
	case before != nil && before.Secret == "" && b.whole(before):
		b.refuse(h.at("secret_file"), "Consul hides the secret from a caller without acl = \"write\"; use another mgmt_token")
	default:
		b.Deliveries = append(b.Deliveries, Delivery{file, token})
		subject.Operation = cmp.Or(subject.Operation, acl.Update)
	}
	return subject
}

package plan

import (
	"cmp"
	"slices"

	"keyward/internal/acl"
)

// deliver plans what happens to a token's secret file, and returns the subject with that taken into account.
func (b *builder) deliver(h Header, subject Subject, family generations) Subject {
	if h.SecretFile == "" {
		return subject
	}
	file, at := b.snapshot.Files[h.SecretFile], h.at("secret_file")
	if !b.declare(at, "the file "+file.Resolved, "") {
		return subject
	}
	before, _ := subject.Before.(*acl.Token)
	after, _ := subject.After.(*acl.Token)
	isInFile := func(token *acl.Token) bool {
		return token != nil && file.Content != "" && b.confirmSecret(token, file.Content)
	}
	holdsCurrent := isInFile(before)
	holdsOwn := holdsCurrent || slices.ContainsFunc(family, isInFile)

	switch {
	case after == nil && holdsOwn:
		b.Deliveries = append(b.Deliveries, Delivery{File: file})
	case after == nil:
		// The file holds something else, so it stays.
	case holdsCurrent && file.Private:
		// The file is as it should be.
	case !holdsOwn && isInFile(b.Live.Caller()):
		b.refuse(at, "%s holds the task's own mgmt_token, which would be lost; name another file", file.Path)
	case before != nil && before.Secret == "" && before.Partial:
		b.requireFullRead(before)
	case before != nil && before.Secret == "":
		b.refuse(at, `Consul hides the secret from a caller without acl = "write"; use another mgmt_token`)
	default:
		b.Deliveries = append(b.Deliveries, Delivery{File: file, Token: after})
		subject.Operation = cmp.Or(subject.Operation, acl.Update)
	}
	return subject
}

package plan

import (
	"cmp"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/secretfile"
)

// deliver plans what happens to a token's secret file, and returns the effect with that taken into account.
// givenSecret is the one that the spec names, if any.
func (b *builder) deliver(h Header, effect Effect, family generations, givenSecret string) Effect {
	if !h.SecretFile.IsSet() {
		return effect
	}
	file, at := b.Files[h.SecretFile], h.at("secret_file")
	if !b.declare(at, "the file "+file.Resolved, "") {
		return effect
	}
	before, _ := effect.Before.(*acl.Token)
	after, _ := effect.After.(*acl.Token)
	isInFile := func(token *acl.Token) bool {
		return token != nil && file.Content != "" && b.confirmSecret(token, file.Content)
	}
	isGiven := givenSecret != "" && file.Content == givenSecret
	// Anything else is not even sent to the server as a secret.
	couldBeOwn := acl.CheckSecret(file.Content) == nil
	holdsCurrent := couldBeOwn && isInFile(before) || b.isAssumedToHold(file, before)
	holdsOwn := holdsCurrent || isGiven || couldBeOwn && slices.ContainsFunc(family, isInFile)

	switch {
	case after == nil:
		isDead := !holdsOwn && b.holdsDeadSecret(file)
		if isDead {
			b.warn(at, "%s held a UUID that is the secret of no token here; it is removed", file.Path)
		}
		if holdsOwn || isDead {
			b.Deliveries = append(b.Deliveries, Delivery{File: file})
			effect.Operation = cmp.Or(effect.Operation, acl.Remove)
		}
	case holdsCurrent && (file.Fits || file.Assumed):
		// The file is as it should be.
	case !holdsOwn && !b.checkReplaceable(at, file):
	case before != nil && before.Secret == "" && before.IsListEntry:
		b.requireFullRead(before)
	case before != nil && before.Secret == "" && b.Request.Mode() == Apply:
		b.fail(at, `Consul hides the secret from a caller without acl = "write"; use another mgmt_token`)
	default:
		b.Deliveries = append(b.Deliveries, Delivery{File: file, Token: after, KeepMode: holdsOwn})
		effect.Operation = cmp.Or(effect.Operation, acl.Update)
		b.noteRedelivery(file, append(slices.Clip(family), before), after)
	}
	return effect
}

// isAssumedToHold is for a file that cannot be seen. A comparison of two estates knows whose secret that has.
func (b *builder) isAssumedToHold(file *secretfile.File, token *acl.Token) bool {
	holder := b.Request.Comparison().FileHolders[file.Resolved]
	return file.Assumed && token != nil && (holder == nil || holder.ID == token.ID)
}

// redelivery is a secret file that holds the secret of one token, and gets that of another.
type redelivery struct {
	file     *secretfile.File
	from, to *acl.Token
}

// noteRedelivery passes over a file that holds the secret of one of the token's own generations.
func (b *builder) noteRedelivery(file *secretfile.File, own []*acl.Token, to *acl.Token) {
	if b.Request.IsOneObject() {
		return
	}
	from := b.Request.Comparison().FileHolders[file.Resolved]
	if file.Content != "" && acl.CheckSecret(file.Content) == nil {
		from, _ = b.searchForSecret(file.Content) // the plan is made again after the search
	}
	isOwn := func(token *acl.Token) bool { return token != nil && token.ID == from.ID }
	if from != nil && !slices.ContainsFunc(own, isOwn) {
		b.redeliveries = append(b.redeliveries, redelivery{file, from, to})
	}
}

// holdsDeadSecret is true for a file that holds the secret of no token. When several
// hosts remove one token, it is gone before all but the first can recognise its secret.
func (b *builder) holdsDeadSecret(file *secretfile.File) bool {
	if !acl.IsUUID(file.Content) || b.Existing.Token(file.Content) != nil {
		return false
	}
	holder, searched := b.searchForSecret(file.Content)
	return searched && holder == nil
}

// checkReplaceable rejects to overwrite a file that is more than an unneeded secret.
func (b *builder) checkReplaceable(at diag.Path, file *secretfile.File) bool {
	if file.Content == "" {
		return true
	}
	var holder *acl.Token
	searched := true
	if file.LooksLikeOneSecret() && acl.CheckSecret(file.Content) == nil {
		holder, searched = b.searchForSecret(file.Content)
	}
	switch {
	case !searched: // the plan is made again after the search
	case holder == nil && !acl.IsUUID(file.Content):
		b.fail(at, "%s", file.NotASecretFile())
		return false
	case holder == nil:
		b.warn(at, "%s held a UUID that is the secret of no token here; it is replaced", file.Path)
	case holder.ID == b.Existing.CallerID:
		b.fail(at, "%s holds the task's own mgmt_token, which would be lost; name another file", file.Path)
		return false
	default:
		b.warn(at, "%s held the secret of %s (accessor %s); it is replaced, which does not revoke that secret",
			file.Path, acl.Title(holder), holder.ID)
	}
	return true
}

package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/order"
)

// checkChecksum gives a sync's plan its checksum, and refuses the plan if another one was reviewed.
func (b *builder) checkChecksum() {
	sync := b.request.Sync
	lacksAccessChanges := !b.explainsAccess() && len(b.Changes) > 0
	if sync == nil || lacksAccessChanges || b.refusedEarly {
		return
	}
	b.Checksum = b.checksum()
	at := diag.Path{"plan_checksum"}
	switch {
	case sync.Checksum == "" || sync.Checksum == b.Checksum:
	case b.IsEmpty():
		b.warn(at, "is that of an earlier plan; nothing is left to change")
	default:
		b.refuse(at, "is stale: the estate or the server has changed since that plan; "+
			"review the new one with --check --diff")
	}
}

// checksum covers what a reviewer saw, which is each change, the files, and who gains or loses what.
func (p *Plan) checksum() string {
	hash := sha256.New()
	// The order of the writes follows from the rest, so it does not count.
	for _, change := range slices.SortedStableFunc(slices.Values(p.Changes), order.Compare) {
		before, after := p.Describe(change)
		fmt.Fprintf(hash, "%q %q %q\n", identityOf(change), before, after)
	}
	for _, delivery := range p.Deliveries {
		fmt.Fprintln(hash, delivery)
	}
	for _, change := range p.Access {
		fmt.Fprintf(hash, "%q %s\n", change.Names(), change.Shift)
	}
	for _, change := range p.Order.Transient {
		fmt.Fprintf(hash, "briefly %q %s\n", change.Names(), change.Shift)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// identityOf tells apart two changes that look the same in a diff.
func identityOf(change acl.Change) string {
	if change.Before != nil {
		return change.Before.Base().ID
	}
	if token, ok := change.After.(*acl.Token); ok && token.Secret != "" {
		return "given " + acl.Fingerprint("", token.Secret) // anything more would let a weak secret be guessed
	}
	return ""
}

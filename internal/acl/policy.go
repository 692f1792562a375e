package acl

import (
	"encoding/base64"
	"strings"

	"golang.org/x/crypto/blake2b"

	"keyward/internal/rules"
)

// Rules is a text of rules with its meaning, which is worked out when first needed.
type Rules struct {
	Text string
	set  *rules.Set
}

// NewRules pairs a text with its known meaning.
func NewRules(text string, set rules.Set) *Rules { return &Rules{Text: text, set: &set} }

// Set is what the text means.
func (r *Rules) Set() rules.Set {
	if r.set == nil {
		set := rules.Stored(r.Text)
		r.set = &set
	}
	return *r.set
}

// Policy is a named text of rules.
type Policy struct {
	Meta
	// Rules is nil until it has been read; lists leave it out.
	Rules       *Rules
	Datacenters []string
	// Hash is the server's, in base64.
	Hash string
}

// Kind is PolicyKind.
func (*Policy) Kind() Kind { return PolicyKind }

// Fields lists what a policy says.
func (p *Policy) Fields() []Field {
	return p.fields(Field{"valid_datacenters", Sorted(p.Datacenters)}, Field{"rules", p.Rules})
}

// Holds reports whether the server's hash proves that the policy's text is text,
// which saves a read. A release that hashes otherwise costs time, not correctness.
func (p *Policy) Holds(text string) bool {
	sum := blake2b.Sum256([]byte(p.Name + p.Marker.Join(p.Description) + text + strings.Join(p.Datacenters, "")))
	return base64.StdEncoding.EncodeToString(sum[:]) == p.Hash
}

// OwnPolicyPrefix starts the name of a consul_acl token's policy; the accessor follows.
const OwnPolicyPrefix = "keyward-acl-"

// OwnPolicyName is the name of the policy that belongs to a consul_acl token.
func OwnPolicyName(accessor string) string { return OwnPolicyPrefix + accessor }

// BuiltIn reports whether an object is one that Consul made and will not delete.
func BuiltIn(o Object) bool { return IsReserved(o.Base().ID) }

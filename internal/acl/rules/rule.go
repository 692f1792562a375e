// Package rules is Consul's rule language: it reads rules from text, mappings and
// typed lists, says what is wrong with them, renders them and compares their meaning.
package rules

import (
	"cmp"
	"slices"
	"strings"
)

// Resource is what a rule is about.
type Resource string

// The resources. Namespace stands for a namespace block's own policy attribute.
const (
	ACL       Resource = "acl"
	Agent     Resource = "agent"
	Event     Resource = "event"
	Identity  Resource = "identity"
	Key       Resource = "key"
	Keyring   Resource = "keyring"
	Mesh      Resource = "mesh"
	Namespace Resource = "namespace"
	Node      Resource = "node"
	Operator  Resource = "operator"
	Peering   Resource = "peering"
	Query     Resource = "query"
	Service   Resource = "service"
	Session   Resource = "session"
)

// Intention has no rules of its own. The attribute intentions of service rules governs it.
const Intention Resource = "intention"

var (
	// Named lists the resources whose rules are blocks with a name.
	Named = []Resource{Agent, Event, Identity, Key, Node, Query, Service, Session}
	// Global lists the resources whose rules are single attributes.
	Global = []Resource{ACL, Keyring, Mesh, Operator, Peering}
)

const prefixSuffix = "_prefix"

// IsNamed reports whether rules for r carry a name.
func (r Resource) IsNamed() bool { return slices.Contains(Named, r) }

// Fallback returns the resource whose rule governs r for a token that has no rule for r itself.
func (r Resource) Fallback() (fallback Resource, exists bool) {
	if r == Mesh || r == Peering {
		return Operator, true
	}
	return "", false
}

func (r Resource) hasIntentions() bool { return r == Service || r == Identity }

// Level is the access that a rule gives. The empty Level is "not set".
type Level string

// The levels, weakest in a merge first.
const (
	Read  Level = "read"
	List  Level = "list"
	Write Level = "write"
	Deny  Level = "deny"
)

var byStrength = []Level{"", Read, List, Write, Deny}

// IsCanonical reports whether l is unset or spelt as Consul's merge expects. The server
// stores "DENY" too, and then lets it lose against "read".
func (l Level) IsCanonical() bool { return slices.Contains(byStrength, l) }

// IsDeny reports whether l is deny, in any spelling.
func (l Level) IsDeny() bool { return strings.EqualFold(strings.TrimSpace(string(l)), string(Deny)) }

// Stronger returns the level that wins when two rules for one name merge.
func Stronger(a, b Level) Level {
	if slices.Index(byStrength, b) > slices.Index(byStrength, a) {
		return b
	}
	return a
}

// Container is a namespace or partition block. The zero value is "none".
type Container struct {
	Word string // namespace, namespace_prefix, partition or partition_prefix
	Name string
}

// Holds reports whether the block is for a namespace or partition. No block at all holds any.
func (c Container) Holds(name string) bool {
	name, label := strings.ToLower(name), strings.ToLower(c.Name)
	return c.Word == "" || label == name || strings.HasSuffix(c.Word, prefixSuffix) && strings.HasPrefix(name, label)
}

// Scope is the Enterprise blocks around a rule.
type Scope struct{ Partition, Namespace Container }

func (s Scope) containers() []Container {
	return slices.DeleteFunc([]Container{s.Partition, s.Namespace}, func(c Container) bool { return c.Word == "" })
}

func (s Scope) compare(o Scope) int {
	return cmp.Or(
		strings.Compare(s.Partition.Word, o.Partition.Word), strings.Compare(s.Partition.Name, o.Partition.Name),
		strings.Compare(s.Namespace.Word, o.Namespace.Word), strings.Compare(s.Namespace.Name, o.Namespace.Name))
}

// Target is what a rule covers. Rules with equal targets merge.
type Target struct {
	Scope    Scope
	Resource Resource
	Name     string
	Prefix   bool
}

// Covers reports whether t is a prefix that has all of another target's names.
func (t Target) Covers(other Target) bool {
	return t.Prefix && t.Scope == other.Scope && t.Resource == other.Resource && strings.HasPrefix(other.Name, t.Name)
}

// Word is the target's keyword in HCL, such as key_prefix.
func (t Target) Word() string {
	if t.Prefix {
		return string(t.Resource) + prefixSuffix
	}
	return string(t.Resource)
}

// String gives the head of the rule, such as `key_prefix "app/"`.
func (t Target) String() string {
	if !t.Resource.IsNamed() {
		return t.Word()
	}
	return t.Word() + " " + quote(t.Name)
}

// Rule gives one target a level.
type Rule struct {
	Target
	Policy     Level
	Intentions Level
	// Extra is the rest of the block, as canonical HCL: sentinel code and unknown words.
	Extra    string
	Sentinel bool
}

// Denies reports whether the rule is written to deny its names, or their intentions.
func (r Rule) Denies() bool { return r.Policy.IsDeny() || r.Intentions.IsDeny() }

// IsCanonical reports whether both levels are.
func (r Rule) IsCanonical() bool { return r.Policy.IsCanonical() && r.Intentions.IsCanonical() }

// Compare gives the order of the rules in a set, in which a prefix comes before the names that it covers.
func (t Target) Compare(o Target) int {
	switch {
	case t.Scope != o.Scope:
		return t.Scope.compare(o.Scope)
	case t.Resource != o.Resource:
		return cmp.Or(
			compareBool(t.Resource != Namespace, o.Resource != Namespace),
			compareBool(t.Resource.IsNamed(), o.Resource.IsNamed()),
			cmp.Compare(t.Resource, o.Resource))
	}
	return cmp.Or(strings.Compare(t.Name, o.Name), compareBool(o.Prefix, t.Prefix))
}

func (r Rule) compare(o Rule) int {
	if order := r.Compare(o.Target); order != 0 {
		return order
	}
	return cmp.Or(
		strings.Compare(r.Extra, o.Extra),
		compareBool(o.IsCanonical(), r.IsCanonical()),
		cmp.Compare(r.Policy, o.Policy),
		cmp.Compare(r.Intentions, o.Intentions))
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// splitWord reads a keyword such as key_prefix. ok is false for any other word.
func splitWord(word string) (resource Resource, prefix, ok bool) {
	bare, prefix := strings.CutSuffix(word, prefixSuffix)
	return Resource(bare), prefix, Resource(bare).IsNamed()
}

// Words lists every keyword that starts a rule.
func Words() []string {
	var words []string
	for _, r := range Named {
		words = append(words, string(r), string(r)+prefixSuffix)
	}
	for _, r := range Global {
		words = append(words, string(r))
	}
	return words
}

// ScopeWords lists the keywords of Enterprise containers, outermost first.
var ScopeWords = []string{"partition", "partition_prefix", "namespace", "namespace_prefix"}

// Joined returns the rule with the stronger of its own levels and another's.
func (r Rule) Joined(other Rule) Rule {
	r.Policy = Stronger(r.Policy, other.Policy)
	r.Intentions = Stronger(r.Intentions, other.Intentions)
	return r
}

package access

import (
	"iter"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Access is one token's merged rules in one datacenter.
type Access struct {
	// Token is nil for a token that does not exist, which may do nothing.
	Token                       *acl.Token
	defaultAllow, keyListPolicy release.Answer
	// ruleSources are what has been merged, apart from shared.
	ruleSources *ruleSources
	// entries come before those of shared, which is never nil.
	entries map[target]*entry
	shared  *layer
	// sources are those that count in the datacenter.
	sources []*Source
	// unknowns holds, by resource, why its rules may not be all that counts.
	// Those under "" concern every resource.
	unknowns map[rules.Resource][]unknown
	// datacenters are those that the token's sources are limited to.
	datacenters []string
	// onOlderReleases is set where the release is unknown and may matter. The rest
	// of this Access is then what current releases do.
	onOlderReleases   *Access
	whyReleasesDiffer diag.Text
	// loans are those that borrow has been given.
	loans Loans
}

// readings returns the access on each release that the server may be.
func (a *Access) readings() []*Access {
	if a.onOlderReleases == nil {
		return []*Access{a}
	}
	return []*Access{a, a.onOlderReleases}
}

type target struct {
	resource rules.Resource
	NameMatch
}

// entry is the merge of all rules for one target.
type entry struct {
	rule rules.Rule
	// from and intentionsFrom are the sources of the levels that won.
	from, intentionsFrom *Source
	unknown              *unknown
	contributions        []Contribution
	// loans are the levels that Consul's cache can give the contributions.
	loans []Loan
}

func targetOf(t rules.Target) target { return target{t.Resource, NameMatch{t.Name, t.Prefix}} }

// entry returns nil if no rule has the target.
func (a *Access) entry(t target) *entry {
	if e := a.entries[t]; e != nil {
		return e
	}
	return a.shared.entries[t]
}

// entriesWhere yields the entries that pass a test, in no order. shared lists those of the shared layer.
func (a *Access) entriesWhere(passes func(*entry) bool, shared []*entry) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, e := range a.entries {
			if passes(e) && !yield(e) {
				return
			}
		}
		for _, e := range shared {
			if a.entries[targetOf(e.rule.Target)] == nil && passes(e) && !yield(e) {
				return
			}
		}
	}
}

// mayAllow is false for an entry that is known to deny all that it governs.
func (e *entry) mayAllow() bool {
	opensIntentions := e.rule.Intentions != "" && e.rule.Intentions != rules.Deny
	return e.unknown != nil || len(e.loans) > 0 || e.rule.Policy != rules.Deny || opensIntentions
}

// unknown is something that cannot be evaluated, and so can make an answer unknown. Its evidence is
// the rules behind it, which lets a diff tell whether an unknown is the same before and after a change.
type unknown struct {
	reason   diag.Text
	evidence string
	// isOfDefaults is true if it is about the namespace's defaults, which count only where the token's rules are silent.
	isOfDefaults bool
}

// Rules returns the merged rules, and the reasons why they may be incomplete.
func (a *Access) Rules() (merged rules.Set, unknown []diag.Text) {
	var list []rules.Rule
	for e := range a.entriesWhere(func(e *entry) bool { return e.rule.Policy != "" }, a.shared.all) {
		list = append(list, e.rule)
	}
	return rules.NewSet(list...), a.reasonsForUnknown()
}

func (a *Access) reasonsForUnknown() (reasons []diag.Text) {
	for _, e := range a.entries {
		if e.unknown != nil {
			reasons = append(reasons, e.unknown.reason)
		}
	}
	for _, unknowns := range a.unknowns {
		for _, d := range unknowns {
			reasons = append(reasons, d.reason)
		}
	}
	if a.onOlderReleases != nil {
		reasons = append(reasons, a.whyReleasesDiffer)
	}
	slices.SortFunc(reasons, diag.Text.Compare)
	return slices.Compact(reasons)
}

// Reach returns a token with all that its access depends on, the namespace's defaults included.
func Reach(estate *acl.Estate, cluster acl.ClusterConfig, token *acl.Token) []acl.Object {
	reach := estate.Reach(token)
	if cluster.Namespace.Count() == 0 {
		return reach
	}
	holder := &acl.Token{Grants: cluster.Namespace.Grants}
	return append(reach, estate.Reach(holder)[1:]...)
}

// Unread returns what must be fetched before the tokens can be evaluated. That is the objects
// that have only been listed, and the templates whose rules the server knows better than we do.
func Unread(estate *acl.Estate, cluster acl.ClusterConfig, tokens []*acl.Token) ([]acl.Object, []acl.Template) {
	var objects []acl.Object
	var templates []acl.Template
	seen := map[acl.Object]bool{}
	for _, token := range tokens {
		for _, o := range Reach(estate, cluster, token) {
			if seen[o] {
				continue
			}
			seen[o] = true
			templates = append(templates, acl.GrantsOf(o).Templates...)
			if isUnread(o) {
				objects = append(objects, o)
			}
		}
	}
	isFixed := func(t acl.Template) bool { return slices.Contains(fixedTemplates, t.Name) }
	return objects, slices.DeleteFunc(templates, isFixed)
}

// isUnread reports whether an object has rules that its list entry does not show.
func isUnread(o acl.Object) bool {
	switch o.Kind() {
	case acl.PolicyKind:
		policy := o.(*acl.Policy)
		return policy.Rules == nil && policy.ID != acl.ManagementID
	case acl.TokenKind:
		token := o.(*acl.Token)
		return token.MaybeLegacy && token.IsListEntry
	case acl.RoleKind, acl.AuthMethodKind, acl.BindingRuleKind:
	}
	return false
}

package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/calls"
	"keyward/internal/diag"
	"keyward/internal/refusal"
	"keyward/internal/release"
)

// CallQuery asks what becomes of a call that is made with some token.
type CallQuery struct {
	Token string
	Call  calls.Call
	// At is the place of Token, for messages.
	At diag.Path
	// Node is the name of the agent that is called, or empty for the agent that is asked.
	Node string
}

// Explained is the answer to a CallQuery, or to some lines of a log that say the same.
type Explained struct {
	access.Explanation
	// Who is the token, as a sentence would name it.
	Who string
	// Call is the call, or else the kind of action.
	Call string
	// Count is the number of lines.
	Count int
	// BareIsPrefix is true for a token of consul_acl, in whose rules a bare name is a prefix.
	BareIsPrefix bool
	// Note says what has been assumed.
	Note string
}

func (v evaluation) explainCall(query CallQuery) *Explained {
	a := v.accessOf(query.At, query.Token)
	if a == nil {
		return nil
	}
	mapping := calls.Map(query.Call, calls.Cluster{Node: query.Node, Get: v.lookup})
	return &Explained{
		Explanation:  a.Explain(v.setting, mapping),
		Who:          acl.Title(a.Token),
		Call:         query.Call.String(),
		BareIsPrefix: hasOwnPolicy(a.Token),
	}
}

func hasOwnPolicy(token *acl.Token) bool {
	name := acl.OwnPolicyName(token.ID)
	return slices.ContainsFunc(token.Policies, func(link acl.Link) bool { return link.Name == name })
}

// LogQuery asks about the refusals in a log.
type LogQuery struct {
	Refusals []refusal.Counted
	// Token refers to the one that is meant where a line names none. It may be empty.
	Token string
	// Node is the name of the agent whose log it is, or empty for the agent that is asked.
	Node string
}

// logKey is equal for the refusals that have one explanation.
type logKey struct {
	accessor       string
	tokenIsMissing bool
	call, needs    string
	whyUnknown     diag.Text
}

func identityOf(checks []access.NeedCheck) (identity string) {
	for _, check := range checks {
		identity += fmt.Sprintf("%s %s %q %t;", check.Level, check.Resource, check.Name, check.Prefix)
	}
	return identity
}

// explainLog uses the rules that the tokens have now. The most frequent refusal comes first.
func (v evaluation) explainLog(query LogQuery) []Explained {
	var assumed *access.Access
	if query.Token != "" {
		assumed = v.accessOf(diag.Path{diag.Option("as")}, query.Token)
	}
	cluster := calls.Cluster{Node: query.Node, Get: v.lookup}
	var list []Explained
	indexes := map[logKey]int{}
	for _, r := range query.Refusals {
		explained := v.explainRefusal(assumed, r.Refusal, r.Map(cluster))
		if query.Node == "" && r.IsAboutOwnNode {
			explained.Note = cmp.Or(explained.Note, "If the log is another agent's, give its name with --agent-node.")
		}
		key := logKey{r.Accessor, r.TokenIsMissing, explained.Call, identityOf(explained.Checks), explained.WhyUnknown}
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key] = len(list)
			list = append(list, explained)
		}
		list[indexes[key]].Count += r.Count
	}
	slices.SortStableFunc(list, func(a, b Explained) int { return b.Count - a.Count })
	return list
}

func (v evaluation) explainRefusal(assumed *access.Access, r refusal.Refusal, mapping calls.Mapping) Explained {
	estate, setting := v.estate, v.setting
	explained := Explained{Call: mapping.Label}
	a := assumed
	if token := estate.Token(r.Accessor); token != nil {
		a = access.Of(estate, setting, token)
	}
	switch {
	case r.TokenIsMissing:
		explained.Who = "a token that Consul does not know"
		explained.Explanation = access.Explanation{Mapping: mapping, Outcome: access.CallDenied}
		explained.Note = "It has expired or been deleted, or the client sends an accessor in place of the secret."
		if r.Call != nil && strings.HasPrefix(r.Call.Path, "/v1/acl/") {
			explained.Note = "Either that token is gone, or an object was looked for and not found, which reads the same."
		}
		return explained
	case a != nil:
		explained.Who, explained.BareIsPrefix = acl.Title(a.Token), hasOwnPolicy(a.Token)
	case r.Accessor != "":
		explained.Who = "the token with the accessor " + r.Accessor
		explained.Note = "That token was not found, so the fix is for one that has no rules."
	default:
		explained.Who = "a token that the log does not name"
		explained.Note = "The fix is for a token that has no rules; give the real one with --as."
	}
	if a == nil {
		setting.DefaultAllow = release.No
		a = access.Of(estate, setting, &acl.Token{})
	}
	explained.Explanation = a.Explain(setting, mapping)
	if explained.Outcome == access.CallAllowed {
		explained.Note = cmp.Or(explained.Note, "The token's rules allow it now.")
	}
	return explained
}

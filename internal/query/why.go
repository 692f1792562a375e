package query

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/expect"
	"keyward/internal/access/explain"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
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
	explain.Explanation
	// Who is the token, as a sentence would name it.
	Who string
	// Call is the call, or else the kind of action.
	Call string
	// Count is the number of lines.
	Count int
	// BareIsPrefix is true for a token of consul_acl, in whose rules a bare name is a prefix.
	BareIsPrefix bool
	// Notes say what has been assumed, and what is behind a refusal besides the rules.
	Notes []string
	// NoToken is true if the call had none, and if it would do harm to allow it for all such calls.
	// The fix then has the rules of a new token.
	NoToken bool
	// IsAgents is true if the agent itself made the call.
	IsAgents bool
}

func (v evaluation) explainCall(query CallQuery) *Explained {
	if err := calls.CheckBody(query.Call); err != nil {
		v.report.Problems.Errorf(diag.Path{diag.Option("data")}, "%v", err)
		return nil
	}
	a := v.accessOf(query.At, query.Token)
	if a == nil {
		return nil
	}
	explained := v.explain(a, calls.Map(query.Call, calls.Cluster{Node: query.Node, Get: v.lookup}))
	explained.Call = query.Call.String()
	if query.Call.Method == calls.DNS && !strings.HasSuffix(query.Call.Path, ".consul") {
		explained.note("This takes the name's last label for the agent's domain, which is consul unless it was changed.")
	}
	mayHaveDNSToken := v.cluster.Release.Has(release.DNSToken) != release.No
	if query.Call.Method == calls.DNS && query.Token == expect.Tokenless && mayHaveDNSToken {
		explained.note("If the agent has a dns token, which Consul has from 1.17 on, name that token in place of this one.")
	}
	return &explained
}

func (v evaluation) explain(a *access.Access, mapping calls.Mapping) Explained {
	explained := Explained{
		Explanation:  explain.Call(a, v.cluster, mapping),
		Who:          acl.Title(a.Token),
		Call:         mapping.Label,
		BareIsPrefix: a.Token.HasOwnPolicy(),
	}
	isEverybodys := a.Token.ID == acl.AnonymousID || a.Token.ID == v.cluster.Tokenless.DefaultToken
	lacksSomeWrite := func(c explain.NeedCheck) bool { return c.Any && c.Decision.Verdict() == access.Denied }
	isTooOpen := slices.ContainsFunc(explained.Fix, explain.IsTooOpen) ||
		slices.ContainsFunc(explained.Checks, lacksSomeWrite)
	if isEverybodys && isTooOpen {
		explained.adviseOwnToken(v.forNewToken(mapping))
	}
	return explained
}

// forNewToken explains a call for a token that has no rules, under default deny.
func (v evaluation) forNewToken(mapping calls.Mapping) explain.Explanation {
	cluster := v.cluster
	cluster.DefaultAllow = release.No
	return explain.Call(access.Of(v.estate, cluster, &acl.Token{}), cluster, mapping)
}

func (e *Explained) adviseOwnToken(forNewToken explain.Explanation) {
	e.NoToken, e.BareIsPrefix = true, false
	e.Fix, e.BlockingDenies = forNewToken.Fix, nil
}

func (e *Explained) note(text string) { e.Notes = append(e.Notes, text) }

func (e *Explained) noteOnFix(text string) {
	if len(e.Fix) > 0 {
		e.note(text)
	}
}

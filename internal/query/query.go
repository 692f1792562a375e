// Package query answers questions about access in an estate that has been read. It is pure.
package query

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/query/export"
)

// Query is a set of questions about access.
type Query struct {
	WhoCan *access.Question
	// WhoCanConnect is a destination, and Connection a pair of services whose connection is to be explained.
	WhoCanConnect string
	Connection    *mesh.Pair
	// Show refers to a token whose merged rules are wanted.
	Show string
	// ShowSecret finds that token by its secret instead.
	ShowSecret string
	// ShowAt is the place of Show, for messages.
	ShowAt  diag.Path
	Explain *CallQuery
	Log     *LogQuery
	Login   *LoginQuery
	// DefaultDeny answers as if the servers denied by default, whatever they do.
	DefaultDeny       bool
	Expect            []expect.Expectation
	ExpectConnections []mesh.Assertion
	// Strict makes an indirect way of access fail an expectation.
	Strict bool
}

// Answer is the answer to a Query. An expectation that does not hold is an error in the report.
type Answer struct {
	Cluster acl.ClusterConfig
	Holders []expect.Holder
	// Indirect has the other ways to the access that the query's WhoCan asks about.
	Indirect []expect.Indirect
	// Shown is nil unless the query's Show refers to one token.
	Shown *access.Access
	// Details say what that token is.
	Details map[string]any
	// Explained is nil unless the query's Explain refers to one token.
	Explained *Explained
	Log       []Explained
	Login     *ExplainedLogin
	// Reach and Connection are nil unless the query asks for them.
	Reach      *mesh.Reach
	Connection *mesh.Decision
}

// Shows reports whether the query asks what one token may do.
func (q Query) Shows() bool { return q.Show != "" || q.ShowSecret != "" }

// withSecret returns the token that the query's ShowSecret belongs to, if there is one.
func (q Query) withSecret(estate *acl.Estate) []*acl.Token {
	if q.ShowSecret == "" {
		return nil
	}
	isOther := func(token *acl.Token) bool { return !strings.EqualFold(token.Secret, q.ShowSecret) }
	return slices.DeleteFunc(acl.Here[*acl.Token](estate), isOther)
}

// references returns those by which the query names single tokens outside its expectations.
func (q Query) references() []string {
	references := []string{q.Show}
	if q.Explain != nil {
		references = append(references, q.Explain.Token)
	}
	if q.Log != nil {
		references = append(references, q.Log.Token)
	}
	return slices.DeleteFunc(references, func(reference string) bool { return reference == "" })
}

// TokensIn returns the tokens that the query is about.
func (q Query) TokensIn(estate *acl.Estate, tokenless acl.TokenlessAccess) []*acl.Token {
	tokens := append(expect.TokensOf(estate, tokenless, q.Expect), q.withSecret(estate)...)
	if q.AsksWhoCan() {
		return append(tokens, expect.Everybody(estate)...)
	}
	for _, reference := range q.references() {
		found, _ := expect.NewDirectory(estate, tokenless).Find(reference) // the answer reports a token that is not found
		tokens = append(tokens, found...)
	}
	if q.Login != nil {
		if attempt, _ := q.Login.try(estate, ""); attempt.Token != nil { // the answer reports an error
			tokens = append(tokens, attempt.Token)
		}
	}
	if q.Log != nil {
		for _, r := range q.Log.Refusals {
			if token := estate.Token(r.Accessor); token != nil {
				tokens = append(tokens, token)
			}
		}
	}
	return tokens
}

// Validate reports a query that asks nothing.
func (q Query) Validate(report *diag.Report) {
	if !q.IsAboutTokens() && q.MeshScope() == "" && !report.Problems.HasErrors() {
		report.Problems.Errorf(nil, "the task asks nothing; give who_can, show, explain, or at least one element in expect")
	}
}

// AsksWhoCan reports whether the query is about every token.
func (q Query) AsksWhoCan() bool { return q.WhoCan != nil || q.WhoCanConnect != "" }

// IsAboutTokens is false for a query that needs no ACL object.
func (q Query) IsAboutTokens() bool {
	return q.AsksWhoCan() || q.Shows() || len(q.references()) > 0 || q.Log != nil || q.Login != nil || len(q.Expect) > 0
}

// MeshScope returns the destination whose intentions the answer depends on. That is mesh.Any for several, or empty.
func (q Query) MeshScope() string {
	destinations := []string{q.WhoCanConnect}
	if q.Connection != nil {
		destinations = append(destinations, q.Connection.Destination)
	}
	for _, assertion := range q.ExpectConnections {
		destinations = append(destinations, assertion.Destination)
	}
	destinations = acl.Sorted(destinations)
	if last := len(destinations) - 1; last == 0 || last == 1 && destinations[0] == "" {
		return destinations[last]
	}
	return mesh.Any
}

// NeedsLogins reports whether the answer depends on the auth methods and binding rules.
func (q Query) NeedsLogins() bool {
	needsLogins := func(e expect.Expectation) bool { return e.IsAboutEverybody() || e.DependsOnLenders() }
	return q.AsksWhoCan() || q.Login != nil || slices.ContainsFunc(q.Expect, needsLogins)
}

// NeedsTokenless reports whether the answer depends on the cluster's TokenlessAccess.
func (q Query) NeedsTokenless() bool {
	explains := q.Explain != nil || q.Log != nil // advice must know the agent's default token
	return q.AsksWhoCan() || explains || q.Show == expect.Tokenless || expect.NeedTokenless(q.Expect)
}

// Subject is what a query is about.
type Subject struct {
	Estate *acl.Estate
	// Mesh is needed only if the query has a MeshScope.
	Mesh    *mesh.Mesh
	Cluster acl.ClusterConfig
	// Lookup finds the names behind the IDs in a call. It is nil if there is no server.
	Lookup calls.Lookup
}

// Evaluate answers a query.
func Evaluate(report *diag.Report, subject Subject, query Query) Answer {
	v := evaluation{report, subject.Estate, subject.Cluster, subject.Lookup}
	tokenSet := v.newTokenSet(query)
	answer := v.answer(tokenSet, query)
	if query.MeshScope() == "" {
		return answer
	}
	m := subject.Mesh
	if query.WhoCanConnect != "" {
		answer.Reach = new(m.WhoCanConnect(query.WhoCanConnect, tokenSet))
		if len(answer.Reach.Admitted) > 0 && v.cluster.Release.Has(release.SharesCertificates) != release.No {
			report.Problems.Warnf(nil, "from Consul 1.16 on, an agent gives a certificate that it has cached to any caller, "+
				"so whoever can reach the HTTP API of an admitted service's agent may pose as that service too")
		}
	}
	if query.Connection != nil {
		answer.Connection = new(m.Decide(*query.Connection))
	}
	report.Problems.Add(m.Check(query.ExpectConnections)...)
	return answer
}

// evaluation is an estate that has been read as far as a query needs.
type evaluation struct {
	report  *diag.Report
	estate  *acl.Estate
	cluster acl.ClusterConfig
	lookup  calls.Lookup
}

func (v *evaluation) newTokenSet(query Query) *expect.TokenSet {
	if query.DefaultDeny {
		v.cluster.DefaultAllow = release.No
	}
	if v.cluster.DefaultAllow == release.Unknown && query.IsAboutTokens() {
		v.report.Problems.Warnf(nil, "%s; %s", access.UnknownDefault, diag.Set(diag.Option("default_policy")))
	}
	return expect.NewTokenSet(v.estate, v.cluster)
}

func (v evaluation) answer(tokenSet *expect.TokenSet, query Query) Answer {
	answer := Answer{Cluster: v.cluster}
	if query.WhoCan != nil {
		answer.Holders = tokenSet.WhoCan(*query.WhoCan)
		answer.Indirect = tokenSet.IndirectWays(*query.WhoCan)
	}
	if query.Shows() {
		answer.Shown = v.show(query)
	}
	if answer.Shown != nil {
		answer.Details = export.DetailsOf(v.estate, answer.Shown.Token)
	}
	if query.Explain != nil {
		answer.Explained = v.explainCall(*query.Explain)
	}
	if query.Log != nil {
		answer.Log = v.explainLog(*query.Log)
	}
	if query.Login != nil {
		answer.Login = v.explainLogin(*query.Login)
	}
	if query.IsAboutTokens() {
		v.report.Problems.Add(access.CheckBlocks(v.estate, v.cluster)...)
	}
	v.report.Problems.Add(tokenSet.Check(expect.MapCalls(query.Expect, v.lookup), query.Strict)...)
	return answer
}

func (v evaluation) show(query Query) *access.Access {
	switch tokens := query.withSecret(v.estate); {
	case query.Show != "":
		return v.accessOf(query.ShowAt, query.Show)
	case len(tokens) > 0:
		return access.Of(v.estate, v.cluster, tokens[0])
	case v.estate.Token(query.ShowSecret) != nil:
		v.report.Problems.Errorf(query.ShowAt, "that is a token's accessor, and not its secret; give it in place of the flag")
	default:
		v.report.Problems.Errorf(query.ShowAt, "no token here has that secret; it has expired or been deleted, "+
			"or it belongs to another cluster, or is local to another datacenter")
	}
	return nil
}

// accessOf takes the newest generation of a name. It reports a reference that does not stand for one token.
func (v evaluation) accessOf(at diag.Path, reference string) *access.Access {
	tokens, err := expect.NewDirectory(v.estate, v.cluster.Tokenless).Find(reference)
	switch {
	case err != nil:
		v.report.Problems.Errorf(at, "%v", err)
	case len(tokens) == 0:
		v.report.Problems.Errorf(at, "%s stands for no token that exists", reference)
	case !acl.AreGenerations(tokens):
		v.report.Problems.Errorf(at, "%d tokens share the description %q; give an accessor", len(tokens), reference)
	default:
		return access.Of(v.estate, v.cluster, tokens[len(tokens)-1])
	}
	return nil
}

// NamesPendingToken reports whether the query refers to a token by an accessor that check mode has made up.
func (q Query) NamesPendingToken() bool {
	references := q.references()
	for _, e := range q.Expect {
		references = append(append(references, e.Token), e.Only...)
	}
	return slices.ContainsFunc(references, acl.IsPending)
}

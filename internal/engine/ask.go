package engine

import (
	"context"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
	"keyward/internal/release"
)

// Query is a set of questions about access.
type Query struct {
	WhoCan *access.Question
	// Show refers to a token whose merged rules are wanted.
	Show   string
	Expect []access.Expectation
	// Strict makes an indirect way of access fail an expectation.
	Strict bool
}

// Answer is the answer to a Query. An expectation that does not hold is an error in the report.
type Answer struct {
	Setting acl.Setting
	Holders []access.Holder
	// Indirect has the other ways to the access that the query's WhoCan asks about.
	Indirect []access.Indirect
	// Shown is nil unless the query's Show refers to one token.
	Shown *access.Access
}

// Ask answers a query about the live cluster. It reads only what the tokens in question depend on.
func (e Engine) Ask(ctx context.Context, query Query) (Answer, error) {
	isEmpty := query.WhoCan == nil && query.Show == "" && len(query.Expect) == 0
	if isEmpty && !e.Report.Problems.HasErrors() {
		e.Report.Problems.Errorf(nil, "the task asks nothing; give who_can, show, or at least one element in expect")
	}
	estate, setting, err := e.Survey(ctx, query.scope())
	if err != nil {
		return Answer{}, err
	}
	if setting.DefaultAllow == release.Unknown {
		e.Report.Problems.Warnf(nil, "%s; set default_policy", plan.UnknownDefault)
	}
	return Evaluate(e.Report, estate, setting, query), nil
}

func (q Query) scope() Scope {
	return Scope{
		Tokens:        q.tokensIn,
		WithLogins:    q.WhoCan != nil || slices.ContainsFunc(q.Expect, access.Expectation.IsAboutEverybody),
		WithEntrances: q.WhoCan != nil || q.Show == access.Tokenless || access.NeedEntrances(q.Expect),
	}
}

// tokensIn returns the tokens that the query is about.
func (q Query) tokensIn(estate *acl.Estate, entrances acl.Entrances) []*acl.Token {
	tokens := access.Subjects(estate, entrances, q.Expect)
	if q.WhoCan != nil {
		return append(tokens, access.Everybody(estate)...)
	}
	if q.Show != "" {
		shown, _ := access.NewDirectory(estate, entrances).Find(q.Show) // Evaluate reports a token that is not found
		tokens = append(tokens, shown...)
	}
	return tokens
}

// Scope says how much of a cluster a question needs.
type Scope struct {
	// Tokens chooses those that are to be evaluated.
	Tokens                                          func(*acl.Estate, acl.Entrances) []*acl.Token
	WithLogins, WithEntrances, WithOtherDatacenters bool
}

// Survey reads all that the evaluator needs for a scope.
func (e Engine) Survey(ctx context.Context, scope Scope) (*acl.Estate, acl.Setting, error) {
	if err := e.open(ctx); err != nil {
		return nil, acl.Setting{}, err
	}
	defer e.close(ctx)
	return e.survey(ctx, scope)
}

func (e Engine) survey(ctx context.Context, scope Scope) (*acl.Estate, acl.Setting, error) {
	kinds := acl.AccessKinds
	if scope.WithLogins {
		kinds = acl.Kinds
	}
	var setting acl.Setting
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		estate, server := snapshot.Estate, snapshot.Server
		missing := unloaded(estate, kinds)
		missing.Entrances = scope.WithEntrances && server.Entrances == nil
		missing.OtherDatacenters = scope.WithOtherDatacenters && estate.Unreached == nil
		if missing.IsEmpty() {
			missing = plan.PossiblyExposed(estate)
		}
		missing.Setting = server.Setting == nil
		if missing.IsEmpty() {
			view := plan.View{Estate: estate, Tokens: scope.Tokens(estate, server.KnownEntrances())}
			setting, missing = plan.SettingFor(server, estate, view)
		}
		return missing
	})
	return r.Estate, setting, err
}

// Evaluate answers a query about an estate that comes from Survey or Simulate.
func Evaluate(report *diag.Report, estate *acl.Estate, setting acl.Setting, query Query) Answer {
	answer := Answer{Setting: setting}
	population := access.NewPopulation(estate, setting)
	if query.WhoCan != nil {
		answer.Holders = population.WhoCan(*query.WhoCan)
		answer.Indirect = population.IndirectWays(*query.WhoCan)
	}
	if query.Show != "" {
		answer.Shown = show(report, estate, setting, query.Show)
	}
	report.Problems.Add(population.Check(query.Expect, query.Strict)...)
	return answer
}

// show takes the newest generation of a name.
func show(report *diag.Report, estate *acl.Estate, setting acl.Setting, reference string) *access.Access {
	at := diag.Path{"show"}
	tokens, err := access.NewDirectory(estate, setting.Entrances).Find(reference)
	switch {
	case err != nil:
		report.Problems.Errorf(at, "%v", err)
		return nil
	case len(tokens) == 0:
		report.Problems.Errorf(at, "%s stands for no token that exists", reference)
		return nil
	case len(tokens) > 1 && tokens[0].Name != reference:
		report.Problems.Errorf(at, "%d tokens share the description %q; give an accessor", len(tokens), reference)
		return nil
	}
	return access.Of(estate, setting, tokens[len(tokens)-1])
}

package engine

import (
	"context"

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
}

// Answer is the answer to a Query. An expectation that does not hold is an error in the report.
type Answer struct {
	Setting acl.Setting
	Holders []access.Holder
	// Shown is nil unless the query's Show refers to one token.
	Shown *access.Access
}

// Ask answers a query about the live cluster. It reads only what the tokens in question depend on.
func (e Engine) Ask(ctx context.Context, query Query) (Answer, error) {
	isEmpty := query.WhoCan == nil && query.Show == "" && len(query.Expect) == 0
	if isEmpty && !e.Report.Problems.HasErrors() {
		e.Report.Problems.Errorf(nil, "the task asks nothing; give who_can, show, or at least one element in expect")
	}
	estate, setting, err := e.Survey(ctx, query.tokensIn)
	if err != nil {
		return Answer{}, err
	}
	if setting.DefaultAllow == release.Unknown {
		e.Report.Problems.Warnf(nil, "%s; set default_policy", plan.UnknownDefault)
	}
	return Evaluate(e.Report, estate, setting, query), nil
}

// tokensIn returns the tokens that the query is about.
func (q Query) tokensIn(estate *acl.Estate) []*acl.Token {
	if q.WhoCan != nil {
		return acl.All[*acl.Token](estate)
	}
	tokens := access.Subjects(estate, q.Expect)
	if q.Show != "" {
		shown, _ := access.NewDirectory(estate).Find(q.Show) // Evaluate reports a token that is not found
		tokens = append(tokens, shown...)
	}
	return tokens
}

// Survey reads all that the evaluator needs for the tokens that a function chooses.
func (e Engine) Survey(ctx context.Context, choose func(*acl.Estate) []*acl.Token) (*acl.Estate, acl.Setting, error) {
	if err := e.open(ctx); err != nil {
		return nil, acl.Setting{}, err
	}
	defer e.close(ctx)
	var setting acl.Setting
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		estate := snapshot.Estate
		missing := unloaded(estate, acl.AccessKinds)
		if missing.IsEmpty() {
			missing = plan.PossiblyExposed(estate)
		}
		if missing.IsEmpty() {
			setting, missing = plan.SettingFor(snapshot.Server, estate, plan.View{Estate: estate, Tokens: choose(estate)})
		}
		return missing
	})
	return r.Estate, setting, err
}

// Evaluate answers a query about an estate that comes from Survey or Simulate.
func Evaluate(report *diag.Report, estate *acl.Estate, setting acl.Setting, query Query) Answer {
	answer := Answer{Setting: setting}
	if query.WhoCan != nil {
		answer.Holders = access.WhoCan(estate, setting, *query.WhoCan)
	}
	if query.Show != "" {
		answer.Shown = show(report, estate, setting, query.Show)
	}
	report.Problems.Add(access.Check(estate, setting, query.Expect)...)
	return answer
}

// show takes the newest generation of a name.
func show(report *diag.Report, estate *acl.Estate, setting acl.Setting, reference string) *access.Access {
	at := diag.Path{"show"}
	tokens, err := access.NewDirectory(estate).Find(reference)
	switch {
	case err != nil:
		report.Problems.Errorf(at, "%v", err)
		return nil
	case len(tokens) > 1 && tokens[0].Name != reference:
		report.Problems.Errorf(at, "%d tokens share the description %q; give an accessor", len(tokens), reference)
		return nil
	}
	return access.Of(estate, setting, tokens[len(tokens)-1])
}

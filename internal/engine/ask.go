package engine

import (
	"context"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/calls"
	"keyward/internal/diag"
	"keyward/internal/plan"
	"keyward/internal/release"
)

// Query is a set of questions about access.
type Query struct {
	WhoCan *access.Question
	// Show refers to a token whose merged rules are wanted.
	Show string
	// ShowAt is the place of Show, for messages.
	ShowAt  diag.Path
	Explain *CallQuery
	Log     *LogQuery
	// DefaultDeny answers as if the servers denied by default, whatever they do.
	DefaultDeny bool
	Expect      []access.Expectation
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
	// Explained is nil unless the query's Explain refers to one token.
	Explained *Explained
	Log       []Explained
}

// Ask answers a query about the live cluster. It reads only what the tokens in question depend on.
func (e Engine) Ask(ctx context.Context, query Query) (Answer, error) {
	isEmpty := query.WhoCan == nil && len(query.references()) == 0 && query.Log == nil && len(query.Expect) == 0
	if isEmpty && !e.Report.Problems.HasErrors() {
		e.Report.Problems.Errorf(nil, "the task asks nothing; give who_can, show, explain, or at least one element in expect")
	}
	if err := e.open(ctx); err != nil {
		return Answer{}, err
	}
	defer e.close(ctx)
	estate, setting, err := e.survey(ctx, query.scope())
	if err != nil {
		return Answer{}, err
	}
	if setting.DefaultAllow == release.Unknown && !query.DefaultDeny {
		e.Report.Problems.Warnf(nil, "%s; set default_policy", plan.UnknownDefault)
	}
	return evaluation{e.Report, estate, setting, e.lookup(ctx)}.answer(query), nil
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

func (q Query) scope() Scope {
	isAboutTokenless := slices.Contains(q.references(), access.Tokenless)
	return Scope{
		Tokens:        q.tokensIn,
		WithLogins:    q.WhoCan != nil || slices.ContainsFunc(q.Expect, access.Expectation.IsAboutEverybody),
		WithEntrances: q.WhoCan != nil || isAboutTokenless || access.NeedEntrances(q.Expect),
	}
}

// tokensIn returns the tokens that the query is about.
func (q Query) tokensIn(estate *acl.Estate, entrances acl.Entrances) []*acl.Token {
	tokens := access.Subjects(estate, entrances, q.Expect)
	if q.WhoCan != nil {
		return append(tokens, access.Everybody(estate)...)
	}
	for _, reference := range q.references() {
		found, _ := access.NewDirectory(estate, entrances).Find(reference) // the answer reports a token that is not found
		tokens = append(tokens, found...)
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
	var setting acl.Setting
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		estate, server := snapshot.Estate, snapshot.Server
		missing := unloaded(estate, acl.AccessKinds)
		if scope.WithLogins && server.Setting != nil && !server.Setting.HasNoLogins {
			missing = unloaded(estate, acl.Kinds)
		}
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

// Evaluate answers a query about an estate that comes from Simulate.
func Evaluate(report *diag.Report, estate *acl.Estate, setting acl.Setting, query Query) Answer {
	return evaluation{report: report, estate: estate, setting: setting}.answer(query)
}

// evaluation is an estate that has been read as far as a query needs.
type evaluation struct {
	report  *diag.Report
	estate  *acl.Estate
	setting acl.Setting
	// lookup is nil if there is no server.
	lookup calls.Lookup
}

func (v evaluation) answer(query Query) Answer {
	if query.DefaultDeny {
		v.setting.DefaultAllow = release.No
	}
	answer := Answer{Setting: v.setting}
	population := access.NewPopulation(v.estate, v.setting)
	if query.WhoCan != nil {
		answer.Holders = population.WhoCan(*query.WhoCan)
		answer.Indirect = population.IndirectWays(*query.WhoCan)
	}
	if query.Show != "" {
		answer.Shown = v.accessOf(query.ShowAt, query.Show)
	}
	if query.Explain != nil {
		answer.Explained = v.explainCall(*query.Explain)
	}
	if query.Log != nil {
		answer.Log = v.explainLog(*query.Log)
	}
	v.report.Problems.Add(population.Check(access.MapCalls(query.Expect, v.lookup), query.Strict)...)
	return answer
}

// accessOf takes the newest generation of a name. It reports a reference that does not stand for one token.
func (v evaluation) accessOf(at diag.Path, reference string) *access.Access {
	tokens, err := access.NewDirectory(v.estate, v.setting.Entrances).Find(reference)
	switch {
	case err != nil:
		v.report.Problems.Errorf(at, "%v", err)
	case len(tokens) == 0:
		v.report.Problems.Errorf(at, "%s stands for no token that exists", reference)
	case len(tokens) > 1 && tokens[0].Name != reference:
		v.report.Problems.Errorf(at, "%d tokens share the description %q; give an accessor", len(tokens), reference)
	default:
		return access.Of(v.estate, v.setting, tokens[len(tokens)-1])
	}
	return nil
}

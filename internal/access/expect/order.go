package expect

import (
	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/explain"
)

// This file has what the order of the writes needs to know of an expectation.

// IsBrokenBy reports whether a "cannot" or an "only" that a token meets at both ends may not hold in the middle.
func (e Expectation) IsBrokenBy(middle *access.TokenState, ends diff.Transition) bool {
	mayBeOpen := func(state *access.TokenState) bool { return e.mayBeOpen(state.Access(), state.Cluster()) }
	return mayBeOpen(middle) && !mayBeOpen(ends.Before) && !mayBeOpen(ends.After)
}

// IsTied is false for an assertion that holds for each name apart.
func (e Expectation) IsTied() bool {
	return e.Call != nil || e.Resource == access.Intention && e.Name == "*"
}

// Footprint returns the names on which an assertion depends all at once, as a call does that needs several.
// It has none for an assertion that holds for each name apart.
func (e Expectation) Footprint() (f diff.Footprint) {
	var questions []access.Question
	if e.Resource == access.Intention && e.Name == "*" {
		questions = append(questions, e.Question)
	}
	if e.Call != nil {
		for _, need := range e.Call.mapping.Needs {
			for other := &need; other != nil; other = other.Or {
				questions = append(questions, explain.QuestionOf(*other))
			}
		}
	}
	for _, q := range questions {
		if q.Resource == access.Intention && q.Name == "*" {
			q.NameMatch = access.NameMatch{Prefix: true}
		}
		f.Edits = append(f.Edits, diff.Edit{Target: q.Target()})
	}
	return f
}

package order

import (
	"cmp"
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
)

// subject is a token whose access depends on several steps. Tokens
// that have the same links and no step of their own share one subject.
type subject struct {
	tokens []*acl.Token
	// steps are those that its access depends on. A state says for each of them whether it has been taken.
	steps []*step
	// objects has all that the token can reach in any state, without the objects of those steps.
	objects []acl.Object
	// guards are the assertions that say that the token lacks an access.
	guards   []access.Expectation
	isCaller bool

	*judgements
	graph *graph
}

// judgements are shared by the subjects that differ only in which token they are.
type judgements struct {
	// first is the subject on which they are made.
	first      *subject
	transition *access.Transition
	verdicts   map[state]*verdict
}

// state has a byte for each of a subject's steps, which is taken if that step has been taken.
type state string

const (
	notTaken = '0'
	taken    = '1'
)

// verdict is what a state means for a subject.
type verdict struct {
	access.Interim
	broken      []access.Expectation
	locksOut    bool
	wasComputed bool
}

// findSubjects also tells each step about its subjects.
func (g *graph) findSubjects() []*subject {
	if !slices.ContainsFunc(g.steps, func(s *step) bool { return !s.neutral }) {
		return nil
	}
	guards := newGuards(g.Input)
	var subjects []*subject
	byClass := map[string]*subject{}
	for _, token := range g.tokens() {
		s := g.newSubject(token)
		// One step leaves no state in between, but it may still lock the caller out.
		if len(s.steps) == 0 || len(s.steps) == 1 && !s.isCaller {
			continue
		}
		var guardIndexes []int
		s.guards, guardIndexes = guards.of(token)
		class := fmt.Sprint(s.isCaller, guardIndexes, token.AuthMethod, "\x00",
			access.LinksOf(g.Live.Token(token.ID)), "\x00", access.LinksOf(g.After.Token(token.ID)))
		alike := byClass[class]
		switch {
		case alike != nil && slices.Equal(alike.steps, s.steps):
			alike.tokens = append(alike.tokens, token)
			continue
		case alike != nil && len(alike.steps) == len(s.steps):
			s.judgements = alike.judgements
		default:
			s.judgements = &judgements{first: s, verdicts: map[state]*verdict{}}
			byClass[class] = s
		}
		subjects = append(subjects, s)
		for _, step := range s.steps {
			step.subjects = append(step.subjects, s)
		}
	}
	return subjects
}

// tokens returns those of both estates, in their planned form where they have one.
func (g *graph) tokens() []*acl.Token {
	stays := func(t *acl.Token) bool { return g.After.Token(t.ID) != nil }
	removed := slices.DeleteFunc(acl.All[*acl.Token](g.Live), stays)
	return append(acl.All[*acl.Token](g.After), removed...)
}

// newSubject follows the links of every version of the token and of its roles. Its own step comes first.
func (g *graph) newSubject(token *acl.Token) *subject {
	s := &subject{tokens: []*acl.Token{token}, graph: g}
	s.isCaller = g.LocksOut != nil && token.ID == g.Live.CallerID
	seen := map[objectKey]bool{}
	var visit func(kind acl.Kind, id string)
	visitLinks := func(grants acl.Grants) {
		for _, link := range grants.Policies {
			visit(acl.PolicyKind, link.ID)
		}
		for _, link := range grants.Roles {
			visit(acl.RoleKind, link.ID)
		}
	}
	visit = func(kind acl.Kind, id string) {
		if seen[keyOf(kind, id)] {
			return
		}
		seen[keyOf(kind, id)] = true
		if step := g.stepOf(kind, id); step != nil && !step.neutral {
			s.steps = append(s.steps, step)
			visitLinks(acl.GrantsOf(step.Before))
			visitLinks(acl.GrantsOf(step.After))
		} else if o := cmp.Or(g.After.Get(kind, id), g.Live.Get(kind, id)); o != nil {
			s.objects = append(s.objects, o)
			visitLinks(acl.GrantsOf(o))
		}
	}
	visit(acl.TokenKind, token.ID)
	visitLinks(g.Setting.Namespace.Grants)
	if token.AuthMethod != "" && token.Elsewhere == "" {
		visit(acl.AuthMethodKind, token.AuthMethod)
	}
	return s
}

// stateOf returns the state in which exactly those of the subject's steps have been taken for which isTaken is true.
func (s *subject) stateOf(isTaken func(*step) bool) state {
	bytes := make([]byte, len(s.steps))
	for i, step := range s.steps {
		bytes[i] = notTaken
		if isTaken(step) {
			bytes[i] = taken
		}
	}
	return state(bytes)
}

// statesAlong returns the states between the subject's two ends, if the steps go in the order of their positions.
func (s *subject) statesAlong(position map[*step]int) []state {
	ordered := slices.SortedFunc(slices.Values(s.steps), func(a, b *step) int { return position[a] - position[b] })
	var states []state
	for _, latest := range ordered[:len(ordered)-1] {
		states = append(states, s.stateOf(func(step *step) bool { return position[step] <= position[latest] }))
	}
	return states
}

// moment builds the small estate that the token sees in a state.
func (s *subject) moment(at state) *access.Moment {
	estate := acl.NewEstate()
	for _, o := range s.objects {
		estate.Put(o)
	}
	for _, step := range s.steps {
		if step.Before != nil {
			estate.Put(step.Before)
		}
	}
	// The token's own step is first, so that the removal of its auth method still takes it away.
	for i, step := range s.steps {
		if at[i] == taken {
			estate.Apply(step.Change)
		}
	}
	return access.At(estate, s.graph.Setting, s.tokens[0].ID)
}

func (j *judgements) ends() access.Transition {
	if j.transition == nil {
		g, accessor := j.first.graph, j.first.tokens[0].ID
		j.transition = &access.Transition{
			Before: access.At(g.Live, g.Setting, accessor),
			After:  access.At(g.After, g.Setting, accessor),
		}
	}
	return *j.transition
}

// judge returns the verdict on a state. Only the call that has to compute it gets one with wasComputed.
func (j *judgements) judge(at state) verdict {
	if known := j.verdicts[at]; known != nil {
		return *known
	}
	middle := j.first.moment(at)
	v := verdict{Interim: j.ends().Compare(middle)}
	v.locksOut = j.first.isCaller && j.first.graph.LocksOut(middle.Access())
	for _, guard := range j.first.guards {
		// A call can need one access from each end, and so be open with no gain of a single one.
		if (len(v.Gains) > 0 || guard.Call != nil) && j.ends().Breaks(middle, guard) {
			v.broken = append(v.broken, guard)
		}
	}
	j.verdicts[at] = new(v)
	v.wasComputed = true
	return v
}

func (j *judgements) unreadable(at state) []access.Shift {
	return j.ends().Unreadable(j.first.moment(at))
}

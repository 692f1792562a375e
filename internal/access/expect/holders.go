package expect

import (
	"iter"
	"sync"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// holders are things that each have an access, such as the classes of tokens.
type holders[T any] struct {
	list     []T
	accesses []*access.Access
	index    *access.Index
	// lend is called before the first question that a loan can bear on.
	lend func()
}

// indexed evaluates each of some things. tokenOf returns nil for one whose access depends on the question.
func indexed[T any](s *TokenSet, list []T, tokenOf func(T) *acl.Token) *holders[T] {
	h := &holders[T]{list: list, accesses: make([]*access.Access, len(list))}
	evaluator := access.NewEvaluator(s.estate, s.cluster)
	for i, element := range list {
		if token := tokenOf(element); token != nil {
			h.accesses[i] = evaluator.Of(token)
		}
	}
	h.index = access.NewIndex(h.accesses)
	h.lend = sync.OnceFunc(func() {
		for _, a := range h.accesses {
			if a != nil {
				a.Borrow(s.loans())
			}
		}
	})
	return h
}

// mayHave yields, in their order, those that may have the access in any of some questions, and perhaps more.
func (h *holders[T]) mayHave(questions ...access.Question) iter.Seq2[T, *access.Access] {
	for _, q := range questions {
		if access.Governing(q.Resource) == rules.Service {
			h.lend()
		}
	}
	return func(yield func(T, *access.Access) bool) {
		for _, i := range h.index.Candidates(questions...) {
			if !yield(h.list[i], h.accesses[i]) {
				return
			}
		}
	}
}

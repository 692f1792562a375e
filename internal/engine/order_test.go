package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	h "keyward/tests/harness"
)

var draftQuestions = h.DraftQuestions()

// rewrite is a random pair of estates. The store holds the first.
type rewrite struct {
	*testing.T
	store       *enginetest.Store
	cluster     acl.ClusterConfig
	first, next h.Draft
}

func newRewrite(t *testing.T, seed int) rewrite {
	dice := h.NewDice(11, uint64(seed))
	r := rewrite{T: t, store: enginetest.NewStore(), first: dice.Rewrite(h.Draft{})}
	r.next = dice.Rewrite(r.first)
	r.cluster, _ = r.store.ClusterConfig(t.Context(), nil)
	enginetest.MustConverge(t, r.store, r.request(r.first))
	return r
}

func (r rewrite) request(estate h.Draft) plan.Request {
	return enginetest.Sync(r, plan.Sync{Owner: "o", Prune: true, MaxDeletes: new(100)}, estate.String())
}

func (r rewrite) plan() *plan.Plan {
	request := r.request(r.next)
	request = enginetest.Preview(request)
	return enginetest.MustConverge(r, r.store, request).Plan
}

func (r rewrite) fail(format string, args ...any) {
	r.Helper()
	r.Fatalf("%s\nfrom %s\nto   %s", fmt.Sprintf(format, args...), r.first, r.next)
}

// grantsIn asks the evaluator one question at a time. It shares no code with the comparison that orders writes.
func (r rewrite) grantsIn(estate *acl.Estate) h.Grants {
	all := h.Grants{}
	for _, token := range acl.All[*acl.Token](estate) {
		if token.Name == "" {
			continue
		}
		own := access.Of(estate, r.cluster, token)
		for _, q := range draftQuestions {
			if own.Decide(rules.Key, q.Segment, rules.Level(q.Access)).Verdict() == access.Allowed {
				all.Add(token.Name, q)
			}
		}
	}
	return all
}

// reported spells out the changes of one direction.
func reported(changes []diff.Change, direction diff.Direction) h.Grants {
	all := h.Grants{}
	for _, change := range changes {
		for _, q := range draftQuestions {
			holds := func(r access.NameMatch) bool {
				return r.Name == q.Segment || r.Prefix && strings.HasPrefix(q.Segment, r.Name)
			}
			applies := holds(change.NameMatch) && !slices.ContainsFunc(change.Except, holds)
			for _, token := range change.Tokens {
				if applies && change.Direction == direction && slices.Contains(change.Levels, rules.Level(q.Access)) {
					all.Add(token.Name, q)
				}
			}
		}
	}
	return all
}

// with applies the changes whose bits are set.
func with(estate *acl.Estate, changes []acl.Change, bits int) *acl.Estate {
	estate = estate.Clone()
	for i, change := range changes {
		if bits&(1<<i) != 0 {
			estate.Apply(change)
		}
	}
	return estate
}

func linksAreWhole(estate *acl.Estate) bool {
	for o := range estate.Objects() {
		own := acl.GrantsOf(o)
		for kind, links := range map[acl.Kind][]acl.Link{acl.PolicyKind: own.Policies, acl.RoleKind: own.Roles} { //nolint:exhaustive // only these are linked
			if slices.ContainsFunc(links, func(link acl.Link) bool { return estate.Linked(kind, link) == nil }) {
				return false
			}
		}
	}
	return true
}

// hasSafeOrder tries every order in which no link leads nowhere.
func (r rewrite) hasSafeOrder(p *plan.Plan, before, after h.Grants) bool {
	seen := map[int]bool{}
	var finishes func(bits int) bool
	finishes = func(bits int) bool {
		if seen[bits] {
			return false
		}
		seen[bits] = true
		state := with(p.Existing, p.Changes, bits)
		if !linksAreWhole(state) || len(r.grantsIn(state).Without(before, after)) > 0 {
			return false
		}
		for i := range p.Changes {
			if finishes(bits | 1<<i) {
				return true
			}
		}
		return bits == 1<<len(p.Changes)-1
	}
	return finishes(0)
}

func TestNoInterleavingGrantsMoreThanTransientAccessSays(t *testing.T) {
	t.Parallel()
	const pairs = 2000
	announced := 0
	for seed := range pairs {
		r := newRewrite(t, seed)
		p := r.plan()
		before, after := r.grantsIn(p.Existing), r.grantsIn(p.Desired)

		between, state := h.Grants{}, p.Existing
		for _, stage := range p.Order.Stages {
			all := 1<<len(stage) - 1
			for bits := 1; bits <= all; bits++ {
				maps.Copy(between, r.grantsIn(with(state, stage, bits)))
			}
			state = with(state, stage, all)
		}
		brief, transient := between.Without(before, after), reported(p.Order.Transient, diff.Gains).Without()
		if !slices.Equal(brief, transient) {
			r.fail("the writes briefly grant %q, and transient_access says %q", brief, transient)
		}
		if len(p.Order.Transient) > 0 {
			announced++
			if r.hasSafeOrder(p, before, after) {
				r.fail("%s is announced, but there is a safe order", p.Order.Transient[0])
			}
		}
	}
	t.Logf("%d of %d pairs have no safe order", announced, pairs)
	if announced == 0 {
		t.Error("every pair has a safe order, so transient_access was not tested")
	}
}

func TestAFailureAtAnyWriteLeavesASafeStateThatARerunFinishes(t *testing.T) {
	t.Parallel()
	failures := []enginetest.Fault{enginetest.Refused, enginetest.LostRequest, enginetest.LostAnswer}
	for seed := range 90 {
		for number := range len(newRewrite(t, seed).plan().Changes) {
			newRewrite(t, seed).failAndRerun(number+1, failures[seed%len(failures)])
		}
	}
}

func (r rewrite) failAndRerun(number int, failure enginetest.Fault) {
	p := r.plan()
	before, after := r.grantsIn(p.Existing), r.grantsIn(p.Desired)
	between := h.Grants{}
	r.store.AfterWrite = func(state *acl.Estate) { maps.Copy(between, r.grantsIn(state)) }
	failing := r.store.Attempts() + number
	r.store.Fail = func(attempt int, _ acl.Change) enginetest.Fault {
		if attempt == failing {
			return failure
		}
		return enginetest.NoFailure
	}

	failed, err := enginetest.Converge(r, r.store, r.request(r.next))
	if !errors.Is(err, enginetest.ErrInjected) {
		r.fail("write %d failed, and the task ended with: %v", number, err)
	}
	now := r.grantsIn(r.store.Estate())
	gained, lost := now.Without(before), before.Without(now)
	gains, losses := reported(failed.Access, diff.Gains), reported(failed.Access, diff.Loses)
	unsure := reported(failed.Access, diff.Unsure)
	isExact := slices.Equal(gained, gains.Without()) && slices.Equal(lost, losses.Without())
	isCovered := len(now.Without(before, gains, unsure)) == 0 && len(before.Without(now, losses, unsure)) == 0
	if !isCovered || failure == enginetest.Refused && !isExact {
		r.fail("after a failure at write %d, %q is gained and %q is lost, but the result says %v", number, gained, lost, failed.Access)
	}

	rerun := enginetest.MustConverge(r, r.store, r.request(r.next))
	announced := reported(slices.Concat(p.Order.Transient, rerun.Plan.Order.Transient), diff.Gains)
	if brief := between.Without(before, after, announced); len(brief) > 0 {
		r.fail("with a failure at write %d, %q is briefly granted", number, brief)
	}
	if !maps.Equal(r.grantsIn(r.store.Estate()), after) || !r.plan().IsEmpty() {
		r.fail("the rerun after a failure at write %d did not finish the job", number)
	}
}

package order_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"keyward/internal/access"
	"keyward/internal/access/calls"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/plan/order"
	h "keyward/tests/harness"
)

// judge compares a state with both ends of a world.
type judge struct {
	*world
	before, after map[permission]bool
}

func (w *world) judge() judge { return judge{w, w.allowedIn(w.Existing), w.allowedIn(w.Desired)} }

func (j judge) gainsIn(state *acl.Estate) map[permission]bool {
	gains := j.allowedIn(state)
	maps.DeleteFunc(gains, func(p permission, _ bool) bool { return j.before[p] || j.after[p] })
	return gains
}

func (j judge) isSafe(state *acl.Estate) bool { return len(j.gainsIn(state)) == 0 }

func (j judge) isHarmless(state *acl.Estate) bool {
	now := j.allowedIn(state)
	for p := range j.before {
		if j.after[p] && !now[p] {
			return false
		}
	}
	return j.isSafe(state)
}

func (w *world) always(o order.Order, holds func(*acl.Estate) bool) bool {
	for state := range w.statesOf(o) {
		if !holds(state) {
			return false
		}
	}
	return true
}

// announced spells out an order's Transient.
func announced(o order.Order) map[permission]bool {
	all := map[permission]bool{}
	for _, change := range o.Transient {
		for _, q := range questions {
			holds := func(r access.NameMatch) bool {
				return r.Name == q.Name || r.Prefix && strings.HasPrefix(q.Name, r.Name)
			}
			if q.Resource != change.Resource || !slices.Contains(change.Levels, q.Level) || !holds(change.NameMatch) || slices.ContainsFunc(change.Except, holds) {
				continue
			}
			for _, datacenter := range datacenters {
				for _, token := range change.Tokens {
					if change.Datacenters == nil || slices.Contains(change.Datacenters, datacenter) {
						all[permission{token.ID, datacenter, q}] = true
					}
				}
			}
		}
	}
	return all
}

func TestTheShortcutsAgreeWithAnExhaustiveSearch(t *testing.T) {
	t.Parallel()
	unsafe, lossy := 0, 0
	for seed := range 500 {
		w := newWorld(seed)
		o, j := order.Of(w.Input), w.judge()
		gains := map[permission]bool{}
		for state := range w.statesOf(o) {
			if !isPossible(state) {
				t.Fatalf("seed %d: an object is linked before it is made", seed)
			}
			maps.Copy(gains, j.gainsIn(state))
		}
		switch {
		case !maps.Equal(gains, announced(o)):
			t.Fatalf("seed %d: the writes briefly grant %v, and the order announces %v", seed, gains, o.Transient)
		case len(o.Transient) > 0:
			unsafe++
			if w.hasOrder(j.isSafe) {
				t.Fatalf("seed %d: %v is announced, but there is a safe order", seed, o.Transient)
			}
		case !w.always(o, j.isHarmless):
			lossy++
			if w.hasOrder(j.isHarmless) {
				t.Fatalf("seed %d: a token briefly loses access, but there is an order in which none does", seed)
			}
		}
	}
	if unsafe == 0 || lossy == 0 {
		t.Errorf("%d worlds have no safe order, and %d none without a loss; the test needs some of each", unsafe, lossy)
	}
}

func TestEditsThatNeedNoSearchDoNotChangeWhatIsFound(t *testing.T) {
	t.Parallel()
	unsafe := 0
	for seed := range 1500 {
		w := newWorld(seed)
		alone := announced(order.Of(w.Input))
		w.addUnrelatedEdits(15)
		if among := announced(order.Of(w.Input)); !maps.Equal(among, alone) {
			t.Fatalf("seed %d: the brief gains are %v alone, and %v among unrelated edits", seed, alone, among)
		}
		unsafe += min(1, len(alone))
	}
	if unsafe == 0 {
		t.Error("every world has a safe order")
	}
}

// A transaction on two keys ties writes together that share no name.
func TestACallThatNeedsTwoNamesStaysClosed(t *testing.T) {
	t.Parallel()
	call, err := calls.Parse("PUT /v1/txn")
	h.Must(t, err)
	call.Body = []byte(`[{"KV": {"Verb": "set", "Key": "ax"}}, {"KV": {"Verb": "set", "Key": "bx"}}]`)
	guarded := 0
	for seed := range 1500 {
		w := newWorld(seed)
		isClosed := func(state *acl.Estate) bool {
			own := access.Of(state, w.Cluster, state.Token("t0"))
			return !own.Decide(rules.Key, "ax", rules.Write).Granted || !own.Decide(rules.Key, "bx", rules.Write).Granted
		}
		if !isClosed(w.Existing) || !isClosed(w.Desired) {
			continue
		}
		if !w.always(order.Of(w.Input), isClosed) {
			guarded++
		}
		w.Expect = expect.MapCalls([]expect.Expectation{{Token: "t0", Cannot: true, Call: &expect.ExpectedCall{Call: call}}}, nil)
		o := order.Of(w.Input)
		if isKept := len(o.Broken) == 0; isKept && !w.always(o, isClosed) || !isKept && w.hasOrder(isClosed) {
			t.Fatalf("seed %d: the order breaks %v, and the exhaustive search disagrees", seed, o.Broken)
		}
	}
	if guarded == 0 {
		t.Error("the assertion never made a difference")
	}
}

func TestTheCallerCanWriteUntilTheLastStep(t *testing.T) {
	t.Parallel()
	lockouts := 0
	for seed := range 3000 {
		w := newWorld(seed)
		w.Existing.CallerID, w.Desired.CallerID = "t0", "t0"
		w.LocksOut = func(a *access.Access) bool { return !a.Decide(rules.ACL, "", rules.Write).Granted }
		mayWrite := func(state *acl.Estate) bool { return !w.LocksOut(access.Of(state, w.Cluster, state.Caller())) }
		if !mayWrite(w.Existing) || w.Desired.Caller() == nil {
			continue
		}
		o := order.Of(w.Input)
		lockouts += len(o.AfterUnlock)
		o.AfterUnlock = nil
		if !o.StrandsCaller && !w.always(o, mayWrite) {
			t.Fatalf("seed %d: the caller is locked out while it holds the lock", seed)
		}
	}
	if lockouts == 0 {
		t.Error("no caller was locked out")
	}
}

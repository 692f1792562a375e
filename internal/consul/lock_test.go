package consul

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyward/internal/acl"
)

const (
	lockID     = "33333333-3333-4333-8333-333333333333"
	readOwn    = "GET /v1/acl/policy/" + lockID
	renewOwn   = "PUT /v1/acl/policy/" + lockID
	releaseOwn = "DELETE /v1/acl/policy/" + lockID
)

func lockJSON(id, description string, index int) string {
	return fmt.Sprintf(`{"ID": %q, "Name": %q, "Description": %q, "CreateIndex": 1, "ModifyIndex": %d}`, id, acl.LockName, description, index)
}

// othersLock is the list while another run holds the lock.
func othersLock(index int) http.HandlerFunc {
	return ok("[" + lockJSON(policyID, lockDescription+"other", index) + "]")
}

// withFreeLock lets the client take the lock, renew it and release it.
func withFreeLock(t *testing.T) *standIn {
	s := newStandIn(t)
	s.on(listPolicies, ok("[]"))
	for _, route := range []string{putPolicy, readOwn, renewOwn} {
		s.on(route, ok(lockJSON(lockID, "", 1)))
	}
	s.on(releaseOwn, ok("true"))
	return s
}

func takeLock(t *testing.T, c *Client) (unlock func()) {
	t.Helper()
	unlock, err := c.Lock(t.Context())
	must(t, err)
	t.Cleanup(unlock)
	return unlock
}

func TestTheLockIsTakenRenewedAndReleased(t *testing.T) {
	t.Setenv("KEYWARD_CLAIM_SECONDS", "0.08")
	s, renewed := withFreeLock(t), make(chan struct{})
	noteRenewal := sync.OnceFunc(func() { close(renewed) })
	s.on(renewOwn, func(w http.ResponseWriter, r *http.Request) {
		noteRenewal()
		ok(lockJSON(lockID, "", 2))(w, r)
	})
	c := s.open(t, Options{})
	unlock := takeLock(t, c)
	equal(t, "the name", s.requests(putPolicy)[0].body.Get("Name").Str, acl.LockName)
	<-renewed
	must(t, c.ConfirmLock(t.Context()))
	unlock()
	unlock()
	equal(t, "releases", len(s.requests(releaseOwn)), 1)
}

func TestARunWaitsForTheHolder(t *testing.T) {
	s := withFreeLock(t)
	s.on(listPolicies, othersLock(1), othersLock(2), ok("[]"), othersLock(3), ok("[]"))
	s.on(putPolicy, status(500, "Invalid Policy: A Policy with Name already exists"), ok(lockJSON(lockID, "", 1)))
	takeLock(t, s.open(t, Options{}))
	equal(t, "creates, of which one lost the race", len(s.requests(putPolicy)), 2)
	equal(t, "removals of the other's lock", len(s.requests("DELETE /v1/acl/policy/"+policyID)), 0)
}

func TestALockThatIsNotRenewed(t *testing.T) {
	t.Setenv("KEYWARD_CLAIM_SECONDS", "0.1")
	for name, tt := range map[string]struct {
		rules, want string
		removals    int
	}{
		"is taken over":            {"", "", 1},
		"stays if it is no lock's": {"operator = 1", "Keyward did not make it", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := withFreeLock(t)
			s.on(listPolicies, othersLock(1))
			s.on("GET /v1/acl/policy/"+policyID, ok(fmt.Sprintf(`{"ID": %q, "Rules": %q, "CreateIndex": 1}`, policyID, tt.rules)))
			s.on("DELETE /v1/acl/policy/"+policyID, ok("true"))
			failsWith(t, s.open(t, Options{}).WaitForLock(t.Context()), tt.want)
			equal(t, "removals", len(s.requests("DELETE /v1/acl/policy/"+policyID)), tt.removals)
		})
	}
}

func TestTheWaitForALivingHolderEndsAtTheTimeout(t *testing.T) {
	s := withFreeLock(t)
	var index atomic.Int32
	s.on(listPolicies, func(w http.ResponseWriter, r *http.Request) { othersLock(int(index.Add(1)))(w, r) })
	_, err := s.open(t, Options{Timeout: time.Second}).Lock(t.Context())
	failsWith(t, err, "another run has been writing")
	equal(t, "creates", len(s.requests(putPolicy)), 0)
}

func TestALockWhoseAnswerWasLostIsOurOwn(t *testing.T) {
	s := withFreeLock(t)
	s.on(putPolicy, func(w http.ResponseWriter, r *http.Request) {
		s.on(listPolicies, ok("["+lockJSON(lockID, s.requests(putPolicy)[0].body.Get("Description").Str, 1)+"]"))
		lost(w, r)
	}, status(500, "Invalid Policy: A Policy with Name already exists"))
	takeLock(t, s.open(t, Options{}))()
	equal(t, "releases", len(s.requests(releaseOwn)), 1)
}

func TestNoWriteIsSentOnceTheLockIsLost(t *testing.T) {
	s := withFreeLock(t)
	c := s.open(t, Options{})
	takeLock(t, c)
	s.on(readOwn, status(http.StatusNotFound, "Requested policy does not exist"))
	s.on(renewOwn, status(http.StatusInternalServerError, "cannot find policy"))
	failsWith(t, c.ConfirmLock(t.Context()), "the lock is gone")

	c.lock.mutex.Lock()
	c.lock.renewed = time.Now().Add(-defaultLockPeriod) // as after a pause of the process
	c.lock.mutex.Unlock()
	_, err := c.Write(t.Context(), createPolicy())
	failsWith(t, err, "the lock is gone")
	equal(t, "may be stored", errors.Is(err, acl.ErrUnconfirmed), false)
	equal(t, "creates, counting the lock's", len(s.requests(putPolicy)), 1)
}

func TestANewTokenIsFencedByTheLock(t *testing.T) {
	const putToken = "PUT /v1/acl/token"
	s := withFreeLock(t)
	s.on(putToken,
		ok(fmt.Sprintf(`{"AccessorID": %q, "Policies": [{"ID": %q, "Name": %q}], "CreateIndex": 3}`, accessor, lockID, acl.LockName)),
		status(http.StatusInternalServerError, "No such ACL policy with ID "+lockID))
	c, create := s.open(t, Options{}), acl.Change{After: &acl.Token{Meta: acl.Meta{ID: acl.PlannedID("t")}}}
	takeLock(t, c)

	stored, err := c.Write(t.Context(), create)
	must(t, err)
	equal(t, "the link that is sent", s.requests(putToken)[0].body.Get("Policies.0.ID").Str, lockID)
	equal(t, "the links that the engine sees", len(acl.GrantsOf(stored).Policies), 0)

	_, err = c.Write(t.Context(), create)
	failsWith(t, err, "the lock is gone")
}

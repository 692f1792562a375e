package consul

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/diag/interrupt"
)

const (
	listPolicies = "GET /v1/acl/policies"
	putPolicy    = "PUT /v1/acl/policy"
)

var noLeader = status(http.StatusInternalServerError, "No cluster leader")

func TestAReadIsRepeatedWhileItsFailureMayPass(t *testing.T) {
	s := newStandIn(t)
	s.on(listPolicies, noLeader, lost, status(503, ""), ok("["+policyJSON+"]"))
	estate := acl.NewEstate()
	must(t, s.open(t, Options{}).Load(t.Context(), estate, acl.PolicyKind))
	equal(t, "attempts", len(s.requests(listPolicies)), 4)
	equal(t, "the policy", estate.Named(acl.PolicyKind, "p").Base().ID, policyID)
}

func TestTheTimeoutEndsTheAttempts(t *testing.T) {
	s := newStandIn(t)
	s.on(listPolicies, noLeader)
	c := s.open(t, Options{})
	c.timeout = time.Second
	failsWith(t, c.Load(t.Context(), acl.NewEstate(), acl.PolicyKind), "No cluster leader (gave up after timeout: 1 seconds)")

	s.Close()
	failsWith(t, s.dial(t, Options{Timeout: 200 * time.Millisecond}).Open(t.Context()), "Could not connect to consul agent")
}

func TestACreateWhoseAnswerIsLost(t *testing.T) {
	for name, tt := range map[string]struct {
		list    string
		creates int
	}{
		"was stored":     {"[" + policyJSON + "]", 1},
		"was not stored": {"[]", 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.on(putPolicy, lost, ok(policyJSON))
			s.on(listPolicies, ok(tt.list))
			s.on("GET /v1/acl/policy/"+policyID, ok(policyJSON))
			stored, err := s.open(t, Options{}).Write(t.Context(), createPolicy())
			must(t, err)
			equal(t, "the ID", stored.Base().ID, policyID)
			equal(t, "creates", len(s.requests(putPolicy)), tt.creates)
		})
	}
}

func TestAWriteThatFailsSaysWhetherItMayBeStored(t *testing.T) {
	for body, mayBeStored := range map[string]bool{"Invalid Policy: bad name": false, "something odd": true} {
		s := newStandIn(t)
		s.on(putPolicy, status(http.StatusInternalServerError, body))
		_, err := s.open(t, Options{}).Write(t.Context(), createPolicy())
		failsWith(t, err, body)
		equal(t, body, errors.Is(err, acl.ErrUnconfirmed), mayBeStored)
		equal(t, "attempts", len(s.requests(putPolicy)), 1)
	}
}

func TestARemovalOfWhatIsGoneProvesTheCaller(t *testing.T) {
	s := newStandIn(t)
	s.on("DELETE /v1/acl/policy/"+policyID, status(http.StatusNotFound, "Cannot find policy to delete"))
	c, removal := s.open(t, Options{}), acl.Change{Before: acl.Decode(acl.PolicyKind, gjson.Parse(policyJSON))}
	_, err := c.Write(t.Context(), removal)
	must(t, err)

	s.on("GET /v1/acl/token/self", status(http.StatusForbidden, "ACL not found"))
	_, err = c.Write(t.Context(), removal)
	failsWith(t, err, "wrong, expired or deleted")
}

func TestALogin(t *testing.T) {
	const logIn, logOut = "POST /v1/acl/login", "POST /v1/acl/logout"
	for name, tt := range map[string]struct {
		answer  http.HandlerFunc
		want    string
		logouts int
	}{
		"works":             {ok(callerJSON), "", 1},
		"is not repeated":   {lost, "If a token was made all the same", 0},
		"has no method":     {status(403, "ACL not found"), `no auth method "ci"`, 0},
		"binds nothing":     {status(403, "Permission denied"), "no binding rule gives it anything", 0},
		"has a wrong token": {status(500, "invalid signature"), "check the bearer token", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.on(logIn, tt.answer)
			s.on(logOut, ok("true"))
			c := s.dial(t, Options{Login: &Login{AuthMethod: "ci", BearerToken: " jwt\n"}})
			failsWith(t, c.Open(t.Context()), tt.want)
			must(t, c.Close(t.Context()))
			equal(t, "logins", len(s.requests(logIn)), 1)
			equal(t, "the bearer token", s.requests(logIn)[0].body.Get("BearerToken").Str, "jwt")
			equal(t, "logouts", len(s.requests(logOut)), tt.logouts)
		})
	}
}

func TestWritesTakeTurnsUnderARateLimit(t *testing.T) {
	s := newStandIn(t)
	limited := status(http.StatusTooManyRequests, "rate limit exceeded")
	s.on(putPolicy, limited, limited, limited, ok(policyJSON))
	c := s.open(t, Options{})
	_, err := c.Write(t.Context(), createPolicy())
	must(t, err)
	equal(t, "attempts", len(s.requests(putPolicy)), 4)

	var underWay atomic.Int32
	s.on(putPolicy, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "writes under way", underWay.Add(1), 1)
		time.Sleep(time.Millisecond)
		underWay.Add(-1)
		ok(policyJSON)(w, r)
	})
	var writers sync.WaitGroup
	for range writesInTurn {
		writers.Go(func() {
			_, err := c.Write(t.Context(), createPolicy())
			failsWith(t, err, "")
		})
	}
	writers.Wait()
	equal(t, "limited after they have all gone through", c.pacer.isLimited(), false)
}

func TestAWriteThatWaitsForItsTurnCanBeStopped(t *testing.T) {
	p := newPacer()
	p.inTurn.Store(1)
	must(t, p.turn.Acquire(t.Context(), 1))
	ctx, stop := context.WithCancel(t.Context())
	stop()
	err := p.do(ctx, func(bool) error { return errors.New("it was sent") })
	equal(t, "the error", err, interrupt.ErrStopped)
}

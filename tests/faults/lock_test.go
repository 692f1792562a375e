package faults_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	h "keyward/tests/harness"
)

func TestLockIsUnseenAndADeadOneIsTakenOver(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Put("policy", "{Name: keyward-claim}")
	c.Task("consul_acl_info", "{}").Holds().Has("estate.policies", "[]")
	c.Task("consul_acl_sync", "{unmanaged: fail}").Check().Unchanged()
	c.Task("consul_policy", "{name: p, timeout: 1}").Run().Fails("is not being renewed", "probably died", "raise timeout")
	c.Env = []string{"KEYWARD_CLAIM_SECONDS=0.2"}
	c.Task("consul_policy", "{name: p}").Converges()
	h.Equal(t, "policies", c.Count("policies"), 1)
}

// holdLock does what docs/storage.md says that a holder does, as release 1.0.0 did. It renews the lock before
// each of a number of looks at it, and then releases it. With inTurn, the lock has a new holder each time instead.
func holdLock(c *h.Consul, inTurn bool, looks int) {
	var mutex sync.Mutex
	const lock = "{Name: keyward-claim, Description: holder %d}"
	id := c.Put("policy", lock, looks).Get("ID").Str
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mutex.Lock()
		defer mutex.Unlock()
		if r.URL.Path == "/v1/acl/policies" && looks > 0 {
			switch looks--; {
			case looks == 0:
				c.API("DELETE", "policy/"+id, nil)
			case inTurn:
				c.API("DELETE", "policy/"+id, nil)
				id = c.Put("policy", lock, looks).Get("ID").Str
			default:
				c.Put("policy/"+id, lock, looks)
			}
		}
		server.ServeHTTP(w, r)
	})
}

func TestAGivenTimeoutBoundsTheWholeWait(t *testing.T) {
	t.Parallel()
	const never = 1 << 30
	for cause, inTurn := range map[string]bool{"other runs have been writing in turn": true, "another run has been writing": false} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			c := h.Start(t, h.Options{})
			holdLock(c, inTurn, never)
			c.Task("consul_policy", "{name: p, timeout: 3}").Run().Fails(cause, "timeout: 3 seconds", "Nothing was written")
			h.Equal(t, "writes while another run holds the lock", len(c.Writes()), 0)
		})
	}
}

func TestWithoutATimeoutAMovingQueueIsWaitedOut(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	holdLock(c, true, 15)
	c.Task("consul_policy", "{name: p}").Run().Changed()
}

func TestWaitersAskLittleAndLogLittle(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	before := len(c.Log())
	c.Task("consul_policy", "{name: alone}").Run().Changed()
	alone := len(c.Requests())
	h.Lacks(t, c.Log()[before:], "keyward-claim", "method=PUT url=/v1/acl/policy")

	const waiters = 60
	var tasks []h.Task
	for _, name := range h.Names(waiters) {
		tasks = append(tasks, c.Task("consul_policy", "{name: %s}", name))
	}
	for _, result := range h.Race(tasks...) {
		result.Changed()
	}
	requests, refused := len(c.Requests()), strings.Count(c.Log(), "keyward-claim")
	t.Logf("one task sends %d requests; %d send %d, and the agent logs %d refused locks", alone, waiters, requests, refused)
	h.Equal(t, "each waiter sends at most 40 requests more than a task on its own", requests <= waiters*(alone+40), true)
	h.Equal(t, "the agent logs at most 4 errors for each waiter", refused <= 4*waiters, true)
}

func TestASyncFinishesUnderARateLimit(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Meddle(h.RateLimit(time.Second / 2))
	c.Task("consul_acl_sync", "{timeout: 10, %s}", h.Services(h.Names(8)...)).Run().Changed().Has("summary.create", "24")
}

func TestADelayedCreateMakesNoSecondToken(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for module, secretPath := range map[string]string{"consul_token": "token.SecretID", "consul_acl": "token"} {
			c.Env = nil
			before := c.Count("tokens")
			task := c.Task(module, "{name: %s}", module)
			var delayed func()
			c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				switch {
				case delayed != nil && r.Method != http.MethodGet:
					http.Error(w, "no", http.StatusBadRequest) // the lock stays, as if the task had died
				case r.URL.Path == "/v1/acl/token":
					body, _ := io.ReadAll(r.Body)
					copied := r.Clone(t.Context())
					copied.Body = io.NopCloser(bytes.NewReader(body))
					delayed = func() { server.ServeHTTP(httptest.NewRecorder(), copied) }
					http.Error(w, "no", http.StatusBadRequest)
				default:
					server.ServeHTTP(w, r)
				}
			})
			task.Run().Fails("could not create token")
			c.Meddle(nil)
			c.Env = []string{"KEYWARD_CLAIM_SECONDS=0.2"}
			secret := task.Run().Changed().Text(secretPath)
			delayed()
			h.Equal(t, "new tokens of "+module, c.Count("tokens")-before, 1)
			task.Holds().Has(secretPath, secret)
		}
		h.Lacks(t, c.Get("tokens").Raw, "keyward-claim")
	})
}

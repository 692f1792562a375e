package faults_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func status(code int, text string) h.Meddler {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, text, code) }
}

// stall holds a request until its task gives up, so a task that ends has kept to its timeout.
func stall(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	<-r.Context().Done()
}

// passing are the faults that a task must get past.
var passing = map[string]h.Meddler{
	"429":       status(http.StatusTooManyRequests, ""),
	"503":       status(http.StatusServiceUnavailable, "rate limit exceeded"),
	"no leader": status(http.StatusInternalServerError, "No cluster leader"),
	"dropped answer": func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	},
	"EOF after the write": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		http.Error(w, "rpc error making call: EOF", http.StatusInternalServerError)
	},
	"cut-off JSON": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		if w.WriteHeader(answer.Code); answer.Code == http.StatusOK {
			answer.Body.Truncate(answer.Body.Len() / 2)
		}
		_, _ = answer.Body.WriteTo(w)
	},
}

// at applies a fault to the requests whose number passes a test.
func at(hit func(n int) bool, fault h.Meddler) h.Meddler {
	var count atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if hit(int(count.Add(1))) {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// atWrite applies a fault to the write with a number. The first write of a task takes the lock.
func atWrite(number int, fault h.Meddler) h.Meddler {
	meddle := at(func(n int) bool { return n == number }, fault)
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if (h.Request{Method: r.Method}).IsWrite() {
			meddle(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

// job is a task under a fresh name, with the number of objects that it adds.
type job struct {
	module, args string
	adds         int
}

func jobs(t *testing.T, c *h.Consul) []job {
	t.Helper()
	config, _ := h.Kubernetes(t)
	c.Task("consul_auth_method", "{name: m, type: kubernetes, config: %s}", config).Converges()
	return []job{
		{"consul_acl", "{name: NAME, rules: [{key: a, policy: read}]}", 2},
		{"consul_policy", "{name: NAME}", 1},
		{"consul_role", "{name: NAME}", 1},
		{"consul_token", "{name: NAME}", 1},
		{"consul_auth_method", "{name: NAME, type: kubernetes, config: " + config + "}", 1},
		{"consul_binding_rule", "{name: NAME, auth_method: m, bind_type: service, bind_name: a}", 1},
		{"consul_acl_sync", "{owner: NAME, " + h.Services("NAME") + "}", 3},
		{"consul_agent_token", "{type: default, secret_id: SECRET}", 0},
		{"consul_acl_info", "{kinds: [roles]}", 0},
		{"consul_acl_access", "{expect: [{token: anonymous, cannot: read, key: a}]}", 0},
	}
}

func (j job) task(c *h.Consul) h.Task {
	secret := ""
	if strings.Contains(j.args, "SECRET") {
		secret = c.Put("token", "{}").Get("SecretID").Str
	}
	return c.Task(j.module, strings.NewReplacer("NAME", "n"+uuid.NewString()[:8], "SECRET", secret).Replace(j.args))
}

func objects(c *h.Consul) (count int) {
	for _, list := range []string{"policies", "roles", "tokens", "auth-methods", "binding-rules"} {
		count += c.Count(list)
	}
	return count
}

// length is the number of requests that a job makes when nothing goes wrong.
func (j job) length(c *h.Consul) int {
	task := j.task(c)
	c.Requests()
	task.Run().OK()
	return len(c.Requests())
}

func TestEveryModuleGetsPastAFaultAtAnyRequest(t *testing.T) {
	t.Parallel()
	for name, fault := range passing {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := h.Start(t, h.Options{})
			for _, j := range jobs(t, c) {
				for n := range j.length(c) {
					task := j.task(c)
					before := objects(c)
					c.Meddle(at(func(i int) bool { return i == n+1 }, fault))
					result := task.Run().OK()
					c.Meddle(nil)
					h.Equal(t, fmt.Sprintf("objects that %s added, with a fault at request %d", j.module, n+1), objects(c)-before, j.adds)
					if j.adds > 0 {
						result.Changed()
					}
					task.Holds()
				}
			}
		})
	}
}

func TestDeletesGetPastFaults(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, fault := range passing {
			c.Task("consul_acl_sync", "{owner: o, %s}", h.Services("a")).Run().Changed()
			c.Meddle(at(func(n int) bool { return n%2 == 0 }, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				at(func(int) bool { return r.Method == http.MethodDelete }, fault)(w, r, server)
			}))
			c.Task("consul_acl_sync", "{owner: o, prune: true, max_deletes: 3}").Run().Has("summary.remove", "3")
			c.Meddle(nil)
			h.Equal(t, "objects", objects(c), 0)
		}
	})
}

func TestLastingFaultEndsTheTaskAndARerunFinishes(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]h.Meddler{"stall": stall, "502": status(http.StatusBadGateway, "")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := h.Start(t, h.Options{})
			for _, j := range jobs(t, c) {
				c.Env = nil
				// The last request of a task that writes gives up its lock.
				from := j.length(c) - min(1, j.adds)
				task := j.task(c)
				before := objects(c)
				task.Args["timeout"] = 1
				c.Meddle(at(func(n int) bool { return n >= from }, fault))
				failed := task.Run().Fails("timeout: 1 seconds")
				if j.adds > 0 {
					failed.Fails("ritten", "a rerun finishes the job")
				}
				c.Meddle(nil)
				c.Env, task.Args["timeout"] = []string{"KEYWARD_CLAIM_SECONDS=0.2"}, 60
				task.Run().OK()
				task.Holds()
				c.Task("consul_policy", "{name: none, state: absent}").Run().Unchanged() // it sees, and ends, a lock that was left
				h.Equal(t, "objects that "+j.module+" added", objects(c)-before, j.adds)
			}
		})
	}
}

func TestFailureSaysWhatWasWritten(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == "/v1/acl/token" {
			http.Error(w, "Invalid Token: no", http.StatusInternalServerError)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	c.Task("consul_acl_sync", "{%s}", h.Services("a")).Run().
		Fails(`could not create token "a"`, "Invalid Token", `Already written: create policy "a", create role "a"`).
		Has("changed", "true").Has("changes.#.kind", `["policy","role"]`)
	tries := slices.DeleteFunc(c.Writes(), func(r h.Request) bool { return r.URL.Path != "/v1/acl/token" })
	h.Equal(t, "attempts at a write that the server has refused", len(tries), 1)
}

func TestBootstrapKeepsToItsTimeout(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Empty: true, StandIn: true})
	task := c.Task("consul_acl_bootstrap", "{bootstrap_secret: %s, mgmt_token: null, timeout: 1}", c.Root)
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		at(func(int) bool { return r.Method == http.MethodPut }, stall)(w, r, server)
	})
	task.Run().Fails("timeout: 1 seconds", "may be bootstrapped")
	c.Meddle(nil)
	task.Holds()
}

func TestBootstrapThroughFaults(t *testing.T) {
	t.Parallel()
	for name, fault := range passing {
		for _, standIn := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", stand-in ", standIn), func(t *testing.T) {
				t.Parallel()
				c := h.Start(t, h.Options{Empty: true, StandIn: standIn, Old: !standIn})
				once := at(func(n int) bool { return n == 1 }, fault)
				c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					if r.Method == http.MethodPut {
						once(w, r, server)
					} else {
						server.ServeHTTP(w, r)
					}
				})
				result := c.Task("consul_acl_bootstrap", "{bootstrap_secret: %s, mgmt_token: null}", c.Root).Run()
				if lost := slices.Contains([]string{"dropped answer", "EOF after the write", "cut-off JSON"}, name); lost && !standIn {
					result.Fails("answer to the bootstrap was lost", "acl-bootstrap-reset")
					return
				}
				c.Verdicts(result.Changed().Text("result.SecretID"), "can write acl")
			})
		}
	}
}

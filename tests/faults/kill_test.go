package faults_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// signalAt runs a task, and signals it once the server has made its nth write and
// before it hears of that. It reports whether the task got that far.
func signalAt(t *testing.T, c *h.Consul, task h.Task, n int, signal os.Signal) (output string, reached bool) {
	t.Helper()
	var stdout bytes.Buffer
	var mutex sync.Mutex
	cmd, writes := task.Command(false), 0
	cmd.Stdout = &stdout
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mutex.Lock()
		defer mutex.Unlock()
		if reached && signal == os.Kill {
			panic(http.ErrAbortHandler)
		}
		if (h.Request{Method: r.Method}).IsWrite() {
			if writes++; writes == n {
				server.ServeHTTP(httptest.NewRecorder(), r)
				reached = cmd.Process.Signal(signal) == nil
				panic(http.ErrAbortHandler)
			}
		}
		server.ServeHTTP(w, r)
	})
	mutex.Lock()
	h.Must(t, cmd.Start())
	mutex.Unlock()
	_ = cmd.Wait() // it may be killed
	c.Meddle(nil)
	mutex.Lock()
	defer mutex.Unlock()
	return stdout.String(), reached
}

func TestSyncKilledAtEachWrite(t *testing.T) {
	t.Parallel()
	const shares = 4
	config, _ := h.Kubernetes(t)
	estate := fmt.Sprintf(`{owner: o, prune: true, max_deletes: 100, %s, auth_methods: [{name: m, type: kubernetes, config: %s}], binding_rules: [
		{name: a, auth_method: m, bind_type: role, bind_name: s0}, {name: b, auth_method: m, bind_type: role, bind_name: s1},
		{auth_method: m, bind_type: role, bind_name: s2}]}`, h.Services(h.Names(32)...), config)
	for share := range shares {
		t.Run(fmt.Sprint(share), func(t *testing.T) {
			t.Parallel()
			c := h.Start(t, h.Options{})
			dead := []string{"KEYWARD_CLAIM_SECONDS=0.05"}
			apply, prune := c.Task("consul_acl_sync", estate), c.Task("consul_acl_sync", "{owner: o, prune: true, max_deletes: 100}")
			for n, reached := share+1, true; reached; n += shares {
				for _, step := range []struct {
					task    h.Task
					objects int
				}{{apply, 100}, {prune, 0}} {
					c.Env = nil
					_, reached = signalAt(t, c, step.task, n, os.Kill)
					c.Env = dead
					step.task.Run().OK()
					h.Equal(t, fmt.Sprintf("objects after a kill at write %d", n), objects(c), step.objects)
					step.task.Holds()
				}
				h.Equal(t, fmt.Sprintf("write %d was reached", n), reached || n > 102, true)
			}
		})
	}
}

func TestACLKilledAtEachWrite(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		c.Env = []string{"KEYWARD_CLAIM_SECONDS=0.4"}
		for _, identity := range []string{"name: a", "name: a, token: free-text"} {
			for n, reached := 1, true; reached; n++ {
				present, absent := c.Task("consul_acl", "{%s, rules: [{key: a, policy: read}]}", identity), c.Task("consul_acl", "{%s, state: absent}", identity)
				_, reached = signalAt(t, c, present, n, os.Kill)
				c.Verdicts(present.Run().OK().Text("token"), "can read key a")
				// A rerun that finds its token finished does not look at the lock. The next writer, below, removes that.
				deadLocks := strings.Count(c.Get("policies").Get("#.Name").Raw, "keyward-claim")
				h.Equal(t, fmt.Sprintf("objects after a kill at write %d", n), objects(c)-deadLocks, 2)
				signalAt(t, c, absent, n, os.Kill)
				absent.Run().OK()
				h.Equal(t, fmt.Sprintf("objects after a kill at write %d", n), objects(c), 0)
			}
		}
	})
}

func TestStoppedTaskGivesUpItsLock(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	output, _ := signalAt(t, c, c.Task("consul_acl_sync", "{%s}", h.Services("a")), 3, syscall.SIGTERM)
	h.Contains(t, output, `"failed":true`, `Already written: create policy \"a\"`)
	h.Lacks(t, c.Get("policies").Raw, "keyward-claim")
}

// BenchmarkStopping has the time that it takes.
func TestATaskThatIsStoppedWhileItPlansWritesNothing(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		var stdout bytes.Buffer
		cmd := c.Task("consul_acl_sync", "{%s}", h.Services("a")).Command(false)
		cmd.Stdout = &stdout
		started := make(chan struct{})
		var isLocked atomic.Bool
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			<-started
			if r.URL.Path == "/v1/acl/tokens" && isLocked.Load() {
				_ = cmd.Process.Signal(signal) // if that fails, so does the test
				<-r.Context().Done()
				return
			}
			isLocked.CompareAndSwap(false, r.Method == http.MethodPut)
			server.ServeHTTP(w, r)
		})
		h.Must(t, cmd.Start())
		close(started)
		h.Equal(t, "the task failed", cmd.Wait() != nil, true)
		c.Meddle(nil)
		h.Contains(t, stdout.String(), `"changed":false`, "the task was stopped. Nothing was written")
		h.Lacks(t, c.Get("policies").Raw, "keyward-claim", `"a"`)
	}
}

func TestATaskThatIsStoppedAsItMakesTheLockLeavesNone(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	task := c.Task("consul_acl_sync", "{%s}", h.Services("a"))
	output, _ := signalAt(t, c, task, 1, syscall.SIGTERM) // the answer is lost
	h.Contains(t, output, `"failed":true`, "Nothing was written")
	h.Equal(t, "policies", c.Count("policies"), 0)

	for _, isAnswered := range []bool{true, false} {
		cmd, started := task.Command(false), make(chan struct{})
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			<-started
			if r.Method == http.MethodPut {
				_ = cmd.Process.Signal(syscall.SIGTERM) // if that fails, so does the test
				time.Sleep(50 * time.Millisecond)       // the signal overtakes the request
			}
			if r.Method == http.MethodPut && !isAnswered {
				stall(w, r, server)
				return
			}
			server.ServeHTTP(w, r)
		})
		h.Must(t, cmd.Start())
		close(started)
		h.Equal(t, "the task failed", cmd.Wait() != nil, true)
		h.Equal(t, "policies", c.Count("policies"), 0)
	}
}

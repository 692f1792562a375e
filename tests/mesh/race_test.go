package mesh_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

const okta = "{Kind: jwt-provider, Name: okta, JSONWebKeySet: {Local: {JWKS: eyJrZXlzIjpbXX0=}}}"

func TestManyWritersShareADestination(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	c.ByHand("PUT", "config", okta)
	c.ByHand("PUT", "config", `{Kind: service-intentions, Name: db, Meta: {team: data}, JWT: {Providers: [{Name: okta}]},
		Sources: [{Name: old, Action: deny, Description: by hand}, {Name: task0, Peer: east, Action: deny}]}`)
	original := c.Entry("db")
	for round := range 8 {
		action, want := []string{"allow", "deny"}[round%2], map[string]string{"old => db": "deny", "peer:east/task0 => db": "deny"}
		var tasks []h.Task
		for i := range 3 {
			name := fmt.Sprint("owner", i, "-", round) // that of the round before is pruned
			tasks = append(tasks, c.Task("consul_acl_sync", "{owner: owner%d, prune: true, max_deletes: 1, intentions: [{source: %s, destination: db, action: %s}]}", i, name, action))
			want[name+" => db"] = action
		}
		for i := range 8 {
			state := []string{"present", "present", "absent"}[(round+i)%3]
			tasks = append(tasks, c.Task("consul_intention", "{source: task%d, destination: db, action: %s, state: %s}", i, action, state))
			if state == "present" {
				want[fmt.Sprint("task", i, " => db")] = action
			}
		}
		var isOver atomic.Bool
		var outsider sync.WaitGroup
		outsider.Go(func() {
			for i := 0; !isOver.Load() || i < 5; i++ {
				name := fmt.Sprint("outsider", i%5)
				c.EditSource(name, "db", func(object) object { return object{"Action": action, "Description": fmt.Sprint(i)} })
				want[name+" => db"] = action
				time.Sleep(20 * time.Millisecond)
			}
		})
		results := h.Race(tasks...)
		isOver.Store(true)
		outsider.Wait()

		got := map[string]string{}
		for name, source := range c.Intentions() {
			got[name] = source.Get("Action").Str
		}
		for _, r := range results {
			r.OK()
		}
		h.Equal(t, "the difference from what was written", cmp.Diff(want, got), "")
		const others = `[Meta,JWT,Sources.#(Name==old)]`
		h.Equal(t, "what no task manages", h.JSON(c.Entry("db").Get(others).Value()), h.JSON(original.Get(others).Value()))
	}
}

// beforeFirstWrite lets somebody else win the race for an entry.
func beforeFirstWrite(c *h.Consul, rival func()) {
	var once sync.Once
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, "/v1/config") {
			once.Do(rival)
		}
		server.ServeHTTP(w, r)
	})
}

func TestALostRace(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	sync := func(intentions string) h.Task { return c.Task("consul_acl_sync", syncOptions, intentions) }
	const conflict = "somebody has changed the intentions of that destination"

	t.Log("The removal of the last source keeps one that has just been added.")
	sync("[{source: web, destination: db, action: allow}]").Run().Changed()
	beforeFirstWrite(c, func() { c.SetAction("shop", "db", "allow") })
	sync("[]").Run().Changed()
	h.Equal(t, "the sources", c.Entry("db").Get("Sources.#.Name").String(), `["shop"]`)

	t.Log("A sync does not overwrite a deny that has just been written.")
	beforeFirstWrite(c, func() { c.SetAction("web", "db", "deny") })
	sync("[{source: web, destination: db, action: allow}]").Run().Fails(conflict, "Nothing was written").Has("changed", "false")
	h.Equal(t, "web connects", c.Connects("web", "db"), false)

	t.Log("Nor does it open a connection that its plan did not show.")
	beforeFirstWrite(c, func() { c.SetAction("web", "db", "") })
	sync("[{source: '*', destination: db, action: allow}]").Run().Fails(conflict)
	h.Equal(t, "web connects", c.Connects("web", "db"), false)

	t.Log("A task plans again, and reports what it has really changed.")
	beforeFirstWrite(c, func() { c.SetAction("web", "db", "deny") })
	c.Task("consul_intention", "{source: web, destination: db, action: allow}").Run().Changed().Has("operation", "update")

	t.Log("An entry that the legacy API has just made still needs adopt.")
	beforeFirstWrite(c, func() {
		c.ByHand("POST", "connect/intentions", "{SourceName: shop, DestinationName: api, Action: allow}")
	})
	c.Task("consul_intention", "{source: web, destination: api, action: allow}").Run().Fails("the legacy API", "adopt")
}

func TestALostAnswerAndAFailedWrite(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{})
	var writes atomic.Int32
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet || writes.Add(1) > 1 {
			server.ServeHTTP(w, r)
			return
		}
		server.ServeHTTP(httptest.NewRecorder(), r)
		c.SetAction("shop", "db", "allow")
		panic(http.ErrAbortHandler)
	})
	c.Task("consul_intention", "{source: web, destination: db, action: allow}").Run().Changed()
	h.Equal(t, "the sources", c.Entry("db").Get("Sources.#.Name").String(), `["web","shop"]`)

	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"Name":"*"`)) {
			http.Error(w, "broken", http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r)
	})
	task := c.Task("consul_acl_sync", syncOptions, "[{source: web, destination: api, action: allow}, {source: cart, destination: '*', action: allow}]")
	failed := task.Run().Fails(`could not create intention "cart => *"`, `Already written: create intention "web => api"`)
	failed.Has("changed", "true").Has("connection_changes.#.text", `["service web GAINS connections to api"]`)
	c.Meddle(nil)
	task.Converges().Has("changes.#.name", `["cart => *"]`)
}

// Package mesh_test tests intentions. A real server judges every connection.
package mesh_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

type object = map[string]any

func TestMain(m *testing.M) { h.Main(m) }

const syncOptions = "{owner: us, prune: true, max_deletes: 99, intentions: %s}"

var destinations = []string{"a", "b", "c", "*", "*"}

// underBothDefaults runs a test on a server that denies by default, and on one that allows.
func underBothDefaults(t *testing.T, test func(t *testing.T, c *h.Consul, policy string)) {
	t.Helper()
	t.Parallel()
	for _, policy := range []string{"deny", "allow"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			test(t, h.StartMesh(t, h.Options{DefaultAllow: policy == "allow"}), policy)
		})
	}
}

// redraw keeps some of a mesh as it is.
func redraw(d h.Dice, older []h.Intention) []h.Intention {
	newer := d.Intentions(6, destinations...)
	for _, old := range older {
		isSamePair := func(i h.Intention) bool {
			return i["source"] == old["source"] && i["destination"] == old["destination"]
		}
		if d.IntN(2) == 0 && !slices.ContainsFunc(newer, isSamePair) {
			newer = append(newer, old)
		}
	}
	return newer
}

func TestConnectionChangesAreThoseOfTheServerAndNoWriteOpensAnother(t *testing.T) {
	underBothDefaults(t, func(t *testing.T, c *h.Consul, policy string) {
		d, older, seen := h.NewDice(30, 2), []h.Intention{}, map[string]int{}
		for range 80 {
			newer := redraw(d, older)
			before := c.Connections(h.MeshServices...)
			var mutex sync.Mutex
			var between []h.Connections
			probe := h.AfterEachWrite(func() { between = append(between, c.Connections(h.MeshServices...)) })
			c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.HasPrefix(r.URL.Path, "/v1/config") {
					mutex.Lock() // so that each write is seen alone
					defer mutex.Unlock()
					probe(w, r, server)
				} else {
					server.ServeHTTP(w, r)
				}
			})
			task := c.Task("consul_acl_sync", syncOptions, h.JSON(newer))
			predicted, result := task.Check().OK(), task.Run().OK()
			c.Meddle(nil)
			task.Holds()

			after := c.Connections(h.MeshServices...)
			c.Write("old.json", h.JSON(object{"intentions": older}))
			c.Write("new.json", h.JSON(object{"intentions": newer}))
			offline := c.Keyward("diff", "--default-policy", policy, "--format", "json", "old.json", "new.json").Exits(0).JSON()
			for who, r := range map[string]h.Result{"check mode": predicted, "the sync": result, "the diff": offline} {
				h.Equal(t, "the difference between the server and "+who, gocmp.Diff(before.ChangesTo(after), r.Announced(h.MeshServices...)), "")
			}
			for _, state := range between {
				for pair, direction := range before.ChangesTo(state) {
					h.Equal(t, fmt.Sprint("what becomes of ", pair, ", which changes between two writes"), before.ChangesTo(after)[pair], direction)
				}
			}
			seen["except"] += strings.Count(result.Text("connection_changes"), `"except"`)
			seen["states between"] += max(0, len(between)-1)
			if t.Failed() {
				t.Fatalf("from %s\nto %s\n%s", h.JSON(older), h.JSON(newer), result.Lines("connection_changes.#.text"))
			}
			older = newer
		}
		t.Log(seen)
		h.Equal(t, "both are met often", min(seen["except"], seen["states between"]) > 30, true)
	})
}

// holdsOn says whether an assertion is true of the server. It asks about the same names as any other would.
func holdsOn(open h.Connections, assertion object) bool {
	expand := func(name any) []string {
		if name == "*" || name == nil {
			return h.MeshServices
		}
		return []string{name.(string)}
	}
	only, _ := assertion["only"].([]string)
	mustConnect := assertion["source"] != nil && assertion["can_connect"] != nil
	for _, source := range expand(assertion["source"]) {
		for _, destination := range expand(cmp.Or(assertion["can_connect"], assertion["cannot_connect"])) {
			if !slices.Contains(only, source) && open[[2]string{source, destination}] != mustConnect {
				return false
			}
		}
	}
	return true
}

func everyAssertion(d h.Dice) (assertions []object) {
	names := []string{"a", "b", "c", "unnamed", "*"}
	for _, destination := range names {
		for _, source := range names {
			assertions = append(assertions, object{"source": source, "can_connect": destination}, object{"source": source, "cannot_connect": destination})
		}
		assertions = append(assertions, object{"only": h.Some(d, 3, func() string { return h.Pick(d, "a", "b", "c") }), "can_connect": destination})
	}
	return assertions
}

func TestAssertionsAndWhyAgreeWithTheServer(t *testing.T) {
	underBothDefaults(t, func(t *testing.T, c *h.Consul, policy string) {
		d := h.NewDice(30, 3)
		for range 20 {
			intentions, assertions := d.Intentions(9, destinations...), everyAssertion(d)
			c.Task("consul_acl_sync", syncOptions, h.JSON(intentions)).Run().OK()
			open := c.Connections(h.MeshServices...)
			estate := h.JSON(object{"intentions": intentions, "expect": assertions})
			for who, r := range map[string]h.Result{
				"the access module": c.Task("consul_acl_access", h.JSON(object{"expect": assertions})).Run(),
				"the sync":          c.Task("consul_acl_sync", `{"owner": "us", %s`, estate[1:]).Check(),
				"the estate alone":  h.Offline(t, "consul_acl_access", "{default_intention_policy: %s, estate: %s}", policy, estate).Run(),
			} {
				for i, assertion := range assertions {
					passes := !strings.Contains(r.Text("msg"), fmt.Sprintf("expect[%d]:", i))
					h.Equal(t, fmt.Sprint("whether ", who, " passes ", h.JSON(assertion)), passes, holdsOn(open, assertion))
				}
			}
			for _, source := range h.MeshServices[:4] {
				for _, destination := range h.MeshServices[:4] {
					why := c.Keyward("why", "--format", "json", "CONNECT", source, destination).Exits(0).JSON()
					why.Has("outcome", map[bool]string{true: "allowed", false: "denied"}[open[[2]string{source, destination}]])
				}
			}
			if t.Failed() {
				t.Fatalf("in %s", h.JSON(intentions))
			}
		}
	})
}

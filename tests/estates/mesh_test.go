package estates

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	h "keyward/tests/harness"
)

// variant is a seeded test with ACLs alone, which can meet an older server directly, or with intentions too.
// Those come from dice of their own, so both variants have the same ACLs.
type variant struct {
	hasMesh bool
	dice    h.Dice
}

func withAndWithoutMesh(t *testing.T, test func(*testing.T, variant)) {
	t.Helper()
	t.Parallel()
	for name, hasMesh := range map[string]bool{"ACLs": false, "with intentions": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, variant{hasMesh, h.NewDice(30, 5)})
		})
	}
}

func (v variant) start(t *testing.T) *h.Consul {
	t.Helper()
	if !v.hasMesh {
		return h.Start(t, h.Options{})
	}
	c := h.StartMesh(t, h.Options{})
	c.SpeakHTTP("a")
	return c
}

// release is the one that tasks see.
func (v variant) release(c *h.Consul) string {
	return c.ByHand("GET", "agent/self", nil).Get("Config.Version").Str
}

func (v variant) clear(c *h.Consul) {
	if c.Clear(); v.hasMesh {
		c.ClearMesh()
	}
}

// withIntentions adds some to a version, with descriptions, peers and permissions.
func (v variant) withIntentions(files version) version {
	if !v.hasMesh {
		return files
	}
	d := v.dice
	files["intentions"] = []object{}
	for _, intention := range d.Intentions(7, "a", "b", "*") {
		if intention["destination"] == "a" && d.IntN(3) == 0 {
			intention["permissions"] = []object{{"action": intention["action"], "http": object{"path_prefix": h.Pick(d, "/", "/v1")}}}
			delete(intention, "action")
		}
		files.add(d, "intentions", intention, rarely(d, object{"description": h.Pick(d, "one", "two")}, object{"peer": "east"}))
	}
	return files
}

// The services of the shared repository. Nobody's files name the last.
var repositoryServices = []string{"a-api", "a-db", "b-api", "c-api", "unnamed"}

// editIntentions makes a team's pull request, or the platform's. Rarely, a team declares one for another's service.
func (c *commit) editIntentions(d h.Dice) string {
	owner, destination := "platform", "*"
	if d.IntN(4) > 0 {
		destination = h.Pick(d, "a-api", "a-api", "a-db", "b-api")
		owner = rarely(d, teamOf(destination), "c")
	}
	source, action := h.Pick(d, "a-db", "b-api", "c-api", "*", "*"), h.Pick(d, "allow", "allow", "deny", "")
	c.Intentions[owner] = slices.DeleteFunc(c.Intentions[owner], func(i h.Intention) bool {
		return i["destination"] == destination && (i["source"] == source || source == "*" && d.IntN(2) == 0)
	})
	if action != "" {
		c.Intentions[owner] = append(c.Intentions[owner], h.Intention{"source": source, "destination": destination, "action": action})
	}
	return fmt.Sprintf("%s makes %s => %s %q", owner, source, destination, action)
}

func (s *simulation) pullRequestForIntentions() {
	next := s.main.clone(s.t)
	next.MaxDeletes = 3
	s.propose(next, next.editIntentions(s.d))
}

// intentionByHand leaves the unowned intentions to a source that no file has, so that none stands in the way of an apply.
func (s *simulation) intentionByHand() {
	s.isUntouched = false
	all := s.cluster.Intentions()
	if len(all) == 0 || s.d.IntN(5) == 0 {
		destination, action := h.Pick(s.d, "a-api", "b-api", "*"), h.Pick(s.d, "allow", "deny")
		s.cluster.SetAction("a-api", destination, action)
		s.tell("by hand: create a-api => %s %s", destination, action)
		return
	}
	name, action := h.Pick(s.d, slices.Sorted(maps.Keys(all))...), h.Pick(s.d, "deny", "deny", "allow", "", "unmark")
	source, destination, _ := strings.Cut(name, " => ")
	if action != "unmark" {
		s.cluster.SetAction(source, destination, action)
	} else if s.applied.declares(source, destination) {
		s.cluster.EditSource(source, destination, func(object) object { return object{"Action": "deny"} })
	}
	s.tell("by hand: %s %q", name, action)
}

func (c commit) declares(source, destination string) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(c.Intentions))...), func(i h.Intention) bool {
		return i["source"] == source && i["destination"] == destination
	})
}

// checkConnections holds the connections to the promises of since. announced is what the apply has said.
func (s *simulation) checkConnections(before, after h.Connections, result h.Result) {
	h.Equal(s.t, "the difference from what was announced", gocmp.Diff(before.ChangesTo(after), result.Announced(repositoryServices...)), "")
	older, newer := s.applied.connections, s.main.connections
	const isIntention = `.#(kind=="intention")#.name`
	hasDrift, isExplained := result.Lines("drift"+isIntention) != "", result.Lines("unmanaged"+isIntention) != ""
	for _, source := range repositoryServices {
		for _, destination := range repositoryServices {
			switch pair := [2]string{source, destination}; {
			case after[pair] && !before[pair] && (older[pair] || !newer[pair]):
				s.t.Errorf("%v has opened, which the change did not ask for", pair)
			case after[pair] && !before[pair]:
				s.seen["opened"]++
			case before[pair] && newer[pair] && !after[pair] && !isExplained:
				s.t.Errorf("%v has closed, although it was open before and is under the new files", pair)
			case after[pair] != newer[pair] && !hasDrift && !isExplained:
				s.t.Errorf("%v is not as the files have it, and no drift says so", pair)
			case newer[pair] && !after[pair] && hasDrift:
				s.seen["kept closed"]++
			}
		}
	}
}

package estates

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// usualSeeds have every event that the checks are about. More can be tried by hand.
const usualSeeds = 2

var seeds = flag.Uint64("seeds", usualSeeds, "how many shared repositories to simulate")

// simulation is a repository, its cluster, and the people around them.
type simulation struct {
	t      *testing.T
	d      h.Dice
	issuer *h.Key
	variant
	// cluster has the checkouts in its folder.
	cluster *h.Consul
	// main holds the tip of the main branch, and applied the last commit whose apply ended with 0 or 3.
	main, applied reference
	history       []commit
	logins        []string
	// isUntouched is true while only whole applies have written to the cluster.
	isUntouched bool
	// story has every step so far, and seen counts what the checks are meant to meet.
	story []string
	seen  map[string]int
}

func TestASharedRepository(t *testing.T) {
	withAndWithoutMesh(t, simulateRepositories)
}

func simulateRepositories(t *testing.T, v variant) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSimulation(t, v, seed)
			steps := []func(){s.pullRequest, s.pullRequest, s.pullRequest, s.pullRequest, s.pullRequest, s.revert,
				s.byHand, s.byHand, s.byHand, s.logIn, s.applySince, s.applySince, s.failToApply}
			events := []string{"refused by the gate", "failed", "drift", "no drift", "gain", "held back", "outside", "equal", "differs"}
			if v.hasMesh {
				steps = append(slices.Repeat([]func(){s.pullRequestForIntentions, s.pullRequestForIntentions, s.intentionByHand}, 3), steps[4:7]...)
				steps = append(steps, s.applySince, s.applySince, s.failToApply, s.failToApply)
				events = []string{"refused by the gate", "failed", "drift", "no drift", "opened", "kept closed", "equal", "differs"}
			}
			for step := range 144 {
				if step%24 == 23 {
					s.restoreAll()
				} else {
					h.Pick(s.d, steps...)()
				}
				if t.Failed() {
					t.Fatalf("after:\n%s\nfrom %s\nto %s", strings.Join(s.story, "\n"), h.JSON(s.applied.commit), h.JSON(s.main.commit))
				}
			}
			t.Log(s.seen)
			for _, event := range events {
				h.Equal(t, "the simulation has met: "+event, s.seen[event] > 0 || seed >= usualSeeds, true)
			}
		})
	}
}

func newSimulation(t *testing.T, v variant, seed uint64) *simulation {
	s := &simulation{t: t, d: h.NewDice(29, seed), issuer: h.NewKey(t, nil, "issuer"), seen: map[string]int{}, isUntouched: true}
	s.cluster, s.main.Consul, s.applied.Consul = v.start(t), v.start(t), v.start(t)
	s.variant, s.main.commit = v, firstCommit(s.d)
	if v.hasMesh {
		s.main.commit.Intentions = map[string][]h.Intention{}
	}
	s.history = []commit{s.main.commit}
	s.main.write(s.cluster, "main", s.issuer)
	s.main.Folder, s.applied.Folder = s.cluster.Folder, s.cluster.Folder
	keyward(s.main.Consul, "apply", "--yes").Exits(0)
	keyward(s.cluster, "apply", "--yes").Exits(0)
	s.advance()
	return s
}

// keyward runs a command on the main branch.
func keyward(c *h.Consul, args ...string) h.Printed {
	return c.Keyward(append(args, "--project", "main/keyward.yml", "--format", "json")...)
}

func (s *simulation) tell(format string, values ...any) {
	s.story = append(s.story, fmt.Sprintf(format, values...))
}

func (s *simulation) unique() string { return fmt.Sprint("n", len(s.story)) }

// advance makes the main branch the next OLD.
func (s *simulation) advance() {
	s.applied.commit = s.main.commit
	s.applied.write(s.cluster, "applied", s.issuer)
	s.clear(s.applied.Consul)
	keyward(s.applied.Consul, "apply", "--yes").Exits(0)
	s.applied.observation = observe(s.applied.Consul, s.issuer)
}

func (s *simulation) pullRequest() {
	next := s.main.clone(s.t)
	next.MaxDeletes = 3
	s.propose(next, next.edit(s.d, s.unique()))
}

func (s *simulation) revert() { s.propose(s.history[max(0, len(s.history)-2-s.d.IntN(2))], "revert") }

// propose merges what the gate passes. A server that holds the main branch must then take it.
func (s *simulation) propose(next commit, what string) {
	next.write(s.cluster, "branch", s.issuer)
	if gate := s.cluster.Keyward("diff", "--project", "keyward.yml", "main", "branch"); gate.Status != 0 {
		gate.Exits(1)
		s.tell("refused: %s", what)
		s.seen["refused by the gate"]++
		return
	}
	s.tell("merge: %s", what)
	s.main.commit, s.history = next, append(s.history, next)
	next.write(s.cluster, "main", s.issuer)
	keyward(s.main.Consul, "apply", "--yes").Exits(0)
}

func (s *simulation) byHand() {
	s.tell("by hand: %s", byHand(s.d, s.cluster, s.unique()))
	s.isUntouched = false
}

func (s *simulation) logIn() {
	groups := h.Pick(s.d, loginGroups...)
	s.tell("log in: %s", groups)
	s.logins = append(s.logins, s.cluster.LogIn("sso", s.issuer, object{"groups": strings.Fields(groups)}))
}

// passingPlan returns the checksum. What skipped applies and changes by hand have piled up may need a pull request first.
func (s *simulation) passingPlan(flags ...string) string {
	planned := keyward(s.cluster, append([]string{"plan"}, flags...)...)
	if planned.Status != 0 {
		s.tell("the plan is refused: %s", planned.JSON().Text("msg"))
		h.Equal(s.t, "the cause is one that needs a server", regexp.MustCompile(`max_deletes|renamed_from`).MatchString(planned.JSON().Text("msg")), true)
		repaired := s.main.clone(s.t)
		repaired.repair()
		s.propose(repaired, "repair")
		planned = keyward(s.cluster, append([]string{"plan"}, flags...)...)
	}
	return planned.Exits(0).JSON().Text("checksum")
}

func (s *simulation) failToApply() {
	var writes atomic.Int32
	failing := int32(2 + s.d.IntN(3)) // the first write takes the lock
	if s.hasMesh {                    // whose plans have fewer writes
		failing = min(failing, 2+failing%2)
	}
	s.cluster.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && writes.Add(1) >= failing {
			http.Error(w, "broken", http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r)
	})
	applied := keyward(s.cluster, "apply", "--yes", "--since", "applied")
	s.cluster.Meddle(nil)
	s.tell("apply with a fault: status %d, %s", applied.Status, applied.JSON().Get("changes").Raw)
	if applied.Status == 1 {
		s.seen["failed"]++
		s.isUntouched = false
	} else {
		s.advance()
	}
}

func (s *simulation) applySince() {
	checksum := s.passingPlan("--since", "applied")
	before := observe(s.cluster, s.issuer)
	applied := keyward(s.cluster, "apply", "--plan-checksum", checksum, "--since", "applied")
	drift := applied.JSON().Get("drift").Array()
	s.tell("apply: %s, leaving %s", applied.JSON().Get("changes").Raw, drift)
	if len(drift) == 0 {
		applied.Exits(0)
		s.seen["no drift"]++
	} else {
		applied.Exits(3)
		s.seen["drift"]++
		h.Equal(s.t, "somebody has touched the cluster", !s.isUntouched, true)
	}
	s.main.observation = observe(s.main.Consul, s.issuer)
	after, isLeft := observe(s.cluster, s.issuer), map[string]bool{}
	for _, entry := range drift {
		isLeft[entry.Get("name").Str] = true
	}
	for accessor, token := range after.tokens {
		if liveName(token.Result) != "" {
			s.checkListed(token, before, isLeft)
		} else {
			s.checkOutside(token, before.tokens[accessor])
		}
	}
	for _, groups := range loginGroups {
		asked := s.main.logins[groups].gainsFrom(s.applied.logins[groups])
		for _, one := range strings.Fields(groups) { // the diff shows a gain for the fewest conditions that bring it
			maps.Copy(asked, s.main.logins[one].gainsFrom(s.applied.logins[one]))
		}
		s.check("a login of "+groups, before.logins[groups], after.logins[groups], s.main.logins[groups], asked)
		s.checkExplained("a login of "+groups, after.logins[groups], s.main.logins[groups], len(drift) > 0)
	}
	if s.hasMesh {
		s.checkConnections(before.connections, after.connections, applied.JSON())
	}
	s.advance()
	s.checkExitCode()
}

// check holds one holder to the promises of since.
func (s *simulation) check(who string, before, after, desired, asked granted) {
	for _, q := range keyQuestions {
		switch isGain := after[q] && !before[q]; {
		case isGain && !desired[q]:
			s.t.Errorf("%s has %v, which it had neither before nor under the new files", who, q)
		case isGain && !asked[q]:
			s.t.Errorf("%s has gained %v, which the change did not ask for", who, q)
		case isGain:
			s.seen["gain"]++
		case before[q] && desired[q] && !after[q]:
			s.t.Errorf("%s has lost %v, which it had both before and under the new files", who, q)
		case desired[q] && !after[q]:
			s.seen["held back"]++
		}
	}
}

func (s *simulation) checkExplained(who string, after, desired granted, isInDrift bool) {
	if !isInDrift && !maps.Equal(after, desired) {
		s.t.Errorf("%s has %v too much and %v too little, and no drift says so", who, after.gainsFrom(desired), desired.gainsFrom(after))
	}
}

func (s *simulation) checkListed(token liveToken, before observation, isLeft map[string]bool) {
	name := liveName(token.Result)
	listed := s.main.find("tokens", name)
	if listed == nil {
		s.t.Errorf("the token %s has left the files, and still exists", name)
		return
	}
	either := func(by map[string]granted) granted {
		if access, isThere := by[listed.Name]; isThere {
			return access
		}
		return by[listed.RenamedFrom]
	}
	had, desired := either(before.newest), s.main.newest[listed.Name]
	if same, existed := before.tokens[idOf(token.Result)]; existed {
		had = same.access
	}
	s.check("the token "+name, had, token.access, desired, desired.gainsFrom(either(s.applied.newest)))
	// The drift has the names that the new files do, and a link that is not there yet may be what is left out.
	isInDrift := slices.ContainsFunc(slices.Concat(reachOf(s.cluster, token.Result), []string{name}), func(name string) bool {
		renamed := cmp.Or(s.main.find("policies", name), s.main.find("roles", name), s.main.find("tokens", name))
		return isLeft[name] || renamed != nil && isLeft[renamed.Name]
	})
	s.checkExplained("the token "+name, token.access, desired, isInDrift)
}

// checkOutside takes an unmanaged token, or that of a login, which may gain what the objects that it links do.
func (s *simulation) checkOutside(token, before liveToken) {
	if maps.Equal(token.access, before.access) {
		return
	}
	inMain := func(list, name string) (string, bool) {
		if listed := s.main.find(list, name); listed != nil {
			return listed.Name, false
		}
		return "", true
	}
	inApplied := func(list, name string) (string, bool) {
		listed := cmp.Or(s.main.find(list, name), &entry{Name: name})
		for _, earlier := range []string{listed.Name, listed.RenamedFrom} {
			if found := s.applied.find(list, earlier); earlier != "" && found != nil && found.Name == earlier {
				return earlier, false
			}
		}
		return "", s.main.find(list, name) == nil
	}
	gainsOf := func(links gjson.Result) granted {
		return s.main.accessOfLinks(s.cluster, links, inMain).gainsFrom(s.applied.accessOfLinks(s.cluster, links, inApplied))
	}
	asked := gainsOf(token.Result)
	for _, field := range []string{"Policies", "Roles"} {
		for _, link := range token.Get(field).Array() {
			maps.Copy(asked, gainsOf(gjson.Parse(fmt.Sprintf(`{%q: [%s]}`, field, link.Raw))))
		}
	}
	s.seen["outside"]++
	s.check("the token "+token.Raw, before.access, token.access, s.main.accessOfLinks(s.cluster, token.Result, inMain), asked)
}

var (
	generationInMarker = regexp.MustCompile(` generation=\d+`)
	keyRule            = regexp.MustCompile(`key_prefix "(.*?)" {\s*policy = "(\w+)"`)
)

// content has each object of a server once, whichever generations of it there are, and only the rules that count.
func content(c *h.Consul) (objects []string) {
	for name, fields := range stored(c) {
		if text := gjson.Get(fields, "Rules"); text.Exists() {
			strongest := map[string]int{}
			for _, rule := range keyRule.FindAllStringSubmatch(text.Str, -1) {
				strongest[rule[1]] = max(strongest[rule[1]], slices.Index([]string{"read", "write", "deny"}, rule[2]))
			}
			fields = strings.Replace(fields, text.Raw, h.JSON(strongest), 1)
		}
		objects = append(objects, generationInMarker.ReplaceAllString(name+" "+fields, ""))
	}
	return slices.Compact(slices.Sorted(slices.Values(objects)))
}

func (s *simulation) checkExitCode() {
	for _, flags := range [][]string{{"plan", "--exit-code"}, {"plan", "--exit-code", "--since", "applied"}} {
		if keyward(s.cluster, flags...).Status != 0 {
			s.seen["differs"]++
			continue
		}
		s.seen["equal"]++
		h.Equal(s.t, "the differences under the status 0", gocmp.Diff(content(s.main.Consul), content(s.cluster)), "")
	}
}

// restoreAll is the apply without since. Somebody then deletes what is unmanaged, and ends the logins.
func (s *simulation) restoreAll() {
	s.checkExitCode()
	result := keyward(s.cluster, "apply", "--adopt", "--plan-checksum", s.passingPlan("--adopt")).Exits(0).JSON()
	s.tell("restore all: %s", result.Get("changes").Raw)
	got, want := content(s.cluster), content(s.main.Consul)
	further := slices.DeleteFunc(slices.Clone(got), func(o string) bool { return slices.Contains(want, o) })
	h.Equal(s.t, "the objects that are as the project has them", len(got)-len(further), len(want))
	h.Equal(s.t, "the number of "+fmt.Sprint(further), len(further), len(result.Get("unmanaged").Array())+len(result.Get("kept").Array()))

	for _, o := range result.Get("unmanaged").Array() {
		if o.Get("kind").Str == "intention" {
			s.cluster.SetAction(o.Get("source").Str, o.Get("destination").Str, "")
			continue
		}
		s.cluster.API("DELETE", strings.ReplaceAll(o.Get("kind").Str, "_", "-")+"/"+o.Get("id").Str, nil)
	}
	logOut(s.cluster, s.logins)
	s.logins, s.isUntouched = nil, true
	keyward(s.cluster, "apply", "--plan-checksum", s.passingPlan()).Exits(0)
	keyward(s.cluster, "plan", "--exit-code").Exits(0)
	s.advance()
	s.checkExitCode()
}

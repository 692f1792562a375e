package faults_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// watch has the server judge the tokens of a Draft after every single write.
type watch struct {
	*h.Consul
	mutex sync.Mutex
	// between has all that the tokens have been allowed since the last reset.
	between h.Grants
}

func (w *watch) grants() h.Grants {
	all, questions := h.Grants{}, h.DraftQuestions()
	for _, name := range h.DraftTokens {
		if !w.Knows(h.DraftSecret(name)) {
			continue
		}
		for i, allowed := range w.Judge(h.DraftSecret(name), questions) {
			if allowed {
				all.Add(name, questions[i])
			}
		}
	}
	return all
}

// meddle lets one request through at a time, so that no state between two writes goes unseen.
func (w *watch) meddle(writer http.ResponseWriter, r *http.Request, server http.Handler) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	h.AfterEachWrite(func() { maps.Copy(w.between, w.grants()) })(writer, r, server)
}

func (w *watch) sync(estate h.Draft) h.Task {
	return w.Task("consul_acl_sync", "{owner: o, prune: true, max_deletes: 100, %s}", estate)
}

// announced spells out the gains in a result's transient_access.
func announced(result h.Result) h.Grants {
	all := h.Grants{}
	for _, change := range result.Get("transient_access").Array() {
		for _, q := range h.DraftQuestions() {
			covers := func(match gjson.Result) bool {
				name := match.Get("name").Str
				return name == q.Segment || match.Get("prefix").Bool() && strings.HasPrefix(q.Segment, name)
			}
			hasLevel := strings.Contains(change.Get("access").Raw, q.Access)
			if !hasLevel || !covers(change) || slices.ContainsFunc(change.Get("except").Array(), covers) {
				continue
			}
			for _, token := range change.Get("tokens").Array() {
				all.Add(token.Str, q)
			}
		}
	}
	return all
}

func TestTheServerGrantsNothingBetweenTwoWritesThatWasNotAnnounced(t *testing.T) {
	t.Parallel()
	w := &watch{Consul: h.Start(t, h.Options{})}
	dice := h.NewDice(11, 1)
	var estate h.Draft
	for range 150 {
		before, old := w.grants(), estate
		estate = dice.Rewrite(old)
		w.between = h.Grants{}
		w.Meddle(w.meddle)
		result := w.sync(estate).Run().OK()
		w.Meddle(nil)
		brief, overrides := w.between.Without(before, w.grants()), announced(result).Without()
		if !slices.Equal(brief, overrides) {
			t.Fatalf("the server briefly granted %q, and transient_access says %q\nfrom %s\nto   %s", brief, overrides, old, estate)
		}
	}
}

func TestAnInterruptedSyncGrantsNothingMoreAndARerunFinishes(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(t *testing.T, w *watch, task h.Task, write int) (reached bool){
		"killed": func(t *testing.T, w *watch, task h.Task, write int) bool {
			_, reached := signalAt(t, w.Consul, task, write, os.Kill)
			return reached
		},
		"refused": func(_ *testing.T, w *watch, task h.Task, write int) bool {
			w.Meddle(atWrite(write, status(http.StatusBadRequest, "no")))
			return task.Run().Get("failed").Bool()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &watch{Consul: h.Start(t, h.Options{})}
			for seed := range uint64(8) {
				dice := h.NewDice(11, 100+seed)
				first := dice.Rewrite(h.Draft{})
				next := dice.Rewrite(first)
				w.Env = nil
				w.sync(next).Run().OK()
				after := w.grants()
				for write, reached := 1, true; reached; write++ {
					w.Env = nil
					w.sync(first).Run().OK()
					before, overrides := w.grants(), announced(w.sync(next).Check())
					reached = interrupt(t, w, w.sync(next), write)
					w.between = w.grants()
					w.Env = []string{"KEYWARD_CLAIM_SECONDS=0.2"}
					w.Meddle(w.meddle)
					rerun := w.sync(next).Run().OK()
					w.Meddle(nil)
					where := fmt.Sprintf("when %s at write %d from {%s} to {%s}", name, write, first, next)
					h.Equal(t, "brief gains "+where, fmt.Sprint(w.between.Without(before, after, overrides, announced(rerun))), "[]")
					h.Equal(t, "the rerun finishes "+where, maps.Equal(w.grants(), after), true)
				}
			}
		})
	}
}

func TestAMovedDenyHoldsAtEveryWriteAndAfterAnyFailure(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		const broad, deny = `{key_prefix: "", policy: read}`, "{key_prefix: secret/, policy: deny}"
		secret := h.DraftSecret("t0")
		const estate = "{owner: o, prune: true, max_deletes: 1, policies: [%s], tokens: [{name: t, secret_id: %s, policies: %s}]}"
		together := c.Task("consul_acl_sync", estate, "{name: app, rules: ["+broad+", "+deny+"]}", secret, "[app]")
		apart := c.Task("consul_acl_sync", estate, "{name: app, rules: ["+broad+"]}, {name: fence, rules: ["+deny+"]}", secret, "[app, fence]")
		together.Converges()
		judge := h.AfterEachWrite(func() { c.Verdicts(secret, "cannot read key secret/x", "can read key x") })
		for write := 2; write <= 4; write++ {
			for _, task := range []h.Task{apart, together} {
				task.Check().Has("access_changes", "[]").Has("transient_access", "[]")
				refuse := atWrite(write, status(http.StatusBadRequest, "no"))
				c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					refuse(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { judge(w, r, server) }))
				})
				task.Run().Fails("a rerun finishes the job")
				task.Run().Changed()
				task.Holds()
			}
		}
	})
}

func TestAChangeWithNoSafeOrderSaysSo(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		// Each policy denies what the other allows, so they cannot swap their rules one after the other.
		const one, other = "[{key: a, policy: read}, {key: b, policy: deny}]", "[{key: a, policy: deny}, {key: b, policy: read}]"
		sync := func(p, q, expect string) h.Task {
			return c.Task("consul_acl_sync", `{policies: [{name: p, rules: %s}, {name: q, rules: %s}],
				tokens: [{name: t, policies: [p, q]}], expect: [%s]}`, p, q, expect)
		}
		sync(one, other, "").Converges().Has("transient_access", "[]")
		swapped := sync(other, one, "").Converges().Warns("no safe order of the writes was found", "split the change").
			Has("access_changes", "[]").Has("transient_access.#.[direction,tokens,name]", `[["gains",["t"],"b"]]`)
		h.Contains(t, swapped.Text("diff.@reverse.0.prepared"), `between two writes, token t GAINS read on key "b"`)
		h.Lacks(t, swapped.Raw, "No token gains or loses access")

		// One assertion leaves an order that keeps it, and two leave none.
		const notA, notB = "{token: t, cannot: read, key: a}", "{token: t, cannot: read, key: b}"
		sync(one, other, notA).Converges().Has("transient_access.#.name", `["b"]`)
		sync(other, one, notA+", "+notB).Refuses("holds before and after the change", "split the change")
	})
}

func TestAFailedTaskSaysWhoGainedAccess(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	const estate = `{policies: [{name: p, rules: [%s]}, {name: q, rules: [{key: q, policy: read}]}],
		tokens: [{name: a, policies: [p]}, {name: b, policies: [%s]}]}`
	c.Task("consul_acl_sync", estate, "", "").Converges()
	c.Meddle(atWrite(3, status(http.StatusBadRequest, "no")))
	c.Task("consul_acl_sync", estate, "{key: p, policy: read}", "q").Run().Fails(`could not update token "b"`).
		Has("access_changes.#.[direction,tokens,name]", `[["gains",["a"],"p"]]`)
}

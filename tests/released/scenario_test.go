package released_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	h "keyward/tests/harness"
)

// root is the management secret of every scenario's server.
const root = "6f1c2d3e-0000-4000-8000-000000000000"

// scenario is a series of tasks for a new cluster.
type scenario struct {
	// Server is empty, legacy, stand-in, mesh, or "" for the main one.
	Server string
	Steps  []step
}

type step struct {
	Module string
	Args   map[string]any
	// Superseded is true if a later step changes what this one made, or the agent alone keeps it.
	Superseded bool
	// CutAfter, if set, is the number of writes that reach the server.
	CutAfter int32 `yaml:"cut_after"`
}

func eachScenario(t *testing.T, test func(t *testing.T, r release, name string, s scenario)) {
	t.Helper()
	eachRelease(t, func(t *testing.T, r release) {
		for name, s := range r.Scenarios {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, r, name, s)
			})
		}
	})
}

// cluster is a server, with a folder for secret files.
type cluster struct {
	*h.Consul
	t      *testing.T
	folder string
}

func (s scenario) start(t *testing.T, empty bool) cluster {
	t.Helper()
	options := h.Options{Root: root, Empty: empty, StandIn: s.Server == "stand-in"}
	if s.Server == "legacy" {
		options = h.LegacyServer(t, options)
	}
	if s.Server == "mesh" {
		options = h.WithMesh(t, options)
	}
	return cluster{h.Start(t, options), t, t.TempDir()}
}

func (c cluster) task(s step) h.Task {
	c.t.Helper()
	return c.Task(s.Module, strings.NewReplacer("$FOLDER", c.folder, "$ROOT", root).Replace(h.JSON(s.Args)))
}

// play runs a scenario on a new cluster, and lists the fields of its results.
func (s scenario) play(t *testing.T) (c cluster, facts []string) {
	t.Helper()
	c = s.start(t, s.Server == "empty")
	for i, step := range s.Steps {
		subject := fmt.Sprintf("step %02d, %s", i+1, step.Module)
		facts = append(facts, fields(subject+" in check mode: result", c.task(step).Check().OK().Result)...)
		c.Meddle(refuseWritesAfter(cmp.Or(step.CutAfter, 1000)))
		result := c.task(step).Run()
		c.Meddle(nil)
		h.Equal(t, subject+" failed", result.Get("failed").Bool(), step.CutAfter > 0)
		facts = append(facts, fields(subject+": result", result.Result)...)
	}
	return c, facts
}

func refuseWritesAfter(allowed int32) h.Meddler {
	var writes atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if (h.Request{Method: r.Method}).IsWrite() && writes.Add(1) > allowed {
			http.Error(w, "Invalid", http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r)
	}
}

func TestResultFields(t *testing.T) {
	eachScenario(t, func(t *testing.T, r release, name string, s scenario) {
		c, facts := s.play(t)
		if s.Server == "empty" && c.Since("1.15") {
			// The record was made on an older server, where check mode has to guess and warns of that.
			const guess = "step 01, consul_acl_bootstrap in check mode: result.warnings"
			facts = append(facts, guess+" is a list", guess+"[] is text")
		}
		r.keeps(t, "results/"+name+".txt", facts)
	})
}

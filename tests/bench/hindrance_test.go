package bench_test

import (
	"bytes"
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// This file measures runs that are held back, or told to stop.

func BenchmarkRateLimit(b *testing.B) {
	const writes, interval = 24, time.Second / 2
	limited := func() []time.Duration {
		c := h.Behind(server(b))
		c.Meddle(h.RateLimit(interval))
		return []time.Duration{timed(b, c.Task("consul_acl_sync", "{%s}", h.Services(h.Names(writes/3)...)).Command(false), `"create":24`)}
	}
	// Taking and releasing the lock are writes too, and the first need not wait.
	within("24 writes at two a second, against the limit", mediansOf(3, limited)[0][0], ((writes + 1) * interval).Seconds(), 1.25)
}

func BenchmarkStopping(b *testing.B) {
	agent := server(b)
	h.Output(b, binary(b, agent, "consul_acl_sync", "{owner: bench, access_changes_limit: 0, src: "+allRenamed(2000)(false).file(b)+"}"))
	renamed := "{owner: bench, prune: true, max_deletes: 2000, src: " + allRenamed(2000)(true).file(b) + "}"
	planning := timed(b, binary(b, agent, "consul_acl_sync", "{_ansible_check_mode: true, "+renamed[1:]), `"changed":true`)
	stop := func() []time.Duration {
		var stdout bytes.Buffer
		cmd := binary(b, agent, "consul_acl_sync", renamed)
		cmd.Stdout = &stdout
		h.Must(b, cmd.Start())
		h.Eventually(b, "the lock", func() bool {
			status, _ := agent.Try(agent.Root, "GET", "/v1/acl/policy/name/keyward-claim", nil)
			return status == http.StatusOK
		})
		time.Sleep(planning / 2)
		start := time.Now()
		h.Must(b, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // it must fail
		elapsed := time.Since(start)
		h.Contains(b, stdout.String(), "Nothing was written")
		h.Lacks(b, agent.Get("policies").Raw, "keyward-claim")
		return []time.Duration{elapsed}
	}
	seconds := medians(stop)[0][0]
	fmt.Printf("%-52s %7.3f s (goal 1, %s)\n", "the end of a sync that is stopped while it plans", seconds, verdict(seconds < 1))
}

package bench_test

import (
	"testing"
	"time"

	h "keyward/tests/harness"
)

func BenchmarkAudit(b *testing.B) {
	var sides []side
	for _, n := range []int{10_000, 1000} {
		agent := server(b)
		h.Output(b, binary(b, agent, "consul_acl_sync", syncArgs(estateFile(b, n))))
		if n == 10_000 {
			under("audit of 10,000 and 10,000 as HTML, peak memory", peakMegabytes(b, command(b, agent, "audit", "--format", "html")), 400)
		}
		sides = append(sides, func() []time.Duration {
			return []time.Duration{timed(b, command(b, agent, "audit"), "Findings: 1 high")}
		})
	}
	m := medians(sides...)
	within("audit of 10,000 and 10,000, against 1,000 of each", m[0][0], m[1][0], 12)
}

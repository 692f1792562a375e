// Package bench_test measures whole commands side by side. make bench runs it.
package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	h "keyward/tests/harness"
)

func TestMain(m *testing.M) {
	if listen := os.Getenv(bareProxyVariable); listen != "" {
		serveBareProxy(listen, os.Getenv("CONSUL_HTTP_ADDR"))
	}
	h.Main(m)
}

// side sets up one run, and returns its times.
type side func() []time.Duration

func timed(b *testing.B, cmd *exec.Cmd, want ...string) time.Duration {
	b.Helper()
	start := time.Now()
	output := h.Output(b, cmd)
	elapsed := time.Since(start)
	h.Contains(b, output, want...)
	return elapsed
}

func medians(sides ...side) [][]float64 { return mediansOf(5, sides...) }

// mediansOf returns, for each side, the median of each of its times. The sides take turns, so both meet the same machine.
func mediansOf(rounds int, sides ...side) (result [][]float64) {
	samples := make([][][]time.Duration, len(sides))
	for range rounds {
		for i, run := range sides {
			samples[i] = append(samples[i], run())
		}
	}
	for _, runs := range samples {
		var row []float64
		for column := range runs[0] {
			slices.SortFunc(runs, func(a, b []time.Duration) int { return int(a[column] - b[column]) })
			row = append(row, runs[rounds/2][column].Seconds())
		}
		result = append(result, row)
	}
	return result
}

func verdict(met bool) string { return map[bool]string{true: "met", false: "MISSED"}[met] }

func faster(work string, ours, theirs, goal float64) {
	fmt.Printf("%-52s %7.3f s against %7.3f s: %5.1f times faster (goal %g, %s)\n", work, ours, theirs, theirs/ours, goal, verdict(theirs/ours >= goal))
}

func within(work string, ours, base, goal float64) {
	fmt.Printf("%-52s %7.3f s against %7.3f s: %5.2f times the time (goal %g, %s)\n", work, ours, base, ours/base, goal, verdict(ours/base <= goal))
}

func under(work string, megabytes, goal float64) {
	fmt.Printf("%-52s %7.1f MB (goal %g, %s)\n", work, megabytes, goal, verdict(megabytes < goal))
}

// peakMemory is run by a small process, since a child's peak starts at its parent's size.
const peakMemory = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 10**6)`

func peakMegabytes(b *testing.B, cmd *exec.Cmd) float64 {
	b.Helper()
	cmd.Path = h.Tool(b, "rivals", "rivals", "bin", "python3")
	cmd.Args = append([]string{cmd.Path, "-c", peakMemory}, cmd.Args...)
	megabytes, err := strconv.ParseFloat(strings.TrimSpace(h.Output(b, cmd)), 64)
	h.Must(b, err)
	return megabytes
}

// server keeps its data on disk, as a real one does, and has no proxy before it.
func server(b *testing.B) *h.Agent {
	b.Helper()
	return h.StartAgent(b, h.Options{OnDisk: true})
}

func variables(agent *h.Agent) []string {
	return []string{fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", agent.HTTPPort), "CONSUL_HTTP_TOKEN=" + agent.Root}
}

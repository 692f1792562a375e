package bench_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// This file measures how the CPU time of large, ordinary work grows with its size.

func offline(b *testing.B, args ...string) *exec.Cmd {
	b.Helper()
	return h.Command(b, append([]string{h.Binary(b)}, args...)...)
}

func cpuOf(b *testing.B, want string, args ...string) side {
	return func() []time.Duration { return []time.Duration{cpu(b, offline(b, args...), want)} }
}

func diffOf(b *testing.B, versions func(isNew bool) *estate, want string) side {
	b.Helper()
	return cpuOf(b, want, "diff", versions(false).file(b), versions(true).file(b))
}

func auditOf(b *testing.B, e *estate, format, want string) side {
	b.Helper()
	return cpuOf(b, want, "audit", "--format", format, e.file(b))
}

func compare(work string, ours, base side, goal float64) {
	m := medians(ours, base)
	within(work, m[0][0], m[1][0], goal)
}

// growth compares the work for a size with that for a tenth of it.
func growth(work string, size int, of func(n int) side) {
	compare(work+", against a tenth", of(size), of(size/10), 15)
}

const (
	gains  = "GAINS"
	noGain = "No token gains or loses access."
)

func BenchmarkGrowthOfEdits(b *testing.B) {
	shared := diffOf(b, edited(200, true), gains)
	compare("200 edits for 20 wide tokens, against a token each", shared, diffOf(b, edited(200, false), gains), 10)
	compare("2,000 edits for 20 wide tokens, against 200", diffOf(b, edited(2000, true), gains), shared, 20)

	const unsafe = "between two writes"
	compare("a swapped deny for 20 tokens, against one", diffOf(b, swapped(20), unsafe), diffOf(b, swapped(1), unsafe), 2)
	compare("the widest rule over 2,000 denies, against 200", diffOf(b, widenedFence(2000), gains), diffOf(b, widenedFence(200), gains), 20)
}

func BenchmarkGrowthOfSharedEdits(b *testing.B) {
	growth("one edit to 1,000 policies", 1000, func(n int) side { return diffOf(b, sharedEdit(n, false), "LOSES") })
	growth("the same with an exception for each", 1000, func(n int) side { return diffOf(b, sharedEdit(n, true), "LOSES") })
	growth("all keys above 2,000 denies", 2000, func(n int) side { return diffOf(b, openedAbove(n), gains) })
	opened := offline(b, "diff", openedAbove(2000)(false).file(b), openedAbove(2000)(true).file(b))
	under("all keys above 2,000 denies, peak memory", peakMegabytes(b, opened), 300)
	growth("first apply of 2,000 tokens and denies", 2000, func(n int) side {
		return firstApply(b, fenced(n, "fence", "read").file(b), server)
	})
}

// firstApply gives each run a server of its own.
func firstApply(b *testing.B, file string, start func(*testing.B) *h.Agent) side {
	return func() []time.Duration {
		agent := start(b)
		defer agent.Kill()
		return []time.Duration{cpu(b, command(b, agent, "apply", "--yes", "--owner", "bench", file), "Applied: ")}
	}
}

func BenchmarkGrowthOfASync(b *testing.B) {
	sync := func(versions func(bool) *estate) side {
		agent, files := server(b), []string{versions(false).file(b), versions(true).file(b)}
		h.Output(b, binary(b, agent, "consul_acl_sync", syncArgs(files[0])))
		return func() []time.Duration {
			slices.Reverse(files)
			return []time.Duration{cpu(b, binary(b, agent, "consul_acl_sync", syncArgs(files[0])), `"update":200`)}
		}
	}
	compare("a sync of those 200 edits, against a token each", sync(edited(200, true)), sync(edited(200, false)), 10)
}

func BenchmarkGrowthOfRenames(b *testing.B) {
	compare("renaming 800 denies of 800 tokens, against 80", diffOf(b, renamedFence(800), noGain), diffOf(b, renamedFence(80), noGain), 20)
	rename := offline(b, "diff", renamedFence(800)(false).file(b), renamedFence(800)(true).file(b))
	under("renaming 800 denies of 800 tokens, peak memory", peakMegabytes(b, rename), 200)
	compare("renaming 2,000 policies, against 200", diffOf(b, allRenamed(2000), noGain), diffOf(b, allRenamed(200), noGain), 20)
	compare("replacing 400 roles by links, against 40", diffOf(b, rolesReplaced(2000), noGain), diffOf(b, rolesReplaced(200), noGain), 20)
}

func BenchmarkGrowthOfAudits(b *testing.B) {
	const text, page = "Findings: ", "</html>"
	wide := func(n int) side { return auditOf(b, edited(n, true)(false), "text", text) }
	compare("audit of 500 policies on 20 tokens, against 50", wide(500), wide(50), 20)
	shared := func(n int) side { return auditOf(b, fenced(n, "fence", "read"), "html", page) }
	compare("HTML for 2,000 shared denies, against 200", shared(2000), shared(200), 20)

	const counted = "20000 low"
	findings := manyFindings(20_000)
	compare("20,000 findings as Markdown, against text", auditOf(b, findings, "markdown", counted), auditOf(b, findings, "text", counted), 1.5)
}

func BenchmarkGrowthOfThePage(b *testing.B) {
	for i, shape := range []func(int) *estate{manyIdentities, manyLogins} {
		size := func(n int) float64 {
			return float64(len(h.Output(b, offline(b, "audit", "--format", "html", shape(n).file(b))))) / 1e6
		}
		work := "the page for 500 " + []string{"identities", "binding rules"}[i] + ", against 50"
		ours, base := size(500), size(50)
		fmt.Printf("%-52s %7.3f MB against %6.3f MB: %5.2f times the size (goal 15, %s)\n", work, ours, base, ours/base, verdict(ours/base <= 15))
	}
}

func BenchmarkGrowthOfWhy(b *testing.B) {
	file := fenced(1, "fence", "read").file(b)
	transaction := func(n int) side {
		body := h.WriteFile(b, filepath.Join(b.TempDir(), "txn.json"), list(numbered(`{"KV": {"Verb": "set", "Key": "shared/0/%d"}}`, 0, n)))
		return cpuOf(b, "DENIED", "why", "--estate", file, "--as", "t0", "--data", "@"+body, "PUT", "/v1/txn")
	}
	compare("why for 8,000 operations, against 2,000", transaction(8000), transaction(2000), 6)
}

package plan_test

import (
	"path/filepath"
	"slices"
	"testing"

	"keyward/internal/diag"
	"keyward/internal/plan"
	h "keyward/tests/harness"
)

func TestCoverageAgreesWithTryingEachLimit(t *testing.T) {
	t.Parallel()
	d := h.NewDice(33, 1)
	path := func() string {
		return filepath.Join(h.Some(d, 3, func() string { return h.Pick(d, "web", "web-v2", "w", "x.yml") })...)
	}
	for range 2000 {
		limits := h.Some(d, 5, func() plan.Limit { return plan.Limit{Files: path()} })
		files := h.Some(d, 2, func() *diag.File { return &diag.File{Below: filepath.Join(h.Pick(d, "", "", ".."), path(), "x.yml")} })
		var want []int
		for i, limit := range limits {
			isBelow := func(file *diag.File) bool { return plan.IsWithin(limit.Files, file.Below) }
			if limit.Files == "" || slices.ContainsFunc(files, isBelow) {
				want = append(want, i)
			}
		}
		if got := plan.CoverageOf(limits).Of(append(files, nil)...); !slices.Equal(got, want) {
			t.Fatalf("of %v, the limits %v hold for %v, and not %v", limits, want, files, got)
		}
	}
}

package faults_test

import (
	"testing"

	h "keyward/tests/harness"
)

// BenchmarkRefusals has the times.
func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	for name, excess := range h.Excesses(t) {
		t.Run(name, func(t *testing.T) { excess.Refuse(t) })
	}
}

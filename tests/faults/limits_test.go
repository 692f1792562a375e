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

func TestAnEstateAndALogMayComeThroughPipes(t *testing.T) {
	t.Parallel()
	const script = `echo 'method=GET url=/v1/kv/a error="Permission denied"' | "$1" why --as web --log /dev/stdin --estate <(echo 'tokens: [{name: web}]')`
	h.Contains(t, h.Output(t, h.Command(t, "bash", "-c", script, "bash", h.Binary(t))), `DENIED: GET /v1/kv/KEY, by token "web"`)
}

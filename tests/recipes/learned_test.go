package recipes

import (
	"path/filepath"
	"testing"

	h "keyward/tests/harness"
)

func TestRulesThatWereLearnedOnOneHostFailOverToAnother(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		prefix          string
		record, proveIt func(*site)
	}{
		"vault":   {"vault/", func(s *site) { first, _, _ := runVault(s); first.stop() }, vaultFailsOver},
		"patroni": {"service/" + patroniScope + "/", func(s *site) { runPatroni(s).stop() }, patroniFailsOver},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "learned.hcl")
			recorded := newSite(t)
			recorded.secrets[name] = recorded.server.Root
			recorded.prefix = []string{h.Binary(t), "learn", "--any-node", "--prefix", tt.prefix, "--out", file, "--"}
			tt.record(recorded)
			learned := h.ReadFile(t, file)
			h.Lacks(t, learned, recorded.server.Node(), `acl = "`, `key_prefix ""`)

			s := newSite(t)
			s.secrets[name], s.givesUp = s.server.TokenWith(name, learned), true
			if !s.completes(tt.proveIt) {
				t.Error(*s.hindrance.Load(), "with\n", learned)
			}
		})
	}
}

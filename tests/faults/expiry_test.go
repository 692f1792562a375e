package faults_test

import (
	"path/filepath"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// Consul's shortest lifetime is a minute, so the test waits that long beside the others.
func TestAbsentWithExpiredCredentialFails(t *testing.T) {
	c := h.Start(t, h.Options{})
	victim := c.Task("consul_token", "{name: victim}").Converges().Text("token.SecretID")
	secret := c.Task("consul_token", "{name: brief, policies: [global-management], expiration_ttl: 1m}").Converges().Text("token.SecretID")
	t.Parallel()
	h.Eventually(t, "the token to expire", func() bool { time.Sleep(time.Second); return !c.Knows(secret) })
	c.Task("consul_token", "{name: victim, state: absent, mgmt_token: %s}", secret).Refuses("mgmt_token", "expired")
	h.Equal(t, "the victim lives", c.Knows(victim), true)
}

func TestAnExpiredGenerationDoesNotBringTheOldSecretBack(t *testing.T) {
	c := h.Start(t, h.Options{})
	path := filepath.Join(t.TempDir(), "secret")
	const estate = "{tokens: [{name: web, secret_file: %s, %s}]}"
	c.Task("consul_acl_sync", estate, path, "").Converges()
	old := h.ReadFile(t, path)
	c.Task("consul_acl_sync", estate, path, "generation: 2, expiration_ttl: 1m").Converges()
	brief := h.ReadFile(t, path)
	t.Parallel()
	h.Eventually(t, "the token to expire", func() bool { time.Sleep(time.Second); return !c.Knows(brief) })
	c.Task("consul_acl_sync", estate, path, "").Converges().Has("changes.#.[operation,generation]", `[["create",2]]`)
	h.Lacks(t, h.ReadFile(t, path), old, brief)
	h.Equal(t, "the new secret works", c.Knows(h.ReadFile(t, path)), true)
}

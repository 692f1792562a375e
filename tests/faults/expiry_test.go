package faults_test

import (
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

package audit_test

import (
	"testing"
	"time"

	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/engine"
	h "keyward/tests/harness"
)

// The list of auth methods of Consul 1.8.7 leaves these fields out.
func TestTheChecksGetWholeObjects(t *testing.T) {
	t.Parallel()
	s := newScene(t, h.Options{})
	s.bind("value.kind == staff", "service", "web")
	s.Task("consul_auth_method", "{name: sso, max_token_ttl: 1h, token_locality: global}").Run().Changed()

	var report diag.Report
	client, err := consul.Dial(consul.Options{Host: "127.0.0.1", Port: s.Port, Token: s.Root, Timeout: time.Minute}, &report.Secrets)
	h.Must(t, err)
	result, err := engine.Engine{Store: client, Report: &report}.Audit(t.Context(), audit.Options{})
	h.Must(t, err)
	method := result.Estate.Named(acl.AuthMethodKind, "sso").(*acl.AuthMethod)
	h.Equal(t, "max_token_ttl", method.MaxTokenTTL, time.Hour)
	h.Equal(t, "token_locality", method.TokenLocality, "global")
}

func TestAPlanKnowsWhereLoginsAreValid(t *testing.T) {
	t.Parallel()
	s := newScene(t, h.Options{})
	s.Task("consul_acl_sync", "{policies: [{name: far, valid_datacenters: [dc2]}], roles: [{name: staff, policies: [far]}]}").Run().Changed()
	s.bind("value.kind == staff", "role", "staff")
	s.Task("consul_auth_method", "{name: sso, token_locality: global}").Run().Changed()
	s.Task("consul_policy", "{name: far, rules: [{key: a, policy: write}]}").Check().Has("login_changes.#.datacenters", `[["dc2"]]`)
}

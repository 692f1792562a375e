package modules_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestConnectionFailuresSayTheMend(t *testing.T) {
	t.Parallel()
	off := h.Start(t, h.Options{WithoutACL: true})
	off.Task("consul_policy", "{name: p}").Refuses("ACLs are off", "enabled = true")
	off.Task("consul_policy", "{name: p, scheme: https, port: %d}", off.HTTPPort).Refuses("plain HTTP", "scheme: http")

	port := h.FreePort(t)
	message := off.Task("consul_policy", "{name: p, port: %d, timeout: 1}", port).Run().Fails("check host and port").Text("msg")
	h.Equal(t, "the start of "+message, strings.HasPrefix(message, fmt.Sprintf("Could not connect to consul agent at 127.0.0.1:%d, error was", port)), true)

	off.Meddle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "<html>") })
	off.Task("consul_policy", "{name: p, state: absent}").Refuses("does not answer as a Consul agent")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	ca := h.NewKey(t, nil, "ca")
	server, client := h.NewKey(t, ca, "server.dc1.consul", net.IPv4(127, 0, 0, 1)), h.NewKey(t, ca, "client")
	folder := t.TempDir()
	file := func(name, content string) string { return h.WriteFile(t, filepath.Join(folder, name), content) }
	caFile, cert, key := file("ca/ca.pem", ca.Certificate), file("client.pem", client.Certificate), file("client.key", client.Private)

	for _, mutual := range []bool{false, true} {
		port := h.FreePort(t)
		c := h.Start(t, h.Options{HCL: fmt.Sprintf("ports { https = %d }\nca_file = %q\ncert_file = %q\nkey_file = %q\nverify_incoming_https = %t",
			port, caFile, file("server.pem", server.Certificate), file("server.key", server.Private), mutual)})
		task := func(args string, values ...any) h.Task {
			return c.Task("consul_policy", fmt.Sprintf("{name: p, port: %d, %s}", port, args), values...)
		}
		task("scheme: http").Refuses("expects HTTPS", "scheme: https")
		task("scheme: https").Refuses("set ca_path")
		if mutual {
			task("scheme: https, ca_path: %s", caFile).Refuses("client_cert")
			task("scheme: https, ca_path: %s, client_cert: %s, client_key: %s", caFile, cert, key).Converges()
			c.Env = []string{"CONSUL_HTTP_SSL=true", "CONSUL_CACERT=" + caFile, "CONSUL_CLIENT_CERT=" + cert, "CONSUL_CLIENT_KEY=" + key}
			task("").Holds()
			continue
		}
		task("scheme: https, ca_path: %s", caFile).Converges()
		task("scheme: https, ca_path: %s, tls_server_name: server.dc1.consul", filepath.Dir(caFile)).Holds()
		task("scheme: https, ca_path: %s, tls_server_name: other", caFile).Refuses("tls_server_name")
		task("scheme: https, validate_certs: no").Holds()
		c.Env = []string{"CONSUL_HTTP_SSL_VERIFY=false"}
		task("scheme: https").Holds()
		task("scheme: https, validate_certs: true").Refuses("set ca_path")
	}
}

func TestOptionsBeatVariables(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	bare := c.Task("consul_policy", "{name: p, host: null, port: null, mgmt_token: null}")
	c.Env = []string{fmt.Sprintf("CONSUL_HTTP_ADDR=127.0.0.1:%d", c.Port), "CONSUL_HTTP_TOKEN=" + c.Root}
	bare.Converges()
	c.Env = append(c.Env, "CONSUL_HTTP_TOKEN=wrong")
	bare.Refuses("from CONSUL_HTTP_TOKEN")
	c.Env = append(c.Env, "CONSUL_HTTP_TOKEN_FILE="+h.WriteFile(t, filepath.Join(t.TempDir(), "token"), c.Root+"\n"))
	bare.Holds()

	c.Env = []string{fmt.Sprintf("CONSUL_HTTP_ADDR=127.0.0.1:%d", h.FreePort(t)), "CONSUL_HTTP_TOKEN=" + c.Root, "CONSUL_HTTP_TOKEN_FILE=/nonexistent"}
	c.Task("consul_policy", "{name: p, mgmt_token: null, token: %s}", c.Root).Holds()

	c.Env = []string{"CONSUL_HTTP_SSL=yes"}
	c.Task("consul_policy", "{name: p, scheme: http}").Holds()
	c.Task("consul_policy", "{name: p, host: 'http://127.0.0.1'}").Holds()
	c.Task("consul_policy", "{name: p}").Refuses("CONSUL_HTTP_SSL must be true or false")
	c.Env = []string{"CONSUL_HTTP_ADDR=ftp://agent"}
	c.Task("consul_policy", "{name: p, scheme: http}").Holds()
	c.Task("consul_policy", "{name: p}").Refuses("CONSUL_HTTP_ADDR is not an address")

	socket := filepath.Join(t.TempDir(), "s")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	h.Must(t, err)
	proxy := &httptest.Server{Listener: listener, Config: &http.Server{Handler: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", c.Port)})}}
	proxy.Start()
	defer proxy.Close()
	c.Env = []string{"CONSUL_HTTP_ADDR=unix://" + socket, "CONSUL_HTTP_TOKEN=" + c.Root}
	bare.Holds()
}

func TestScopesAreRefusedOnCommunityEdition(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, option := range []string{"namespace", "partition"} {
			c.Task("consul_policy", "{name: p, %s: shop}", option).Refuses(option+": shop", "Community Edition")
		}
	})
}

func TestScopesTravelOnEveryACLRequest(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Enterprise: true})
	config, _ := h.Kubernetes(t)
	c.Task("consul_acl_sync", `{namespace: shop, partition: dev, owner: o,
		policies: [{name: p, rules: [{terminating_gateway_service: "*", namespace: shop, partition: dev}]}],
		roles: [{name: r, policies: [p]}], tokens: [{name: t, roles: [r]}], auth_methods: [{name: m, type: kubernetes, config: %s}],
		binding_rules: [{name: b, auth_method: m, bind_type: role, bind_name: r}]}`, config).Run().Changed().Has("access_changes.0.direction", "gains")
	c.Task("consul_acl_sync", "{namespace: shop, partition: dev, owner: o, prune: true, max_deletes: 5}").Run().Has("summary.remove", "5")
	for _, r := range c.Requests() {
		// Replication is a matter of the whole datacenter, and a request with no token one of the agent.
		if query := r.URL.Query(); strings.HasPrefix(r.URL.Path, "/v1/acl/") && r.URL.Path != "/v1/acl/replication" && r.Secret != "" {
			h.Equal(t, fmt.Sprint(r), query.Get("ns")+" "+query.Get("partition"), "shop dev")
		}
	}
}

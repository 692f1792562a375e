package recipes

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"

	h "keyward/tests/harness"
)

// backend registers a real server as an instance of db.
func backend(s *site) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "from_the_backend 1") }))
	s.t.Cleanup(server.Close)
	status, _ := s.server.Try(s.server.Root, "PUT", "/v1/catalog/register", fmt.Sprintf(`{Node: backend, Address: 127.0.0.1,
		Service: {Service: db, Port: %d, Tags: [traefik.enable=true, 'traefik.http.routers.db.rule=PathPrefix("/")']}}`, server.Listener.Addr().(*net.TCPAddr).Port))
	h.Equal(s.t, "the status of registering the backend", status, http.StatusOK)
}

func prometheusScrapes(s *site) {
	s.use("prometheus", "")
	backend(s)
	address := s.address()
	config := fmt.Sprintf(`scrape_configs: [{job_name: db, metrics_path: /, scrape_interval: 1s, consul_sd_configs: [{server: "127.0.0.1:%d", token: %s}],
		relabel_configs: [{source_labels: [__meta_consul_service], regex: db, action: keep}]}]`, s.server.Port, s.secrets["prometheus"])
	s.start(s.server, "prometheus", map[string]string{"config.yml": config},
		"exec "+h.Tool(s.t, "clients", "clients", "bin", "prometheus")+" --config.file=config.yml --web.listen-address="+address)
	s.await("a scrape", func() bool {
		return s.call("GET", address+"/api/v1/query?query=from_the_backend", "").Get("data.result.0.metric.job").Str == "db"
	})
}

func traefikRoutes(s *site) {
	s.use("traefik", "")
	backend(s)
	address := s.address()
	s.start(s.server, "traefik", nil, "exec "+h.Tool(s.t, "clients", "clients", "bin", "traefik")+
		" --global.checknewversion=false --global.sendanonymoususage=false --entrypoints.web.address="+address+
		" --providers.consulcatalog.exposedbydefault=false --providers.consulcatalog.endpoint.address=$CONSUL_HTTP_ADDR")
	s.await("a route", func() bool { return strings.Contains(s.call("GET", address+"/", "").Raw, "from_the_backend") })
}

func dnsAnswers(s *site) {
	s.use("dns", "")
	backend(s)
	s.admin.Task("consul_agent_token", "{type: default, secret_id: %s}", s.secrets["dns"]).Run().Changed()
	for _, name := range []string{"db.service.consul", "backend.node.consul"} {
		if !h.Resolves(s.t, s.dns, name) {
			s.hindrance.CompareAndSwap(nil, new("no answer: "+name))
		}
	}
	s.await("the answers", func() bool { return true })
}

func aSecondDatacenterReplicates(s *site) {
	s.use("replication", "")
	primary, root := s.server, s.server.Root
	secret := primary.TokenWith("copied", `key "a" { policy = "read" }`)
	for _, call := range [][3]string{
		{"PUT", "/v1/config", "{Kind: service-defaults, Name: db, Protocol: http}"},
		{"POST", "/v1/connect/intentions", "{SourceName: web, DestinationName: db, Action: allow}"},
	} {
		s.await(call[1], func() bool {
			status, _ := primary.Try(root, call[0], call[1], call[2])
			return status == http.StatusOK
		})
	}

	if isFiltered(primary, s.secrets["replication"], "/v1/config/service-defaults") {
		s.hindrance.Store(new("filtered: the config entries"))
	}

	secondary := h.StartAgent(s.t, h.Options{Root: root, Empty: true, Peers: 1, HCL: fmt.Sprintf(`
		datacenter = "dc2"
		primary_datacenter = "dc1"
		connect { enabled = true }
		ports { serf_wan = %d }
		retry_join_wan = ["127.0.0.1:%d"]
		acl { enable_token_replication = true, tokens { replication = %q, agent = %q } }`, h.FreePort(s.t), s.wanPort, s.secrets["replication"], root)})
	for path, want := range map[string]string{
		"/v1/acl/policies":               "copied",
		"/v1/acl/tokens":                 "copied",
		"/v1/config/service-defaults/db": "http",
		"/v1/connect/intentions":         "web",
		"/v1/connect/ca/roots":           "BEGIN CERTIFICATE",
	} {
		s.await(path+" in the second datacenter", func() bool {
			if line := heldBack.FindString(secondary.Log() + primary.Log()); line != "" {
				s.hindrance.CompareAndSwap(nil, &line)
			}
			_, answer := secondary.Try(root, "GET", path, nil)
			return strings.Contains(answer.Raw, want)
		})
	}
	secondary.Verdicts(secret, "can read key a")
}

// heldBack matches what the servers log if replication lacks a rule. It uses no HTTP that a proxy could watch.
var heldBack = regexp.MustCompile(`(?i).*(permission denied|redacted).*`)

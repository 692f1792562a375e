package recipes

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	h "keyward/tests/harness"
)

// startNomad knows no other agent's address. It asks no cloud's metadata service, and checks for no update.
func startNomad(s *site, host *h.Consul, recipe, api, role string) {
	port := api[strings.LastIndex(api, ":")+1:]
	files := map[string]string{}
	if s.authority != nil {
		own := h.NewKey(s.t, s.authority, "nomad", net.IPv4(127, 0, 0, 1))
		files = map[string]string{"ca.pem": s.authority.Certificate, "cert.pem": own.Certificate, "key.pem": own.Private}
		role += "\n" + `tls { http = true, ca_file = "ca.pem", cert_file = "cert.pem", key_file = "key.pem" }`
	}
	config := fmt.Sprintf(`
		name = "%s-%s"
		data_dir = "FOLDER/data"
		bind_addr = "127.0.0.1"
		advertise { http = "127.0.0.1", rpc = "127.0.0.1", serf = "127.0.0.1" }
		ports { http = %[2]s, rpc = %d, serf = %d }
		disable_update_check = true
		%s`, recipe, port, h.FreePort(s.t), h.FreePort(s.t), role)
	line := "exec " + h.Tool(s.t, "nomad", "nomad", "bin", "nomad") + " agent -config nomad.hcl"
	files["nomad.hcl"] = config
	s.start(host, recipe, files, line)
}

const nomadClient = `
	plugin "raw_exec" { config { enabled = true } }
	client {
		enabled = true
		network_interface = "lo"
		cpu_total_compute = 1000
		options {
			"fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean"
			"driver.allowlist" = "raw_exec"
		}
	}`

func startNomadCluster(s *site, servers int, more string) (client *h.Consul) {
	s.use("nomad-server", "")
	s.use("nomad-client", "")
	server := fmt.Sprintf("server { enabled = true, bootstrap_expect = %d, raft_multiplier = 1 }\n%s", servers, more)
	s.nomad = s.address()
	if s.authority != nil {
		s.nomad = "https://" + s.nomad
	}
	startNomad(s, s.server, "nomad-server", s.nomad, server)
	s.awaitService("nomad", s.server)
	client = s.anotherHost()
	if servers > 1 {
		startNomad(s, client, "nomad-server", s.address(), server)
		s.awaitService("nomad", s.server, client)
	}
	s.await("Nomad to elect a leader", func() bool { return strings.Contains(s.call("GET", s.nomad+"/v1/status/leader", "").Raw, "127.0.0.1") })

	startNomad(s, client, "nomad-client", s.address(), nomadClient+"\n"+more)
	s.awaitService("nomad-client", client)
	s.await("the client to be ready", func() bool { return s.call("GET", s.nomad+"/v1/nodes", "").Get("0.Status").Str == "ready" })
	return client
}

// runJob has a service, and a task that copies a file of its own to the returned path.
func runJob(s *site, client *h.Consul, namespace, template string) (copied string) {
	copied = filepath.Join(s.t.TempDir(), "copied")
	job := fmt.Sprintf(`
		job "shop" {
			namespace = %q
			group "shop" {
				service { name = "shop" }
				task "shop" {
					driver = "raw_exec"
					config {
						command = "/bin/sh"
						args = ["-c", "cp local/file %s; sleep 600"]
					}
					template {
						destination = "local/file"
						data = %q
					}
					%s
				}
			}
		}`, namespace, copied, template, map[bool]string{true: "consul {}"}[strings.Contains(template, "{{")])
	parsed := s.call("POST", s.nomad+"/v1/jobs/parse", h.JSON(map[string]string{"JobHCL": job}))
	h.Contains(s.t, s.call("POST", s.nomad+"/v1/jobs", `{"Job": `+parsed.Raw+"}").Raw+parsed.Raw, "EvalID")
	s.awaitService("shop", client)
	return copied
}

func awaitFile(s *site, path, want string) {
	s.await("the task to write "+want, func() bool {
		content, _ := os.ReadFile(path) // it may not exist yet
		return string(content) == want
	})
}

func stopJob(s *site, namespace string) {
	s.call("DELETE", s.nomad+"/v1/job/shop?namespace="+namespace, "")
	s.awaitService("shop")
}

func nomadRunsAJob(s *site) {
	client := startNomadCluster(s, 2, "")
	awaitFile(s, runJob(s, client, "default", "ran"), "ran")
	stopJob(s, "default")
}

// startNomadWithLogins has a certificate of a private CA.
func startNomadWithLogins(s *site) (client *h.Consul) {
	s.authority = h.NewKey(s.t, nil, "ca")
	client = startNomadCluster(s, 1, `consul {
		service_identity { aud = ["consul.io"], ttl = "1h" }
		task_identity { aud = ["consul.io"], ttl = "1h" }
	}`)
	s.use("nomad-workloads", fmt.Sprintf("nomad_namespace: default, jwks_url: %s/.well-known/jwks.json, jwks_ca_cert: %q", s.nomad, s.authority.Certificate))
	return client
}

// runJobThatLogsIn reads a key in its own folder, and may not read the other.
func runJobThatLogsIn(s *site, client *h.Consul, namespace, role, own, other string) {
	status, _ := s.server.Try(s.server.Root, "PUT", "/v1/kv/"+own+"/shop/port", 8080)
	h.Equal(s.t, "the status of storing the key", status, http.StatusOK)
	copied := runJob(s, client, namespace, `{{ key "`+own+`/shop/port" }}{{ range service "consul" }}{{ .Node }}{{ end }}`)
	awaitFile(s, copied, "8080\n"+s.server.Node())
	logins := s.server.Get("tokens").Get(`#(AuthMethod=="nomad-workloads")#`)
	h.Equal(s.t, "the logins", logins.Get("#.ServiceIdentities.0.ServiceName").Raw+logins.Get("#.Roles.#.Name|@flatten").Raw, `["shop"]["`+role+`"]`)
	task := s.server.Get("token/" + logins.Get("#(Roles.#>0).AccessorID").Str)
	s.admin.Verdicts(task.Get("SecretID").Str, "cannot read key "+other+"/shop/port")
	stopJob(s, namespace)
}

func aNomadJobLogsIn(s *site) {
	runJobThatLogsIn(s, startNomadWithLogins(s), "default", "nomad-workloads", "nomad", "data")
}

func aJobOfAnotherNamespaceLogsIn(s *site) {
	client := startNomadWithLogins(s)
	s.use("nomad-namespace", "nomad_namespace: data, path: data")
	s.call("POST", s.nomad+"/v1/namespace/data", `{"Name": "data"}`)
	runJobThatLogsIn(s, client, "data", "nomad-workloads-data", "data", "nomad")
}

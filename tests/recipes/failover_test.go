package recipes

import (
	"fmt"
	"strings"

	h "keyward/tests/harness"
)

// These are the jobs of programs that hold a lock, and that take it over on another host.

// vault is a server that has been started.
type vault struct {
	program
	*site
	api string
}

const vaultAddresses = `
	api_addr = "http://API"
	cluster_addr = "https://CLUSTER"`

func startVault(s *site, host *h.Consul) vault {
	return launchVault(s, host, "vault", `storage "consul" { path = "vault", lock_wait_time = "1s" }`+vaultAddresses)
}

func launchVault(s *site, host *h.Consul, recipe, config string) vault {
	api := s.address()
	config = strings.NewReplacer("API", api, "CLUSTER", s.address()).Replace(config + `
		listener "tcp" { address = "API", cluster_address = "CLUSTER", tls_disable = true }
		disable_mlock = true`)
	// Vault has Snowflake's driver built in, which would ask the metadata services of several clouds where it runs.
	line := "export SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true AWS_EC2_METADATA_DISABLED=true; exec " + h.Tool(s.t, "vault", "vault", "bin", "vault") + " server -config vault.hcl"
	v := vault{s.start(host, recipe, map[string]string{"vault.hcl": config}, line), s, api}
	s.await("Vault to listen", func() bool { return s.call("GET", api+"/v1/sys/seal-status", "").Get("sealed").Exists() })
	return v
}

func (v vault) unseal(key string) {
	v.await("Vault to unseal", func() bool {
		return v.call("PUT", v.api+"/v1/sys/unseal", h.JSON(map[string]string{"key": key})).Get("sealed").Raw == "false"
	})
}

// runVault stores a secret and a policy on the first host.
func runVault(s *site) (first vault, key, root string) {
	return initialiseVault(s, startVault(s, s.server))
}

func vaultKeepsToItsFolder(s *site) {
	s.use("vault", "path: vault")
	s.admin.Verdicts(s.secrets["vault"], "cannot read key vault-prod/core")
	vaultFailsOver(s)
}

func vaultRegisters(s *site) {
	s.use("vault-registration", "")
	v := launchVault(s, s.server, "vault-registration", `
		storage "raft" { path = "FOLDER", performance_multiplier = 1 }
		service_registration "consul" {}`+vaultAddresses)
	initialiseVault(s, v)
	v.stop()
	s.awaitService("vault")
}

func initialiseVault(s *site, first vault) (_ vault, key, root string) {
	s.await("Vault to initialise", func() bool {
		made := s.call("PUT", first.api+"/v1/sys/init", `{"secret_shares": 1, "secret_threshold": 1}`)
		key, root = made.Get("keys.0").Str, made.Get("root_token").Str
		return root != ""
	})
	first.unseal(key)
	s.awaitService("vault?tag=active", s.server)
	s.await("Vault to store a secret and a policy", func() bool {
		s.call("POST", first.api+"/v1/sys/mounts/kv", `{"type": "kv"}`, "X-Vault-Token", root)
		s.call("PUT", first.api+"/v1/kv/db", `{"password": "kept"}`, "X-Vault-Token", root)
		s.call("PUT", first.api+"/v1/sys/policies/acl/db", `{"policy": "# kept"}`, "X-Vault-Token", root)
		return first.hasKept(root)
	})
	return first, key, root
}

func (v vault) hasKept(root string) bool {
	return v.call("GET", v.api+"/v1/kv/db", "", "X-Vault-Token", root).Get("data.password").Str == "kept" &&
		v.call("GET", v.api+"/v1/sys/policies/acl/db", "", "X-Vault-Token", root).Get("data.policy").Str == "# kept"
}

func vaultFailsOver(s *site) {
	first, key, root := runVault(s)
	host := s.anotherHost()
	second := startVault(s, host)
	second.unseal(key)
	s.awaitService("vault?tag=standby", host)
	first.stop()
	s.awaitService("vault?tag=active", host)
	s.await("the second Vault to have the secret and the policy", func() bool { return second.hasKept(root) })
}

// patroniScope is registered as pg-main-v2.
const patroniScope = "PG_main.v2"

func startPatroni(s *site, host *h.Consul) (p program, role func() string) {
	api := s.address()
	config := fmt.Sprintf(`
scope: `+patroniScope+`
namespace: /service
name: %s
restapi: {listen: %q, connect_address: %[2]q}
consul: {register_service: true, service_check_interval: 1s}
bootstrap:
  dcs: {ttl: 30, loop_wait: 1, retry_timeout: 10}
  initdb: [no-sync, {auth: trust}, {locale: C}]
postgresql:
  listen: %q
  connect_address: %[3]q
  data_dir: FOLDER/data
  pgpass: FOLDER/pgpass
  basebackup: [no-sync, {checkpoint: fast}]
  authentication: {superuser: {username: postgres}, replication: {username: postgres}}
  parameters: {unix_socket_directories: "", fsync: "off", shared_buffers: 16MB}
watchdog: {mode: "off"}`, host.Node(), api, s.address())
	// PostgreSQL wants a name for its user.
	files := map[string]string{"patroni.yml": config, "passwd": "postgres:x:1000:1000::FOLDER:/bin/sh\n", "group": "postgres:x:1000:\n"}
	line := fmt.Sprintf("export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=$PWD/passwd NSS_WRAPPER_GROUP=$PWD/group "+
		"PATRONI_CONSUL_HOST=$CONSUL_HTTP_ADDR PATRONI_CONSUL_TOKEN=$CONSUL_HTTP_TOKEN; exec %s patroni.yml", h.Tool(s.t, "patroni", "patroni", "patroni"))
	return s.start(host, "patroni", files, line), func() string {
		status := s.call("GET", api+"/patroni", "")
		return status.Get("state").Str + " " + status.Get("role").Str
	}
}

func runPatroni(s *site) program {
	first, role := startPatroni(s, s.server)
	s.await("Patroni to elect a leader", func() bool { return role() == "running master" })
	s.awaitService("pg-main-v2?tag=master", s.server)
	return first
}

func patroniFailsOver(s *site) {
	first := runPatroni(s)
	host := s.anotherHost()
	_, role := startPatroni(s, host)
	s.await("a replica", func() bool { return role() == "running replica" })
	s.awaitService("pg-main-v2?tag=replica", host)
	first.stop()
	s.await("the replica to take over", func() bool { return role() == "running master" })
	// Patroni leaves the entry of the old leader behind, with a failing check.
	s.await("clients to find the new leader alone", func() bool {
		_, healthy := s.server.Try(s.server.Root, "GET", "/v1/health/service/pg-main-v2?tag=master&passing", nil)
		return healthy.Get("#.Node.Node").Raw == h.JSON([]string{host.Node()})
	})
}

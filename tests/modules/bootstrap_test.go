package modules_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

var empty = h.Options{Empty: true}

func bootstrap(c *h.Consul, args string, values ...any) h.Task {
	task := c.Task("consul_acl_bootstrap", args, values...)
	delete(task.Args, "mgmt_token")
	return task
}

func TestBootstrapWithSecret(t *testing.T) {
	h.EachServerWith(t, empty, func(t *testing.T, c *h.Consul) {
		bootstrap(c, "{bootstrap_secret: no-uuid}").Refuses("bootstrap_secret", "UUID")
		task := bootstrap(c, "{bootstrap_secret: %s, state: bootstrapped}", c.Root)
		h.Equal(t, "check mode warns", task.Check().Get("warnings").Exists(), !c.Since("1.15"))
		task.Converges().Has("result.SecretID", c.Root).Has("result.ID", c.Root)
		task.Check().Unchanged().Has("result", "")
		c.Verdicts(c.Root, "can write acl")
		h.Equal(t, "other tokens", c.Count("tokens"), 0)

		bootstrap(c, "{bootstrap_secret: %s, timeout: 1}", uuid.NewString()).Run().Fails("bootstrapped already", "does not know the given secret")
		bootstrap(c, "{bootstrap_secret: %s}", c.TokenWith("weak", "")).Refuses("no management token")
	})
}

func TestBootstrapWithoutSecret(t *testing.T) {
	h.EachServerWith(t, empty, func(t *testing.T, c *h.Consul) {
		c.Root = bootstrap(c, "{}").Run().Changed().Text("result.SecretID")
		c.Verdicts(c.Root, "can write acl")
		bootstrap(c, "{}").Run().Unchanged().Has("result", "")
		c.Task("consul_acl_bootstrap", "{}").Check().Unchanged()
		c.Task("consul_acl_bootstrap", "{}").Holds()
	})
}

func TestBootstrapInCheckModeOnABootstrappedCluster(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		if c.StandIn == nil && !c.Since("1.15") { // an older server does not tell without a write
			bootstrap(c, "{}").Check().Changed().Warns("does not tell whether it is bootstrapped")
			return
		}
		bootstrap(c, "{}").Check().Unchanged().Has("warnings", "")
		wrong := bootstrap(c, "{bootstrap_secret: %s, timeout: 1}", uuid.NewString())
		wrong.Run().Fails(wrong.Check().Fails("does not know the given secret").Text("msg"), "reset index")
	})
}

func TestBootstrapToFile(t *testing.T) {
	h.EachServerWith(t, empty, func(t *testing.T, c *h.Consul) {
		bootstrap(c, "{secret_file: /nonexistent/root}").Run().Fails("secret_file")
		path := filepath.Join(t.TempDir(), "root")
		made := bootstrap(c, "{secret_file: %s}", path).Converges()
		c.Verdicts(h.ReadFile(t, path), "can write acl")
		h.Lacks(t, made.Raw, h.ReadFile(t, path))
		bootstrap(c, "{secret_file: %s.lost}", path).Run().Unchanged().Warns("is not written, because the cluster was bootstrapped earlier")
	})
}

func TestBootstrapHandsOverItsSecretAfterAFailure(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{Old: true, Empty: true})
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == "/v1/acl/token" {
			http.Error(w, "Invalid Token", http.StatusInternalServerError)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	failed := bootstrap(c, "{bootstrap_secret: %s}", c.Root).Run().Fails("hands over").Has("changed", "true")
	c.Verdicts(failed.Text("result.SecretID"), "can write acl")
	h.Lacks(t, failed.Text("msg"), failed.Text("result.SecretID"))
}

func TestAgentDefaultToken(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, name := range []string{"a", "b"} {
			secret := c.TokenWith(name, `key "`+name+`" { policy = "read" }`)
			h.Lacks(t, c.Task("consul_agent_token", "{type: default, secret_id: %s}", secret).Converges().Raw, secret)
			c.Verdicts("", "can read key "+name)
		}
		accessor := c.Get("token/self").Get("AccessorID").Str
		c.Task("consul_agent_token", "{type: default, secret_id: %s}", accessor).Refuses("is a token's accessor, not its secret")
		c.Verdicts("", "can read key b")
		c.Task("consul_agent_token", "{type: default, secret_id: null}").Run().Fails("secret_id: is required")
		c.Task("consul_agent_token", "{type: default, secret_id: x, mgmt_token: wrong-secret}").Refuses("mgmt_token is not known")
		c.Task("consul_agent_token", "{type: agent, secret_id: %s, mgmt_token: %s}", uuid.NewString(), c.TokenWith("weak", "")).Run().
			Fails(`agent = "write"`).Warns("knows no token")
	})
}

func TestAgentTokensThatCannotBeReadBack(t *testing.T) {
	h.EachServerWith(t, h.Options{OnDisk: true, HCL: "acl { enable_token_persistence = true }"}, func(t *testing.T, c *h.Consul) {
		for _, kind := range []string{"agent", "replication", "recovery"} {
			secret := c.TokenWith(kind, "")
			if kind == "recovery" {
				secret = uuid.NewString()
			}
			c.Task("consul_agent_token", "{type: %s, secret_id: %s, data_dir: %s}", kind, secret, c.DataDir).Converges().Has("compared", "true").Has("warnings", "")
			c.Task("consul_agent_token", "{type: %s, secret_id: %s}", kind, secret).Run().Changed().Has("compared", "false")
			if kind == "recovery" { // the agent itself takes it as a caller
				c.Task("consul_agent_token", "{type: agent, secret_id: %s, mgmt_token: %s}", c.Root, secret).Run().Changed()
			}
		}
		other := filepath.Dir(h.WriteFile(t, filepath.Join(t.TempDir(), "node-id"), uuid.NewString()))
		c.Task("consul_agent_token", "{type: agent, secret_id: x, data_dir: %s}", other).Refuses("belongs to another agent")

		c.Task("consul_agent_token", "{type: agent, secret_id: %s, data_dir: %s}", c.Root, t.TempDir()).Run().Changed().Warns("is not its data_dir")
		secret := c.TokenWith("later", "")
		for kind, since := range map[string]string{"config_file_service_registration": "1.15.0", "dns": "1.17.0"} {
			task := c.Task("consul_agent_token", "{type: %s, secret_id: %s}", kind, secret)
			if !c.Since(since) {
				task.Refuses("type: " + kind + " needs Consul " + since)
			} else if task.Run().Changed(); c.StandIn != nil {
				h.Equal(t, kind, c.StandIn.AgentToken(kind), secret)
			}
		}
	})
}

func TestAgentTokenDistrustsAFileThatTheAgentDoesNotKeep(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	secret := c.TokenWith("a", "")
	stale := h.WriteFile(t, filepath.Join(t.TempDir(), "acl-tokens.json"), `{"agent": "`+secret+`"}`)
	c.Task("consul_agent_token", "{type: agent, secret_id: %s, data_dir: %s}", secret, filepath.Dir(stale)).Run().Changed().Warns("enable_token_persistence")
}

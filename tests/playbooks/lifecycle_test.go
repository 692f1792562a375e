package playbooks_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// phase is one task of a lifecycle, with what its result must have at a gjson path.
type phase struct{ args, path, want string }

var phases = []string{"create", "update", "clear", "remove"}

func lifecycles(t *testing.T) map[string][4]phase {
	t.Helper()
	config, _ := h.Kubernetes(t)
	return map[string][4]phase{
		"consul_acl": {
			{"rules: [{key: a, policy: read}]", "rules.key.a.policy", "read"},
			{"rules: [{key: a, policy: write}]", "access_changes.0.access", `["write"]`},
			{"rules: []", "rules", "{}"},
			{"state: absent", "operation", "remove"},
		},
		"consul_policy": {
			{"rules: 'acl = \"read\"', valid_datacenters: [dc1]", "policy.Name", "x"},
			{"description: d", "policy.[Description,Rules,Datacenters]", `["d","acl = \"read\"",["dc1"]]`},
			{"rules: [], valid_datacenters: []", "policy.[Description,Rules,Datacenters]", `["d",""]`},
			{"state: absent", "policy", ""},
		},
		"consul_role": {
			{"policies: [p], service_identities: [s]", "role.Policies.0.Name", "p"},
			{"description: d", "role.[Description,Policies.0.Name,ServiceIdentities.0.ServiceName]", `["d","p","s"]`},
			{"policies: []", "role.[Policies,ServiceIdentities.0.ServiceName]", `["s"]`},
			{"state: absent", "role", ""},
		},
		"consul_token": {
			{"policies: [p], service_identities: [s], local: true", "token.Local", "true"},
			{"description: d", "token.[Local,Policies.0.Name,ServiceIdentities.0.ServiceName]", `[true,"p","s"]`},
			{"service_identities: []", "token.[Policies.0.Name,ServiceIdentities]", `["p"]`},
			{"state: absent", "token", ""},
		},
		"consul_auth_method": {
			{"type: kubernetes, config: " + config, "auth_method.Type", "kubernetes"},
			{"description: d", "auth_method.[Description,Config.Host]", `["d","https://127.0.0.1:1"]`},
			{"description: ''", "auth_method.[Type,Config.Host]", `["kubernetes","https://127.0.0.1:1"]`},
			{"state: absent", "auth_method", ""},
		},
		"consul_binding_rule": {
			{"auth_method: m, bind_type: role, bind_name: r, selector: serviceaccount.name == a", "binding_rule.Description", "x: "},
			{"auth_method: m, bind_name: s", "binding_rule.[BindType,BindName,Selector]", `["role","s","serviceaccount.name == a"]`},
			{"auth_method: m, selector: ''", "binding_rule.[BindName,Selector]", `["s",""]`},
			{"auth_method: m, state: absent", "binding_rule", ""},
		},
		"consul_acl_sync": {
			{"roles: [{name: y, description: d, policies: [p]}]", "summary.create", "1"},
			{"roles: [{name: y, policies: [p], service_identities: [s]}]", "summary.update", "1"},
			{"roles: [{name: y}]", "diff.1.after", "role \"y\"\n  description: \"d\"\n  owner: \"o\"\n"},
			{"roles: [], max_deletes: 1", "summary.remove", "1"},
		},
	}
}

// eachPairing runs a test with the main server under each Ansible, and each other server under one.
func eachPairing(t *testing.T, o h.Options, test func(*testing.T, *h.Ansible, *h.Consul)) {
	t.Helper()
	t.Parallel()
	for _, pairing := range []string{"2.16 main", "2.20 main", "newest main", "2.20 old", "newest stand-in"} {
		t.Run(pairing, func(t *testing.T) {
			t.Parallel()
			release, server, _ := strings.Cut(pairing, " ")
			options := o
			options.Old, options.StandIn = h.Servers[server].Old, h.Servers[server].StandIn
			a, c := h.AnsibleOf(t, release), h.Start(t, options)
			a.Use(c)
			test(t, a, c)
		})
	}
}

// converge runs tasks in check mode, for real, and again. It returns the first two runs.
func converge(t *testing.T, a *h.Ansible, c *h.Consul, tasks ...string) (predicted, real h.Run) {
	t.Helper()
	c.Silently("check mode", func() { predicted = a.Play(tasks, "--check", "--diff") })
	real = a.Play(tasks, "--diff")
	h.Equal(t, "predicted changes", predicted.Changes(), len(tasks))
	h.Equal(t, "real changes", real.Changes(), len(tasks))
	for i, result := range real.Results {
		result.Has("[operation,diff]", predicted.Results[i].Text("[operation,diff]"))
	}
	c.Silently("the rerun", func() { h.Equal(t, "the rerun's changes", a.Play(tasks).Changes(), 0) })
	return predicted, real
}

func TestLifecycleOfEachModule(t *testing.T) {
	eachPairing(t, h.Options{}, func(t *testing.T, a *h.Ansible, c *h.Consul) {
		config, _ := h.Kubernetes(t)
		c.Task("consul_acl_sync", "{policies: [{name: p}], auth_methods: [{name: m, type: kubernetes, config: %s}]}", config).Run().Changed()
		all := lifecycles(t)
		for i := range phases {
			var tasks []string
			var steps []phase
			for module, lifecycle := range all {
				identity := map[string]string{"consul_acl": "name: bundle", "consul_acl_sync": "owner: o, prune: true"}[module]
				if identity == "" {
					identity = "name: x"
				}
				tasks, steps = append(tasks, h.Step(module, "{"+identity+", "+lifecycle[i].args+"}")), append(steps, lifecycle[i])
			}
			predicted, real := converge(t, a, c, tasks...)
			for j, step := range steps {
				predicted.Results[j].Has(step.path, step.want)
				real.Results[j].Has(step.path, step.want)
			}
		}
		h.Equal(t, "objects left", c.Count("policies")+c.Count("roles")+c.Count("tokens")+c.Count("auth-methods")+c.Count("binding-rules"), 2)
	})
}

var newCluster = h.Options{Empty: true, OnDisk: true, HCL: "acl { enable_token_persistence = true }"}

func TestLifecycleOfBootstrapAndAgentToken(t *testing.T) {
	eachPairing(t, h.Options{Empty: true}, func(t *testing.T, a *h.Ansible, c *h.Consul) {
		converge(t, a, c, h.Step("consul_acl_bootstrap", "{bootstrap_secret: "+c.Root+"}"))
		for _, name := range []string{"a", "b"} {
			converge(t, a, c, h.Step("consul_agent_token", "{type: default, secret_id: "+c.TokenWith(name, `key "`+name+`" { policy = "read" }`)+"}"))
			c.Verdicts("", "can read key "+name)
		}
	})
}

func TestShippedPlaybook(t *testing.T) {
	eachPairing(t, newCluster, func(t *testing.T, a *h.Ansible, c *h.Consul) {
		file := filepath.Join(t.TempDir(), "web.token")
		args := []string{"keyward.consul.first_cluster", "-e", fmt.Sprintf("data_dir=%s service_secret_file=%s", c.DataDir, file)}
		a.Env = append(a.Env, "ANSIBLE_CALLBACKS_ENABLED=ansible.builtin.junit", "JUNIT_OUTPUT_DIR="+a.Home, "CONSUL_HTTP_TOKEN="+c.Root)
		first := a.Run("ansible-playbook", append(args, "-vvv")...)
		h.Equal(t, "changes", first.Changes(), 6)
		reports, _ := filepath.Glob(filepath.Join(a.Home, "*.xml"))
		h.Lacks(t, first.Output+h.ReadFile(t, reports[0]), c.Root, agentSecret(t, c), h.ReadFile(t, file))

		a.Env = append(a.Env, "CONSUL_HTTP_TOKEN=")
		args = append(args, "-e", "@"+h.WriteFile(t, filepath.Join(a.Home, "secret.yml"), "management_secret: "+c.Root))
		c.Silently("the second run", func() { h.Equal(t, "the second run's changes", a.Run("ansible-playbook", args...).Changes(), 0) })
		c.Silently("check mode", func() {
			h.Equal(t, "predicted changes for another node", a.Run("ansible-playbook", append(args, "--check", "-e", "node_name=other")...).Changes(), 2)
		})
		c.Verdicts("", "can read service web", "can read node n", "cannot write service web")
		c.Verdicts(h.ReadFile(t, file), "can write service web", "cannot write service db")
	})
}

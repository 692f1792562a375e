// Package audit_test lets real servers judge the audit.
package audit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/internal/audit"
	h "keyward/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// scene is a server on which a test plants a finding.
type scene struct {
	*h.Consul
	t      *testing.T
	issuer *h.Key
}

func (s scene) policy(name, rules string) {
	s.API("PUT", "policy", map[string]string{"Name": name, "Rules": rules})
}

func (s scene) setRules(name, rules string) {
	s.Task("consul_policy", "{name: %s, rules: %q}", name, rules).Run().Changed()
}

// token returns the secret of a new token with some policies.
func (s scene) token(name string, policies ...string) string {
	return s.Task("consul_token", "{name: %s, policies: %s}", name, h.JSON(append([]string{}, policies...))).Run().Changed().Text("token.SecretID")
}

func (s scene) remove(module, name string) {
	s.Task(module, "{name: %s, state: absent}", name).Run().Changed()
}

func (s scene) bind(selector, bindType, bindName string) {
	s.Task("consul_acl_sync", `{auth_methods: [{name: sso, type: jwt, config: {jwt_validation_pub_keys: [%q], claim_mappings: {team: team, kind: kind}}}],
		binding_rules: [{name: teams, auth_method: sso, selector: %q, bind_type: %s, bind_name: %q}]}`, s.issuer.Public, selector, bindType, bindName).Run().Changed()
}

// logIn returns "" if the login is refused.
func (s scene) logIn(claims map[string]any) string {
	_, token := s.Try("", "POST", "/v1/acl/login", map[string]any{"AuthMethod": "sso", "BearerToken": s.issuer.JWT(claims)})
	return token.Get("SecretID").Str
}

func (s scene) works(secret, method, path string, body any) bool {
	status, _ := s.Try(secret, method, path, body)
	return status == http.StatusOK
}

func (s scene) writes(secret, key string) bool { return s.works(secret, "PUT", "/v1/kv/"+key, nil) }

func (s scene) makesAdmin(secret string) bool {
	return secret != "" && s.works(secret, "PUT", "/v1/acl/token", `{Description: made, Policies: [{Name: global-management}]}`)
}

func newScene(t *testing.T, o h.Options) scene {
	return scene{Consul: h.Start(t, o), t: t, issuer: h.NewKey(t, nil, "issuer")}
}

// planted is a finding on a server. shows is an ordinary call that is true until the fix has been applied.
type planted struct {
	subject, severity string
	// words must be in the finding, whose fix is among them.
	words []string
	shows func() bool
	fix   func()
}

var plants = map[string]func(s scene) planted{
	"admin": func(s scene) planted {
		s.policy("nomad", `acl = "write"`)
		s.Put("role", "{Name: scheduler, Policies: [{Name: nomad}]}")
		secret := s.Put("token", "{Description: nomad, Roles: [{Name: scheduler}]}").Get("SecretID").Str
		return planted{"nomad", "high", []string{`role "scheduler", policy "nomad"`, `acl = "read" at most`},
			func() bool { return s.makesAdmin(secret) }, func() { s.setRules("nomad", `acl = "read"`) }}
	},
	"admin/with a namespace block": func(s scene) planted {
		secret := s.TokenWith("nomad", `acl = "write" namespace "x" { acl = "read" }`)
		return planted{"nomad", "high", nil, func() bool { return s.makesAdmin(secret) }, func() { s.setRules("nomad", `acl = "read"`) }}
	},
	"open-access/upper case": func(s scene) planted {
		s.policy("jobs", `key "job" { policy = "WRITE" }`)
		s.token("anonymous", "jobs")
		return planted{"anonymous", "high", []string{"is unknown"}, func() bool { return s.writes("", "job") }, func() { s.token("anonymous") }}
	},
	"pierced-deny/intentions": func(s scene) planted {
		const deny = `service_prefix "" { policy = "read" intentions = "deny" } `
		s.policy("fence", deny)
		s.policy("db", `service "db" { policy = "read" intentions = "write" }`)
		secret := s.token("runner", "fence", "db")
		return planted{"fence", "medium", []string{`Deny the intentions of service "db"`},
			func() bool {
				return s.Judge(secret, []h.Question{{Access: "write", Resource: "intention", Segment: "db"}})[0]
			},
			func() { s.setRules("fence", deny+`service "db" { policy = "read" intentions = "deny" }`) }}
	},
	"login-admin": func(s scene) planted {
		s.Put("role", "{Name: admins, Policies: [{Name: global-management}]}")
		s.bind("value.kind == staff", "role", "${value.team}")
		return planted{"sso/teams", "high", []string{`${value.team} is "admins"`, "fixed prefix"},
			func() bool { return s.makesAdmin(s.logIn(map[string]any{"kind": "staff", "team": "admins"})) },
			func() { s.bind("value.kind == staff", "role", "team-${value.team}") }}
	},
	"login-open": func(s scene) planted {
		s.bind("", "service", "web")
		return planted{"sso/teams", "medium", []string{"Give it a selector"},
			func() bool { return s.logIn(map[string]any{"kind": "stranger"}) != "" }, func() { s.bind("value.kind == staff", "service", "web") }}
	},
	"open-access/anonymous": func(s scene) planted {
		s.policy("jobs", `key_prefix "jobs/" { policy = "write" }`)
		s.token("anonymous", "jobs")
		return planted{"anonymous", "high", []string{`write keys under "jobs/"`, "Take that link"},
			func() bool { return s.writes("", "jobs/x") }, func() { s.token("anonymous") }}
	},
	"open-access/default token": func(s scene) planted {
		s.PutKey("db/password")
		setDefault := func(secret string) {
			s.works(s.Root, "PUT", "/v1/agent/token/default", map[string]string{"Token": secret})
		}
		setDefault(s.TokenWith("reader", `key_prefix "" { policy = "read" }`))
		return planted{"tokenless", "high", []string{`default token "reader"`, "read all keys", "only read services and nodes"},
			func() bool { return s.works("", "GET", "/v1/kv/db/password", nil) },
			func() {
				setDefault(s.TokenWith("dns", `service_prefix "" { policy = "read" } node_prefix "" { policy = "read" }`))
			}}
	},
	"powerful/keyring": func(s scene) planted {
		secret := s.TokenWith("monitor", `keyring = "read" operator = "read"`)
		return planted{"monitor", "medium", []string{"gossip key", "Remove the rule"},
			func() bool { return s.Judge(secret, []h.Question{{Access: "read", Resource: "keyring"}})[0] },
			func() { s.setRules("monitor", `operator = "read"`) }}
	},
	"powerful/services": func(s scene) planted {
		secret := s.TokenWith("deploy", `service_prefix "" { policy = "write" }`)
		return planted{"deploy", "medium", []string{"pose as every service", "Name each one"},
			func() bool { return s.works(secret, "PUT", "/v1/agent/service/register", "{Name: payments}") },
			func() { s.setRules("deploy", `service "web" { policy = "write" }`) }}
	},
	"powerful/vault": func(s scene) planted {
		secret := s.TokenWith("backup", `key_prefix "" { policy = "write" }`)
		return planted{"backup", "medium", []string{`deny key_prefix "vault/"`}, func() bool { return s.writes(secret, "vault/core/lock") },
			func() {
				s.setRules("backup", `key_prefix "" { policy = "write" } key_prefix "vault/" { policy = "deny" }`)
			}}
	},
	"ignored-rule/misspelt": func(s scene) planted {
		const rules = "key_prefix \"app/\" { policy = \"write\" }\n%s \"app/secret/\" {\n  policy = \"deny\"\n}\n"
		secret := s.TokenWith("app", fmt.Sprintf(rules, "key_prefx"))
		return planted{"app", "high", []string{"Line 2", `key_prefx "app/secret/" { policy = "deny" }`, `Did you mean "key_prefix"?`},
			func() bool { return s.writes(secret, "app/secret/x") }, func() { s.setRules("app", fmt.Sprintf(rules, "key_prefix")) }}
	},
	"ignored-rule/upper case": func(s scene) planted {
		s.policy("fence", `key "db" { policy = "DENY" }`)
		s.policy("db", `key "db" { policy = "write" }`)
		secret := s.token("db", "fence", "db")
		return planted{"fence", "high", []string{`Write "deny"`},
			func() bool { return s.writes(secret, "db") }, func() { s.setRules("fence", `key "db" { policy = "deny" }`) }}
	},
	"ignored-rule/namespace": func(s scene) planted {
		const allow, deny = `key_prefix "a/" { policy = "write" } `, `key "a/b" { policy = "deny" }`
		secret := s.TokenWith("scoped", allow+`namespace "default" { `+deny+" }")
		return planted{"scoped", "high", []string{"Community Edition", "Move the rule out"},
			func() bool { return s.writes(secret, "a/b") }, func() { s.setRules("scoped", allow+deny) }}
	},
	"pierced-deny": func(s scene) planted {
		const deny = `key_prefix "secret/" { policy = "deny" } `
		s.policy("fence", deny)
		s.policy("ci", `key_prefix "secret/ci/" { policy = "write" }`)
		secret := s.token("runner", "fence", "ci")
		return planted{"fence", "medium", []string{`policy "ci"`, "secret/ci/x", `Deny key_prefix "secret/ci/" beside it`},
			func() bool { return s.writes(secret, "secret/ci/x") },
			func() { s.setRules("fence", deny+`key_prefix "secret/ci/" { policy = "deny" }`) }}
	},
	"shared-merge": func(s scene) planted {
		s.policy("discover", `service "web" { policy = "read" }`)
		borrower := s.token("dashboard", "discover")
		lender := s.Put("token", "{Description: web, Policies: [{Name: discover}], ServiceIdentities: [{ServiceName: web}]}")
		borrows := func() bool {
			s.works(lender.Get("SecretID").Str, "PUT", "/v1/agent/service/register", "{Name: web}")
			return s.works(borrower, "PUT", "/v1/agent/service/register", "{Name: web, ID: impostor}")
		}
		return planted{"discover", "medium", []string{`service "web" { policy = "write" }`, "dashboard", "only one rule", "to clear the cache"}, borrows, func() {
			s.Task("consul_token", "{accessor_id: %s, policies: []}", lender.Get("AccessorID").Str).Run().Changed()
			s.Task("consul_policy", "{name: discover, description: for dashboards}").Run().Changed()
		}}
	},
	"loose-prefix": func(s scene) planted {
		secret := s.TokenWith("app", `key_prefix "app" { policy = "write" }`)
		s.TokenWith("keeper", `key_prefix "app-secrets/" { policy = "write" }`)
		return planted{"app", "medium", []string{`"app-secrets/"`, `Write key_prefix "app/"`},
			func() bool { return s.writes(secret, "app-secrets/x") }, func() { s.setRules("app", `key_prefix "app/" { policy = "write" }`) }}
	},
	"redundant-rule": func(s scene) planted {
		const wide = `key_prefix "app/" { policy = "write" } `
		secret := s.TokenWith("app", wide+`key "app/x" { policy = "write" }`)
		return planted{"app", "low", []string{`key "app/x"`, "Remove the rule"}, nil, func() {
			s.setRules("app", wide)
			h.Equal(s.t, "the key is still writable", s.writes(secret, "app/x"), true)
		}}
	},
	"unused-policy": func(s scene) planted {
		s.policy("old", `key "a" { policy = "read" }`)
		return planted{"old", "low", []string{"Remove it"}, nil, func() { s.remove("consul_policy", "old") }}
	},
	"unused-role": func(s scene) planted {
		s.Put("role", "{Name: old}")
		s.Put("role", "{Name: team-a}")
		s.bind("value.kind == staff", "role", "team-${value.team}")
		return planted{"old", "low", []string{"Remove it"}, nil, func() { s.remove("consul_role", "old") }}
	},
	"empty-token": func(s scene) planted {
		s.policy("gone", `key "a" { policy = "write" }`)
		secret := s.token("orphan", "gone")
		s.API("DELETE", "policy/"+s.Get("policy/name/gone").Get("ID").Str, nil)
		return planted{"orphan", "low", []string{"remove it"},
			func() bool { return s.Knows(secret) && !s.writes(secret, "a") }, func() { s.remove("consul_token", "orphan") }}
	},
	"exposed-secret": func(s scene) planted {
		secret := s.token("web")
		s.Put("role", "{Name: notes, Description: try it with %s}", secret)
		shows := func() bool { return strings.Contains(s.Get("roles").Raw, secret) }
		return planted{"notes", "high", []string{`the secret of token "web"`, "rotate"}, shows, func() { s.remove("consul_role", "notes") }}
	},
	"blind-discovery": func(s scene) planted {
		s.works(s.Root, "PUT", "/v1/catalog/register", "{Node: n, Address: 127.0.0.1, Service: {Service: db}}")
		s.policy("finder", `service "db" { policy = "read" }`)
		secret := s.token("finder", "finder")
		isBlind := func() bool {
			_, rows := s.Try(secret, "GET", "/v1/health/service/db", nil)
			return len(rows.Array()) == 0
		}
		fix := func() { s.setRules("finder", `service "db" { policy = "read" } node_prefix "" { policy = "read" }`) }
		return planted{"finder", "low", []string{"empty answers", `Add node_prefix ""`}, isBlind, fix}
	},
	"stale-token": func(s scene) planted {
		s.Task("consul_token", "{name: left, node_identities: [{node_name: left, datacenter: dc1}]}").Run().Changed()
		s.works(s.Root, "PUT", "/v1/catalog/register", "{Node: stays, Address: 127.0.0.1}")
		s.Task("consul_token", "{name: stays, node_identities: [{node_name: stays, datacenter: dc1}]}").Run().Changed()
		return planted{"left", "low", []string{"not in the catalog", "Remove the token"}, nil, func() { s.remove("consul_token", "left") }}
	},
}

const auditorRules = `acl = "read" node_prefix "" { policy = "read" }`

// findings returns those of one check, other than the ones about the management token and what it has made.
func findings(r h.Result, id string) (list []gjson.Result) {
	for _, f := range r.OK().Get("findings").Array() {
		subject := f.Get("subject").Str
		if f.Get("id").Str == id && subject != "made" && !strings.Contains(subject, "Token") {
			list = append(list, f)
		}
	}
	return list
}

func TestEachFinding(t *testing.T) {
	t.Parallel()
	isPlanted := map[audit.ID]bool{}
	// TestTheFindingsOfTheMesh and TestAFindingNamesItsTrueCauseAndPlace plant these.
	for _, id := range []audit.ID{audit.OpenMesh, audit.BlockedUpstream, audit.UnknownService, audit.BlindReplication} {
		isPlanted[id] = true
	}
	for name := range plants {
		id, _, _ := strings.Cut(name, "/")
		isPlanted[audit.ID(id)] = true
	}
	for _, id := range audit.IDs {
		h.Equal(t, "there is a test of "+string(id), isPlanted[id], true)
	}
	for name, plant := range plants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			id, _, _ := strings.Cut(name, "/")
			s := newScene(t, h.Options{})
			caller := s.TokenWith("auditor", auditorRules)
			if id == "exposed-secret" { // only an administrator sees secrets
				caller = s.Root
			}
			task := s.Task("consul_acl_audit", "{mgmt_token: %s}", caller)
			h.Equal(t, "findings before it is planted", len(findings(task.Holds(), id)), 0)

			p := plant(s)
			found := findings(task.Holds(), id)
			if len(found) != 1 {
				t.Fatalf("want one finding, got %v", found)
			}
			h.Equal(t, "the subject", found[0].Get("subject").Str, p.subject)
			h.Equal(t, "the severity", found[0].Get("severity").Str, p.severity)
			h.Contains(t, fmt.Sprint(found[0].Value()), p.words...)
			h.Equal(t, "the server shows it", p.shows == nil || p.shows(), true)

			p.fix()
			h.Equal(t, "the server shows it after the fix", p.shows != nil && p.shows(), false)
			h.Equal(t, "findings after the fix", fmt.Sprint(findings(task.Holds(), id)), "[]")
		})
	}
}

// The fixes of these are in the agent's configuration, so they take a second server.
func TestFindingsInTheConfiguration(t *testing.T) {
	t.Parallel()
	script := map[string]any{"Name": "web", "Check": map[string]any{"Args": []string{"true"}, "Interval": "1h"}}
	for name, tt := range map[string]struct {
		before, after h.Options
		id, fix       string
		shows         func(s scene, secret string) bool
	}{
		"default allow": {h.Options{DefaultAllow: true}, h.Options{}, "open-access", `default_policy = "deny"`,
			func(s scene, _ string) bool { return s.writes("", "any") }},
		"script checks": {h.Options{HCL: "enable_script_checks = true"}, h.Options{HCL: "enable_local_script_checks = true"}, "powerful", "enable_local_script_checks",
			func(s scene, secret string) bool { return s.works(secret, "PUT", "/v1/agent/service/register", script) }},
		"remote exec": {h.Options{HCL: "disable_remote_exec = false"}, h.Options{HCL: "disable_remote_exec = true"}, "powerful", "disable_remote_exec = true", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for i, options := range []h.Options{tt.after, tt.before} {
				s := newScene(t, options)
				secret := s.TokenWith("web", `service "web" { policy = "write" } event "_rexec" { policy = "write" } key_prefix "_rexec/" { policy = "write" }`)
				found := findings(s.Task("consul_acl_audit", "{}").Holds(), tt.id)
				h.Equal(t, "findings", len(found), i)
				h.Equal(t, "the server shows it", tt.shows == nil || tt.shows(s, secret) == (i == 1), true)
				for _, f := range found {
					h.Contains(t, f.Get("subject").Str+f.Get("severity").Str+f.Get("fix").Str, "clusterhigh", tt.fix)
				}
			}
		})
	}
}

package estates

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// platform has objects for a team to link to, which are within its limit or not.
const platform = `
policies:
  - {name: narrow, rules: [{key_prefix: ab, policy: read}]}
  - {name: wide, rules: [{key_prefix: "", policy: write}]}
roles:
  - {name: a-narrow, policies: [narrow]}
  - {name: b-wide, policies: [wide]}`

var claimValues = []string{"a", "b", "x", "ab", "narrow", "wide", "a-narrow", "b-wide", "a-role", "role"}

func randomLimit(d h.Dice) []map[string]string {
	limit := []map[string]string{
		{"key_prefix": "a", "policy": "write"}, {"node_prefix": "", "policy": "read"}, {"service_prefix": "", "policy": "read"},
		{"service_prefix": "a", "policy": "write"}, {"node_prefix": "a", "policy": "write"},
	}
	return append(limit, slices.DeleteFunc(d.Rules(3, true), func(rule map[string]string) bool { return rule["policy"] == "" })...)
}

// rarely makes most edits harmless, so that the gate passes often enough.
func rarely[T any](d h.Dice, usual, rare T) T {
	if d.IntN(14) == 0 {
		return rare
	}
	return usual
}

func randomTeam(d h.Dice, issuer *h.Key) version {
	v := version{}
	harmless := []map[string]string{{h.Pick(d, "key", "key_prefix", "service"): h.Pick(d, "aa", "ab"), "policy": h.Pick(d, "read", "write", "deny")}}
	v.add(d, "policies", object{"name": "own", "rules": rarely(d, rarely(d, harmless, d.Rules(2, true)), d.Rules(4, true))},
		object{"valid_datacenters": subset(d, "dc1", "dc2")})
	links := func() object {
		return object{
			"policies":           subset(d, "own", rarely(d, "narrow", h.Pick(d, "wide", "global-management"))),
			"service_identities": []object{{"service_name": rarely(d, "aa", "b"), "datacenters": subset(d, "dc1", "dc2")}},
			"node_identities":    []object{{"node_name": rarely(d, "ab", "b"), "datacenter": h.Pick(d, "dc1", "dc2")}},
		}
	}
	v.add(d, "roles", object{"name": "a-role"}, links())
	ofToken := links()
	ofToken["roles"] = subset(d, "a-role", rarely(d, "a-narrow", "b-wide"))
	v.add(d, "tokens", object{"name": "token"}, ofToken)
	v.add(d, "auth_methods", object{"name": "sso", "type": "jwt", "config": issuer.JWTConfig("team", "rules")}, nil)
	for _, name := range subset(d, "b1", "b2") {
		kind := h.Pick(d, "service", "node", "role")
		bound := rarely(d, h.Pick(d, "a-${value.team}", "a-role"), h.Pick(d, "${value.team}", "b-${value.team}", "b-wide"))
		v.add(d, "binding_rules", object{"name": name, "auth_method": "sso", "selector": fmt.Sprintf("%q in value.rules", name), "bind_type": kind, "bind_name": bound}, nil)
	}
	return v
}

// limited is one datacenter that has the team's objects, and a token whose rules are the limit.
type limited struct {
	*h.Consul
	issuer *h.Key
	limit  string
}

// holders returns the secrets of real tokens that have what an object grants. A login tries some further names.
func (l limited) holders(kind, name string, further ...string) (secrets []string) {
	switch kind {
	case "policy":
		return []string{l.Put("token", "{Policies: [{Name: %s}]}", name).Get("SecretID").Str}
	case "role":
		return []string{l.Put("token", "{Roles: [{Name: %s}]}", name).Get("SecretID").Str}
	case "token":
		accessor := l.Get("tokens").Get(`#(Description%"*name=token*").AccessorID`).Str
		return []string{l.Get("token/" + accessor).Get("SecretID").Str}
	}
	for _, team := range append(further, claimValues...) {
		if secret := l.LogIn("sso", l.issuer, object{"team": team, "rules": name}); secret != "" {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

func (l limited) excess(secrets []string, questions []h.Question) (excess []h.Question) {
	allowed := l.Judge(l.limit, questions)
	for _, secret := range secrets {
		for i, has := range l.Judge(secret, questions) {
			if has && !allowed[i] {
				excess = append(excess, questions[i])
			}
		}
	}
	return excess
}

var breach = regexp.MustCompile(`(policy|role|token|binding rule) "([^"]+)" exceeds the limit on "web": (?:for .*?, )?(read|list|write) (\w+)(?: "([^"]*)")?(?: in ([\w ]+?))? is (allowed|unknown)`)

func TestLimitsHold(t *testing.T) {
	t.Parallel()
	issuer, d := h.NewKey(t, nil, "issuer"), h.NewDice(20, 3)
	servers := map[string]*h.Consul{}
	for _, name := range []string{"dc1", "dc2"} {
		servers[name] = h.Start(t, h.Options{HCL: fmt.Sprintf("datacenter = %q", name)})
	}
	passes, examples := 0, 0
	for range 60 {
		limit, team := randomLimit(d), h.JSON(randomTeam(d, issuer))
		datacenters := map[string]limited{}
		for _, c := range servers {
			c.Write("acl/platform.yml", platform)
			c.Write("acl/web/team.json", team)
			c.Write("org.yml", "limits: [{files: web/, at_most: %s}]", h.JSON(limit))
			c.Clear()
		}
		gate := servers["dc1"]
		existing := gate.Task("consul_acl_sync", "{src: [acl, org.yml], owner: us}").Check()
		offline := gate.Keyward("diff", "--consul-version", gate.Version, "--also", "org.yml", "/dev/null", "acl")
		if offline.Status == 1 && !strings.Contains(offline.Stderr, "exceeds") {
			t.Fatalf("the estate is not valid:\n%s", offline.Stderr)
		}
		h.Equal(t, "the refusal by the diff", offline.Status == 1, existing.Get("failed").Bool())
		for name, c := range servers {
			c.Task("consul_acl_sync", "{src: acl}").Run().OK()
			datacenters[name] = limited{c, issuer, c.TokenWith("limit", h.HCL(limit))}
		}

		if !existing.Get("failed").Bool() {
			passes++
			for name, l := range datacenters {
				secrets := slices.Concat(l.holders("policy", "own"), l.holders("role", "a-role"), l.holders("token", ""),
					l.holders("login", "b1"), l.holders("login", "b2"), l.holders("login", "b1 b2"))
				h.Equal(t, "the excess in "+name, fmt.Sprint(l.excess(secrets, h.AllQuestions())), "[]")
			}
		}
		found := breach.FindAllStringSubmatch(existing.Text("msg"), -1)
		h.Equal(t, "the breaches that name an example", len(found), strings.Count(existing.Text("msg"), "exceeds"))
		for _, match := range found {
			if match[7] == "unknown" {
				continue
			}
			examples++
			l, name := datacenters[cmp.Or(match[6], "dc1")], match[5]
			stem := strings.TrimSuffix(name, "-sidecar-proxy")
			secrets := l.holders(match[1], match[2], stem, strings.TrimPrefix(stem, "a-"), strings.TrimPrefix(stem, "b-"))
			if len(l.excess(secrets, []h.Question{{Access: match[3], Resource: match[4], Segment: name}})) == 0 {
				t.Errorf("the server does not confirm: %s", match[0])
			}
		}
		if t.Failed() {
			t.Fatalf("limit %s\nteam %s\n%s", h.JSON(limit), team, existing.Text("msg"))
		}
	}
	t.Logf("the gate passed %d times, and the server confirmed %d examples", passes, examples)
	h.Equal(t, "both happen often", min(passes, examples) >= 10, true)
}

// The server judges the limit, with a token whose rules are those of the limit.
func TestALimitedFileDeclaresOnlyTheIntentionsThatItsLimitMayWrite(t *testing.T) {
	t.Parallel()
	c, d, seen := h.StartMesh(t, h.Options{}), h.NewDice(30, 6), map[bool]int{}
	for i := range 60 {
		limit := append(randomLimit(d), map[string]string{"service_prefix": h.Pick(d, "", "a", "ab"), "policy": "write", "intentions": "write"})
		limit = slices.DeleteFunc(limit, func(rule map[string]string) bool { return rule["service_prefix"] == "a" && d.IntN(2) == 0 })
		intention := object{"source": "web", "destination": h.Pick(d, "a", "aa", "ab", "abb", "b", "*"), "action": "allow", "state": h.Pick(d, "present", "absent")}
		c.Write("acl/web/team.json", h.JSON(object{"intentions": []object{intention}}))
		c.Write("org.yml", "limits: [{files: web/, at_most: %s}]", h.JSON(limit))

		entry := object{"Kind": "service-intentions", "Name": intention["destination"], "Sources": []object{{"Name": "web", "Action": "allow"}}}
		status, _ := c.TryByHand(c.TokenWith(fmt.Sprint("limit", i), h.HCL(limit)), "PUT", "config", entry)
		c.ClearMesh()
		mayWrite := status == http.StatusOK
		seen[mayWrite]++
		checked, offline := c.Task("consul_acl_sync", "{src: [acl, org.yml], owner: us}").Check(), c.Keyward("diff", "--also", "org.yml", "/dev/null", "acl")
		if mayWrite {
			checked.OK()
			offline.Exits(0)
		} else {
			checked.Fails(`exceeds the limit on "web"`)
			offline.Exits(1, `exceeds the limit on "web"`)
		}
	}
	h.Equal(t, "both happen often", min(seen[true], seen[false]) >= 10, true)
}

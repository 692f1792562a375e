package learn_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// randomCall draws a call that the server understands. Its names are those that random rules are about, and its IDs those of stock.
func randomCall(d h.Dice) string {
	name := func() string { return h.Pick(d, "a", "ab", "abb", "b") }
	maybe := func(part string) string { return h.Pick(d, "", part) }
	operation := func() string {
		return h.Pick(d, kv(h.Pick(d, "set", "delete", "delete-tree"), name()), kv("set", name()),
			fmt.Sprintf(`{"Service": {"Verb": "set", "Node": "a", "Service": {"ID": "i1", "Service": %q}}}`, name()),
			fmt.Sprintf(`{"Check": {"Verb": "set", "Check": {"Node": "a", "CheckID": "c", "Name": "c", "ServiceID": "i1", "ServiceName": %q}}}`, maybe(name())))
	}
	sidecar := fmt.Sprintf(`, "Connect": {"SidecarService": {"Port": 2%s%s}}`,
		maybe(`, "Name": "`+name()+`"`), maybe(`, "Proxy": {"DestinationServiceName": "`+name()+`"}`))
	service := fmt.Sprintf(`, "Service": {"ID": %q, "Service": %q}`, h.Pick(d, "i1", "i2"), name())
	check := fmt.Sprintf(`, "Check": {"CheckID": "c", "Name": "c", "Status": "passing", "ServiceID": %q}`, maybe("i1"))
	return h.Pick(d,
		"GET /v1/kv/"+name()+h.Pick(d, "", "?recurse", "?keys"),
		h.Pick(d, "PUT", "DELETE")+" /v1/kv/"+name()+maybe("?recurse"),
		txn(operation()+maybe(","+operation())),
		fmt.Sprintf(`PUT /v1/catalog/register {"Node": %q, "Address": %q%s%s%s%s}`, name(), h.Pick(d, "x", "x", "y"),
			maybe(service), maybe(check), maybe(`, "SkipNodeUpdate": true`), h.Pick(d, "", "", `, "NodeMeta": {}`, `, "NodeMeta": {"k": "v"}`)),
		fmt.Sprintf(`PUT /v1/catalog/deregister {"Node": %q, "ServiceID": "i1"}`, name()),
		fmt.Sprintf(`PUT /v1/agent/service/register {"ID": %q, "Name": %q, "Port": 1%s}`, h.Pick(d, "i1", "i2"), name(), maybe(sidecar)),
		fmt.Sprintf(`PUT /v1/agent/check/register {"Name": "c", "TTL": "1h", "ServiceID": %q}`, maybe("i1")),
		"PUT /v1/agent/service/"+h.Pick(d, "deregister/i1", "maintenance/i1?enable=false"),
		"GET /v1/"+h.Pick(d, "health/service/", "catalog/service/", "health/checks/", "health/connect/")+h.Pick(d, name(), name(), "AB"),
		"GET /v1/"+h.Pick(d, "catalog/node/", "health/node/", "session/node/", "discovery-chain/")+name(),
		"GET /v1/"+h.Pick(d, "catalog/nodes", "catalog/services", "agent/services", "operator/keyring", "operator/raft/configuration", "acl/policies"),
		fmt.Sprintf(`PUT /v1/session/create {"Node": %q, "Checks": [], "NodeChecks": []}`, name()),
		"PUT /v1/event/fire/"+name(),
		fmt.Sprintf(`PUT /v1/config {"Kind": "service-resolver", "Name": %q, "Failover": {"*": {"Service": "%s-spare"}}}`, name(), name()),
		fmt.Sprintf(`POST /v1/connect/intentions {"SourceName": "UNIQUE", "DestinationName": %q, "Action": "deny"}`, name()),
	)
}

// stock puts back what a call may have removed or changed.
func (c cluster) stock() {
	for _, name := range []string{"a", "ab", "abb", "b"} {
		c.must("PUT /v1/kv/" + name + " 1")
		c.must(fmt.Sprintf(`PUT /v1/catalog/register {"Node": %q, "Address": "x", "Service": {"ID": "i1", "Service": %[1]q},
			"Check": {"CheckID": "ok", "Name": "ok", "ServiceID": "i1", "Status": "passing"}}`, name))
	}
	c.must(`PUT /v1/agent/service/register {"ID": "i1", "Name": "aa"}`)
}

// happens makes a call, and says what became of it.
func (c cluster) happens(secret, call string) string {
	call = strings.ReplaceAll(call, "UNIQUE", uuid.NewString())
	if !strings.HasPrefix(call, "GET") {
		return outcomeOf(c.send(secret, call), answer{status: http.StatusOK}, false)
	}
	for { // the agent's own sync can change an answer meanwhile
		if before, got := c.send(c.Root, call), c.send(secret, call); before == c.send(c.Root, call) {
			return outcomeOf(got, before, !strings.Contains(call, "/acl/") && !strings.Contains(call, "/operator/"))
		}
	}
}

func (c cluster) setAnonymous(rules []gjson.Result) {
	c.API("PUT", "policy/"+c.Get("policy/name/everybody").Get("ID").Str, map[string]string{"Name": "everybody", "Rules": h.HCL(typed(rules...))})
}

func (c cluster) openAccess() string {
	return c.Task("consul_acl_audit", "{}").Run().Get(`findings.#(id=="open-access")#.severity`).Raw
}

func TestWhyPredictsRandomCallsAndItsFixesWork(t *testing.T) {
	t.Parallel()
	c, d := start(t, h.Options{}), h.NewDice(22, 1)
	c.Task("consul_acl_sync", "{policies: [{name: everybody, rules: []}], tokens: [{name: anonymous, accessor_id: %s, policies: [everybody]}]}", anonymousID).Run().Changed()
	seen := map[string]int{}
	for range 400 {
		c.stock()
		call, held := randomCall(d), gjson.Parse(h.JSON(d.Rules(12, true))).Array()
		name, secret := "tokenless", ""
		if d.IntN(4) > 0 {
			name, secret = c.tokenWith(held)
		} else {
			held = nil
			c.setAnonymous(held)
		}
		explained := c.why(name, call)
		predicted, happened := explained.Get("outcome").Str, c.happens(secret, call)
		seen[predicted+" "+happened]++
		// A prediction of "filtered" is about every row that there could be.
		if predicted != happened && (predicted != "filtered" || happened != "allowed") {
			t.Fatalf("%s by %v is %s, and the prediction is %s", call, held, happened, explained.Raw)
		}
		if predicted == "allowed" || strings.Contains(explained.Get("overrides").Raw, "also remove") {
			continue
		}
		repaired := slices.Concat(held, explained.Get("fix").Array())
		if secret != "" || explained.Get("no_token").Bool() {
			_, secret = c.tokenWith(repaired)
		} else {
			seen["opened"]++
			c.setAnonymous(repaired)
			h.Equal(t, "the open access after the fix for "+call, c.openAccess(), "[]")
		}
		h.Equal(t, fmt.Sprint(call, " with ", repaired), c.happens(secret, call), "allowed")
	}
	for _, kind := range []string{"allowed allowed", "denied denied", "filtered filtered", "opened"} {
		h.Equal(t, fmt.Sprint("enough cases of ", kind, " among ", seen), seen[kind] >= 8, true)
	}
}

const anonymousID = "00000000-0000-0000-0000-000000000002"

func TestWhyAgreesWithRealDNS(t *testing.T) {
	t.Parallel()
	port, d := h.FreePort(t), h.NewDice(22, 2)
	c := start(t, h.Options{}, fmt.Sprintf("ports { dns = %d }", port))
	c.Task("consul_acl_sync", "{policies: [{name: everybody, rules: []}], tokens: [{name: anonymous, accessor_id: %s, policies: [everybody]}]}", anonymousID).Run().Changed()
	for i, name := range []string{"a", "ab", "b"} {
		node := fmt.Sprintf(`PUT /v1/catalog/register {"Node": %q, "Address": "127.0.0.%d", "Service": `, h.Pick(d, "a", "aa", "abb")+strconv.Itoa(i)[:i%2], i+2)
		c.must(node + fmt.Sprintf(`{"Service": %q, "Tags": ["main"]}}`, name))
		c.must(node + fmt.Sprintf(`{"Kind": "connect-proxy", "Service": "%s-gate", "Port": 1, "Proxy": {"DestinationServiceName": %[1]q}}}`, name))
	}
	c.must(`PUT /v1/catalog/register {"Node": "b", "Address": "127.0.0.9"}`)
	c.must(`POST /v1/query {"Name": "find", "Service": {"Service": "ab"}}`)
	c.must(`PUT /v1/catalog/register {"Node": "b", "Address": "127.0.0.9", "Service": {"Service": "alias", "Address": "b.service.consul"}}`)
	c.must(`PUT /v1/catalog/register {"Node": "b", "Address": "127.0.0.9", "Service": {"Service": "c", "Tags": ["tcp-in"]}}`)
	resolves := func(name string) bool { return h.Resolves(t, fmt.Sprint("127.0.0.1:", port), name) }
	forms := []string{
		"_c._tcp-in.service.consul", "_b._tcp.service.consul", "_ab._main.consul", "_b._tcp.dc1.consul", "find.query.dc1.consul",
		"alias.service.consul", "B.Node.dc1.consul.", "7f000009.addr.dc1.consul", "ab.ingress.consul",
	}
	c.must(`PUT /v1/config {"Kind": "ingress-gateway", "Name": "a-in", "Listeners": [{"Port": 1, "Services": [{"Name": "ab"}]}]}`)
	c.must(`PUT /v1/catalog/register {"Node": "b", "Address": "127.0.0.9", "Service": {"Kind": "ingress-gateway", "Service": "a-in", "Port": 1}}`)
	if c.Since("1.15") {
		forms = append(forms, "_find._tcp.query.consul", "b.service.dc1.dc.consul", "b.node.dc1.dc.consul", "a.virtual.consul")
		h.Eventually(t, "virtual addresses", func() bool {
			c.must(`PUT /v1/catalog/register {"Node": "b", "Address": "127.0.0.9", "Service": {"Kind": "connect-proxy", "Service": "a-gate", "Port": 1, "Proxy": {"DestinationServiceName": "a"}}}`)
			return strings.Contains(c.send(c.Root, "GET /v1/catalog/service/a-gate").body, "consul-virtual")
		})
	}
	answered := 0
	for round := range 60 {
		held := gjson.Parse(h.JSON(h.Some(d, 8, func() map[string]string {
			return map[string]string{h.Pick(d, "node", "service") + h.Pick(d, "", "_prefix", "_prefix"): h.Pick(d, "", "", "a", "ab", "b"), "policy": h.Pick(d, "read", "read", "read", "deny")}
		}))).Array()
		c.setAnonymous(held)
		service := h.Pick(d, "a", "ab", "b")
		for _, name := range []string{h.Pick(d, "", "main.") + service + h.Pick(d, ".service.consul", ".service.dc1.consul"), "b.node.consul", service + ".connect.consul", "find.query.consul",
			forms[round%len(forms)], h.Pick(d, forms...)} {
			explained := c.Keyward("why", "--format", "json", "DNS", name).Exits(0).JSON()
			isAllowed, isAboutAllNodes := explained.Text("outcome") == "allowed", explained.Get(`needs.#(prefix==true)#|#`).Int() > 0
			if has := resolves(name); has != isAllowed && (isAllowed || !isAboutAllNodes) {
				t.Fatalf("%s with %v has an answer: %t, and the prediction is %s", name, held, has, explained.Raw)
			}
			if isAllowed {
				answered++
			} else if !strings.Contains(explained.Text("overrides"), "also remove") {
				c.setAnonymous(slices.Concat(held, explained.Get("fix").Array()))
				h.Equal(t, fmt.Sprint(name, " has an answer with ", held, explained.Get("fix")), resolves(name), true)
				c.setAnonymous(held)
			}
		}
	}
	h.Equal(t, fmt.Sprint("many names were answered: ", answered), answered > 20, true)
}

func TestWhyAgreesWithRealLogins(t *testing.T) {
	t.Parallel()
	c, d, issuer := start(t, h.Options{}), h.NewDice(22, 3), h.NewKey(t, nil, "issuer")
	provider := issuer.Provider()
	seen := map[string]int{}
	for round := range 60 {
		config := issuer.JWTConfig("team", "env")
		config["list_claim_mappings"], config["bound_audiences"] = map[string]string{"groups": "groups"}, []string{"consul"}
		if round%2 == 1 {
			delete(config, "jwt_validation_pub_keys")
			config["oidc_discovery_url"], config["jwt_supported_algs"] = provider, []string{"ES256"}
		}
		if d.IntN(4) == 0 {
			config["bound_issuer"] = h.Pick(d, provider, "another")
		}
		if d.IntN(4) == 0 {
			delete(config, "bound_audiences")
		}
		var bindings []map[string]string
		for i := range 1 + d.IntN(4) {
			bindings = append(bindings, map[string]string{
				"name": fmt.Sprint("b", i), "auth_method": "sso", "bind_type": h.Pick(d, "role", "role", "service", "node"),
				"bind_name": h.Pick(d, "a", "${value.team}", "${value.team}-${value.env}"),
				"selector": h.Pick(d, "", "value.team == a", "value.env != prod", "ops in list.groups", `value.team matches "^a" and list.groups is not empty`,
					"value.team == b or value.env == dev"),
			})
		}
		c.Task("consul_acl_sync", `{owner: o, prune: true, authoritative: true, max_deletes: 99, roles: [{name: a}, {name: b-dev}],
			auth_methods: [{name: sso, type: jwt, config: %s}], binding_rules: %s}`, h.JSON(config), h.JSON(bindings)).Run().OK()
		for range 6 {
			claims := map[string]any{"aud": h.Pick(d, "consul", "consul", "consul", "consul", "other"), "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(),
				"team": h.Pick[any](d, "a", "a", "b", "B", "a b", 7, nil), "env": h.Pick[any](d, "dev", "prod", nil), "groups": h.Pick[any](d, []string{"ops"}, "ops", []string{}, nil)}
			if d.IntN(10) == 0 {
				claims[h.Pick(d, "sub", "aud")] = 5
			}
			claims["iss"] = h.Pick(d, provider, provider, provider, provider, provider, "another")
			if later := time.Now().Add(time.Hour / 2).Unix(); d.IntN(3) == 0 {
				claims[h.Pick(d, "nbf", "iat", "exp", "exp")] = h.Pick[any](d, nil, time.Now().Add(-time.Hour).Unix(), time.Now().Unix()-5, later, fmt.Sprint(later), "Inf")
			}
			maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
			jwt := issuer.Sign(claims)
			printed := c.KeywardWithInput(h.Pick(d, jwt+"\r\n", h.JSON(claims)), "why", "--format", "json", "--login", "sso", "--claims", "-").Exits(0)
			h.Lacks(t, printed.Stdout+printed.Stderr, jwt)
			predicted := gjson.Parse(printed.Stdout)
			_, got := c.Try("", "POST", "/v1/acl/login", map[string]string{"AuthMethod": "sso", "BearerToken": jwt})
			about := fmt.Sprint(" for ", claims, bindings, got, predicted)
			h.Equal(t, "the login works"+about, got.Get("SecretID").Exists(), predicted.Get("outcome").Str == "allowed")
			for ours, theirs := range map[string]string{"roles": "Roles.#.Name", "service_identities": "ServiceIdentities.#.ServiceName", "node_identities": "NodeIdentities.#.NodeName"} {
				h.Equal(t, ours+about, namesIn(predicted.Get("token."+ours)), namesIn(got.Get(theirs)))
			}
			seen[predicted.Get("outcome").Str]++
		}
	}
	h.Equal(t, fmt.Sprint("enough of each outcome among ", seen), min(seen["allowed"], seen["denied"]) > 30, true)
}

func namesIn(list gjson.Result) string {
	var names []string
	for _, element := range list.Array() {
		names = append(names, cmp.Or(element.Get("service_name").Str, element.Get("node_name").Str, element.Str))
	}
	return fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(names))))
}

package modules_test

import (
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func policyWith(c *h.Consul, rules string, further ...string) h.Task {
	return c.Task("consul_policy", "{name: p, rules: %s, %s}", h.JSON(rules), strings.Join(further, ", "))
}

func TestRuleTextRefusals(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for text, words := range map[string][]string{
			"\n  key_prefx \"secret/\" { policy = \"deny\" }":    {"line 2, column 3", `did you mean "key_prefix"`},
			`kv_prefix "a" { policy = "deny" }`:                  {"line 1, column 1", `did you mean "key_prefix"`},
			`acl_prefix "" { policy = "deny" }`:                  {"line 1, column 1", `did you mean "acl"`},
			`path "secret/*" { capabilities = ["read"] }`:        {"line 1, column 1", "Vault", "key_prefix"},
			`service "a" { policy = "read" intention = "read" }`: {"line 1, column 31", `did you mean "intentions"`},
			"acl = \"deny\"\n\nacl = \"write\"":                  {"line 1", "line 3"},
			"web.hcl":                                            {"not a file's name"},
			"- key: a\n  policy: read":                           {"from_yaml"},
			`key { policy = "write" }`:                           {"the label is missing"},
			`{"Name": "p", "Rules": "acl = \"read\""}`:           {"whole API body"},
			`key "\777" { policy = "read" }`:                     {"escape"},
			`{"key": {"\ud83d\ude00": {"policy": "read"}}}`:      {"surrogate pair"},
			"a = " + strings.Repeat("[", 100_000):                {"limit of 64"},
			strings.Repeat("[", 100_000):                         {"limit of 64"},
			strings.Repeat(`{"a":`, 100_000):                     {"limit of 64"},
			`namespace "default" { acl = "deny" }`:               {"Enterprise", "Community Edition"},
		} {
			policyWith(c, text).Refuses(words...)
		}
		c.Task("consul_acl", `{name: a, rules: 'key_prefx "a" { policy = "deny" }'}`).Refuses("line 1, column 1", "key_prefix")
	})
}

func TestUnknownRulesWarnStoresThemUntouched(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for text, word := range map[string]string{
			`service "a" { policy = "read" intention = "read" }`:  "intentions",
			`service "a" { policy = "read" intention = "write" }`: "intentions",
			`namespace "default" { acl = "deny" }`:                "no effect",
		} {
			policyWith(c, text, "unknown_rules: warn").Converges().Warns(word).Has("policy.Rules", text)
		}
	})
}

func TestRuleTextWarnings(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for text, words := range map[string][]string{
			`service "web*" { policy = "read" }`:        {"literal", `service_prefix "web"`},
			`node "a or b" { policy = "read" }`:         {"literal", "two rules"},
			`key_prefix "/secret/" { policy = "deny" }`: {"leave the slash out"},
			`service "{{ name }}" { policy = "read" }`:  {"never rendered"},
			`key "" { policy = "read" }`:                {"a prefix was probably meant"},
			`key "app/" { policy = "read" }`:            {"a prefix was probably meant"},
			`service "a-" { policy = "read" }`:          {"a prefix was probably meant"},
		} {
			policyWith(c, text).Converges().Warns(words...)
		}
		policyWith(c, "").Refuses("would lose all its rules")
		c.Task("consul_policy", "{name: new, rules: ''}").Check().Changed().Warns("is empty text")
		c.Task("consul_policy", "{name: p, rules: [{key: other/, match: exact, policy: read}]}").Converges().Has("warnings", "")

		policyWith(c, "key \"a\" { policy = \"deny\" }\nkey \"a\" { policy = \"write\" }").Converges().Warns("line 2", "line 1", `"deny" wins`)
		c.Verdicts(c.Put("token", "{Policies: [{Name: p}]}").Get("SecretID").Str, "cannot read key a")
		policyWith(c, `key "a" { policy = "deny" }`).Holds()
	})
}

func TestRulesAreComparedByMeaning(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		const messy = "# one\r\n// two\r\n/* three */\r\noperator\t=\t\"READ\"\r\nkey_prefix \"a\" { policy = \"write\" }"
		policyWith(c, "\ufeff"+messy).Converges().Has("policy.Rules", strings.Replace(messy, "READ", "read", 1))
		c.Verdicts(c.Put("token", "{Policies: [{Name: p}]}").Get("SecretID").Str, "can read operator", "can write key ab")

		policyWith(c, "key_prefix \"a\" {\n  policy = \"write\"\n}\noperator = \"read\"\n").Holds()
		policyWith(c, `{"key_prefix": {"a": {"policy": "write"}}, "operator": "read"}`).Holds()
		c.Task("consul_policy", "{name: p, rules: {key_prefix: {a: {policy: write}}, operator: read}}").Holds()
		c.Task("consul_policy", "{name: p, rules: [{operator: read}, {key: a, match: prefix, policy: write}]}").Holds()
		c.Task("consul_policy", "{name: p, rules: [{operator: read}, {key: a, policy: write}]}").Converges()
	})
}

func TestStoredUpperCaseLevelIsAChange(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		c.TokenWith("p", `key "a" { policy = "DENY" }`)
		policyWith(c, `key "a" { policy = "deny" }`).Converges().Has("operation", "update")
	})
}

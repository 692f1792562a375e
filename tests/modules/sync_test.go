package modules_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

func syncOf(c *h.Consul, terms string, services ...string) h.Task {
	return c.Task("consul_acl_sync", "{owner: platform, prune: true, return_secrets: true, %s, %s}", h.Services(services...), terms)
}

func TestSyncRemovesDrift(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		secret := syncOf(c, "", "web").Converges().Has("summary", `{"create":3,"remove":0,"update":0}`).Text("secrets.web")
		c.Task("consul_token", "{name: web, policies: [global-management]}").Converges().Warns(`owner "platform"`)
		fixed := syncOf(c, "", "web").Converges().Has("changes", `[{"kind":"token","name":"web","operation":"update"}]`).Has("secrets.web", secret)
		h.Contains(t, fixed.Text("diff.1.before"), "global-management")
		h.Contains(t, fixed.Text("diff.2.prepared"), "token web LOSES write on acl")
		c.Verdicts(secret, "cannot write acl", "can write service web")
	})
}

func TestSyncLeavesWhatIsNotItsOwn(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		admin := c.Put("token", "{Description: admin, Policies: [{Name: global-management}]}").Get("SecretID").Str
		syncOf(c, "unmanaged: fail", "web").Refuses(`no owner has token "admin"`)
		syncOf(c, "unmanaged: warn", "web").Converges().Has("unmanaged.#.[kind,name]", `[["token","admin"]]`).Warns(`token "admin"`)
		syncOf(c, "max_deletes: 3").Converges()
		c.Verdicts(admin, "can write acl")

		c.Put("policy", "{Name: hand}")
		syncOf(c, "", "hand").Refuses(`policy "hand" exists and has no owner`, "adopt: true")
		syncOf(c, "adopt: true", "hand", "admin").Converges().Has("secrets.admin", admin).Has("unmanaged", "[]")
		c.Task("consul_acl_sync", "{owner: other, adopt: true, policies: [{name: hand}]}").Refuses(`belongs to the owner "platform"`)
		c.Task("consul_acl_sync", "{policies: [{name: hand}]}").Refuses(`belongs to the owner "platform"`)
		c.Task("consul_acl_sync", "{prune: true}").Refuses("prune: needs owner")
	})
}

func TestSyncPrunesInOrder(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		syncOf(c, "", "web", "old").Converges()
		c.Requests()
		syncOf(c, "", "web").Run().Has("changes.#.[operation,kind,name]", `[["remove","token","old"],["remove","role","old"],["remove","policy","old"]]`)
		var deleted []string
		for _, write := range c.Writes() {
			if write.Method == http.MethodDelete {
				deleted = append(deleted, strings.Split(write.URL.Path, "/")[3])
			}
		}
		h.Equal(t, "deletes, the claim last", fmt.Sprint(deleted), "[token role policy policy]")
	})
}

func TestSyncStopsMassDeletes(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		syncOf(c, "", "a").Converges()
		syncOf(c, "").Refuses("prunes all tokens", "set max_deletes: 3")
		syncOf(c, "", "a", "b", "c", "d", "e").Converges()
		c.Task("consul_acl_sync", "{owner: platform, prune: true, %s, state: absent}]}",
			strings.Split(h.Services("a", "b", "c", "d", "e"), "tokens:")[0]+"tokens: [{name: a").Refuses("prunes all tokens")
		syncOf(c, "", "a").Refuses("removes 12 objects", "the limit is 10")
		syncOf(c, "max_deletes: 0", "a", "b", "c", "d").Refuses("the limit is 0")
		syncOf(c, "max_deletes: 12", "a").Converges()
	})
}

func TestSyncKeepsWhatOthersLink(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		syncOf(c, "", "web", "old").Converges()
		theirs := c.Put("token", "{Description: theirs, Policies: [{Name: old}]}").Get("SecretID").Str
		syncOf(c, "", "web").Converges().Has("summary.remove", "2").Warns(`policy "old" is no longer listed, but is kept because token "theirs"`)
		c.Verdicts(theirs, "can write service old")
	})
}

func TestSyncAnonymous(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		const estate = `{owner: o, prune: true, policies: [{name: dns, rules: [{node_prefix: "", policy: read}]}], tokens: [%s]}`
		c.Task("consul_acl_sync", estate, "{name: anonymous, policies: [dns]}").Converges()
		c.Verdicts("", "can read node a")
		c.Task("consul_acl_sync", estate, "").Holds().Warns("never pruned")
		c.Task("consul_acl_sync", estate, "{name: anonymous}").Converges()
		c.Verdicts("", "cannot read node a")
	})
}

func TestRotationNeverRefusesAClient(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		path := filepath.Join(t.TempDir(), "secret")
		rotate := func(terms string) h.Task {
			return c.Task("consul_acl_sync", `{owner: o, prune: true, tokens: [{name: web, secret_file: %s, %s}], policies: [
				{name: a, rules: [{key: a, policy: read}]}, {name: b, rules: [{key: b, policy: read}]}]}`, path, terms)
		}
		rotate("policies: [a]").Converges()
		old := h.ReadFile(t, path)

		// The client holds on to its secret, and is judged after every single write.
		var inUse atomic.Value
		var probes atomic.Int32
		inUse.Store(old)
		c.Meddle(h.AfterEachWrite(func() { probes.Add(1); c.Verdicts(fmt.Sprint(inUse.Load()), "can read key a") }))
		rotate("policies: [a], generation: 2").Converges().Has("changes", `[{"generation":2,"kind":"token","name":"web","operation":"create"}]`)
		current := h.ReadFile(t, path)
		rotate("policies: [a, b], generation: 2").Converges().Has("summary.update", "2")
		c.Verdicts(old, "can read key b")

		inUse.Store(current)
		rotate("policies: [a, b], generation: 2, retire_before: 2").Converges().Has("changes.#.operation", `["remove"]`)
		h.Equal(t, "probes were made", probes.Load() > 6, true)
		h.Equal(t, "the old secret works", c.Knows(old), false)
		h.Equal(t, "tokens", c.Count("tokens"), 1)

		rotate("policies: [a, b], generation: 2").Holds()
		rotate("policies: [a, b]").Holds()
		rotate("policies: [a, b], generation: 1").Holds().Warns("never goes back")
		rotate("policies: [a, b], generation: 1, secret_id: " + old).Refuses("does not come back")
		rotate("policies: [a, b], generation: 2, retire_before: 3").Refuses("would retire the current token")
	})
}

func TestRotationCornerCases(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		token := func(fields string, values ...any) h.Task {
			return c.Task("consul_acl_sync", "{owner: o, adopt: true, tokens: [{name: web, "+fields+"}]}", values...)
		}
		c.Put("token", "{Description: web, ExpirationTTL: 1h, ServiceIdentities: [{ServiceName: a}, {ServiceName: b}]}")
		token("generation: 2, retire_before: 2").Refuses("keep its secret")
		token("links: add").Converges()

		path := filepath.Join(t.TempDir(), "secret")
		token("links: remove, service_identities: [a], generation: 2, retire_before: 2, expiration_ttl: 0s, secret_file: %s", path).Converges()
		c.Verdicts(h.ReadFile(t, path), "can write service b", "cannot write service a")
		c.Task("consul_token", "{name: web}").Holds().Has("token.ExpirationTime", "")

		token("generation: 3").Converges()
		token("generation: 2, state: absent").Refuses("removes every generation", "retire_before")
		h.Contains(t, token("state: absent, secret_file: %s", path).Converges().Has("summary.remove", "2").Raw, "secret file "+path+" is removed")
	})
}

func TestRemovingAnAuthMethodCountsItsRules(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		withMethod(t, c)
		c.Task("consul_acl_sync", "{owner: them, binding_rules: [{name: b, auth_method: m, bind_type: role, bind_name: r}]}").Converges()
		c.Task("consul_acl_sync", "{owner: us, adopt: true, auth_methods: [{name: m, state: absent}]}").Refuses(`binding rule "b" belongs to the owner "them"`)
		h.Contains(t, c.Task("consul_auth_method", "{name: m, state: absent}").Converges().Text("diff.before"), `binding rule "b"`)
	})
}

func TestPlanChecksum(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		syncOf(c, "", "a").Converges()
		reviewed := "plan_checksum: '" + syncOf(c, "", "a", "b").Check().Text("checksum") + "'"
		syncOf(c, reviewed, "a", "c").Refuses("plan_checksum: is stale")

		c.Task("consul_policy", "{name: a, rules: [{acl: write}]}").Converges()
		syncOf(c, reviewed, "a", "b").Refuses("plan_checksum: is stale")
		syncOf(c, "", "a").Converges()
		syncOf(c, reviewed, "a", "b").Converges()

		const token = "{plan_checksum: '%s', tokens: [{name: t, %s}]}"
		checksum := c.Task("consul_acl_sync", "{tokens: [{name: t}]}").Check().Text("checksum")
		c.Task("consul_acl_sync", token, checksum, "secret_id: "+uuid.NewString()).Refuses("is stale")
		c.Task("consul_acl_sync", token, checksum, "").Converges()
		c.Task("consul_acl_sync", token, checksum, "secret_file: "+filepath.Join(t.TempDir(), "secret")).Refuses("is stale")
	})
}

func TestUnchangedSyncCostsTheSameAtAnySize(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		var counts []int
		for _, size := range []int{3, 60} {
			task := c.Task("consul_acl_sync", "{owner: o, prune: true, %s}", h.Services(h.Names(size)...))
			tokens, _ := task.Args["tokens"].([]any)
			for i := range size { // a given secret has to be checked too
				secret := uuid.NewSHA1(uuid.Nil, []byte{byte(i)})
				secret[6] = 0x40
				tokens = append(tokens, map[string]string{"name": fmt.Sprint("given", i), "secret_id": secret.String()})
			}
			task.Args["tokens"] = tokens
			task.Run().Changed()
			c.Requests()
			task.Run().Unchanged()
			counts = append(counts, len(c.Requests()))
		}
		h.Equal(t, "requests for the large estate, against the small", counts[1], counts[0])
	})
}

func TestSimultaneousSyncs(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		for _, names := range [][]string{h.Names(30), h.Names(40)[20:]} {
			task := syncOf(c, "max_deletes: 60", names...)
			race(t, task, "secrets")
			task.Holds()
			h.Equal(t, "objects", c.Count("policies")+c.Count("roles")+c.Count("tokens"), 3*len(names))
		}
	})
}

func TestSyncSource(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	file := func(text string) string { return h.WriteFile(t, filepath.Join(t.TempDir(), "estate.yml"), text) }
	c.Task("consul_acl_sync", "{src: %s, tokens: [{name: extra, roles: [web]}]}", file("\ufeff{"+h.Services("web")+"}\r\n")).Converges().Has("summary.create", "4")
	for text, words := range map[string][]string{
		"policies:\n  - name: a\n    rules: |\n      acl = \"read\"\n      kee \"a\" {}\n": {"src.policies[0].rules: line 5, column 7", `"key"`},
		"tokens:\n  - {name: '{{ item }}'}":                                                {"src.tokens[0].name: line 2", "not templated"},
		"tokens:\n  - {name: a, roles: [b]}":                                               {"src.tokens[0].roles[0]: line 2, column 23", "does not exist"},
		"tokens: []\ntokens: []":                                                           {"line 2", "appears twice"},
		"owner: me":                                                                        {"src.owner", "unknown option"},
		"":                                                                                 {"must hold a mapping"},
	} {
		c.Task("consul_acl_sync", "{src: %s}", file(text)).Refuses(words...)
	}
}

func TestSyncReportsEveryProblemAtOnce(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	message := c.Task("consul_acl_sync", `{policies: [{name: a, rules: [{service: web, policy: list}]}, {}], tokens: [{description: x}], rolls: [], port: x}`).Run().
		Fails("policies[0].rules[0].policy", "policies[1].name: is required", "tokens[0]: nothing identifies", `rolls: unknown option; did you mean "roles"`, "port").Text("msg")
	h.Equal(t, "lines", len(slices.Collect(strings.Lines(message))), 6)
}

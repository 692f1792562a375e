// Package estates tests estates as teams keep them: over a history of versions, under limits, and from hand to hand.
package estates

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"

	gocmp "github.com/google/go-cmp/cmp"

	"cmp"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"
)

type object = map[string]any

func subset(d h.Dice, from ...string) []string {
	return slices.DeleteFunc(append([]string{}, from...), func(string) bool { return d.IntN(3) == 0 })
}

// version is one state of an estate's files.
type version map[string][]object

// add leaves out each of the optional fields half of the time.
func (v version) add(d h.Dice, list string, required, optional object) {
	for _, name := range slices.Sorted(maps.Keys(optional)) {
		if d.IntN(2) == 0 {
			required[name] = optional[name]
		}
	}
	v[list] = append(v[list], required)
}

func (v version) authoritative() string { return `{"authoritative": true, ` + h.JSON(v)[1:] }

func randomLinks(d h.Dice, policies []string) object {
	return object{
		"description":        h.Pick(d, "one", "two"),
		"policies":           subset(d, policies...),
		"service_identities": subset(d, "a", "ab"),
		"node_identities":    []object{{"node_name": h.Pick(d, "a", "b"), "datacenter": "dc1"}},
	}
}

func randomVersion(d h.Dice, issuer *h.Key) version {
	v := version{"policies": {}}
	policies, roles := subset(d, "p1", "p2", "p3"), subset(d, "r1", "r2")
	for _, name := range policies {
		rules := slices.DeleteFunc(d.Rules(4, true), func(rule map[string]string) bool { return rule["acl"] != "" })
		v.add(d, "policies", object{"name": name, "rules": rules}, object{"description": "text", "valid_datacenters": subset(d, "dc1", "dc2")})
	}
	for _, name := range roles {
		v.add(d, "roles", object{"name": name}, randomLinks(d, policies))
	}
	for _, name := range subset(d, "t1", "t2", "anonymous") {
		links := randomLinks(d, policies)
		links["roles"] = subset(d, roles...)
		v.add(d, "tokens", object{"name": name}, links)
	}
	for _, method := range subset(d, "m1", "m2") {
		config := issuer.JWTConfig("team")
		if d.IntN(2) == 0 {
			config["bound_issuer"] = "ours"
		}
		v.add(d, "auth_methods", object{"name": method, "type": "jwt", "config": config},
			object{"description": "text", "display_name": "shown", "max_token_ttl": h.Pick(d, "1h", "2h"), "token_locality": h.Pick(d, "local", "global")})
		for _, name := range subset(d, "b1", "b2") {
			rule := object{"name": name, "auth_method": method, "bind_type": "service", "bind_name": h.Pick(d, "a", "${value.team}")}
			if len(roles) > 0 && d.IntN(2) == 0 {
				rule["bind_type"], rule["bind_name"] = "role", h.Pick(d, roles[0], "${value.team}")
			}
			v.add(d, "binding_rules", rule, object{"description": "text", "selector": h.Pick(d, `value.team == "r1"`, `value.team != "r2"`)})
		}
	}
	return v
}

var checkOfSecret = regexp.MustCompile(` check=\w+`)

// stored reads a server without the product's help. It leaves out IDs, secrets, times, and the tokens of logins.
func stored(c *h.Consul) map[string]string {
	objects := map[string]string{}
	for kind, list := range map[string]string{"policy": "policies", "role": "roles", "token": "tokens", "auth_method": "auth-methods", "binding_rule": "binding-rules"} {
		for _, entry := range c.Get(list).Array() {
			id := cmp.Or(entry.Get("ID").Str, entry.Get("AccessorID").Str, entry.Get("Name").Str)
			whole := c.Get(strings.ReplaceAll(kind, "_", "-") + "/" + id)
			if kind == "token" && whole.Get("AuthMethod").Str != "" {
				continue
			}
			fields := whole.Value().(object)
			for _, name := range []string{"ID", "AccessorID", "SecretID", "Hash", "CreateIndex", "ModifyIndex", "CreateTime"} {
				delete(fields, name)
			}
			for _, name := range []string{"Policies", "Roles", "ServiceIdentities", "Datacenters"} {
				var elements []string
				for _, element := range whole.Get(name).Array() {
					elements = append(elements, cmp.Or(element.Get("Name").Str, element.Raw))
				}
				fields[name] = slices.Sorted(slices.Values(elements))
			}
			description := checkOfSecret.ReplaceAllString(whole.Get("Description").Str, "")
			fields["Description"] = description
			fields["TokenLocality"] = cmp.Or(whole.Get("TokenLocality").Str, "local")
			objects[kind+" "+cmp.Or(whole.Get("Name").Str, whole.Get("AuthMethod").Str+description)] = h.JSON(fields)
		}
	}
	if c.HasMesh {
		for name, source := range c.Intentions() {
			objects["intention "+name] = h.JSON(source.Value())
		}
	}
	return objects
}

var (
	syncFlags = []string{"--owner", "us", "--prune", "--max-deletes", "99"}
	teams     = []string{"r1", "r2", "a"}
)

const syncOptions = "{src: %s, owner: us, prune: true, max_deletes: 99}"

func plan(c *h.Consul, args ...string) h.Printed {
	return c.Keyward(slices.Concat([]string{"plan"}, syncFlags, args)...)
}

func logInSome(d h.Dice, c *h.Consul, issuer *h.Key) (secrets []string) {
	for _, method := range []string{"m1", "m2"} {
		if secret := c.LogIn(method, issuer, object{"iss": "ours", "team": h.Pick(d, teams...)}); secret != "" {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

func logOut(c *h.Consul, secrets []string) {
	for _, secret := range secrets {
		c.Try(secret, "POST", "/v1/acl/logout", nil)
	}
}

func TestARevertRestores(t *testing.T) { withAndWithoutMesh(t, revertAtRandom) }

func revertAtRandom(t *testing.T, v variant) {
	c, empty := v.start(t), v.start(t)
	issuer, d := h.NewKey(t, nil, "issuer"), h.NewDice(20, 1)
	var history, logins []string
	keptAny, reverts := 0, 0
	for range 60 {
		if len(history) < 3 || d.IntN(2) == 0 {
			history = append(history, v.withIntentions(randomVersion(d, issuer)).authoritative())
		} else {
			history = append(history, h.Pick(d, history...))
			reverts++
		}
		estate := history[len(history)-1]
		c.Write("acl.json", estate)
		empty.Write("acl.json", estate)
		v.clear(empty)
		empty.Task("consul_acl_sync", syncOptions, "acl.json").Run().OK()
		want := stored(empty)

		differs := !maps.Equal(stored(c), want)
		h.Equal(t, "the status before the sync is 3", plan(c, "--exit-code", "acl.json").Status == 3, differs)
		kept := c.Task("consul_acl_sync", syncOptions, "acl.json").Run().OK().Get("kept").Array()
		got := stored(c)
		h.Equal(t, "the status after the sync is 3", plan(c, "--exit-code", "acl.json").Status == 3, !maps.Equal(got, want))
		for _, o := range kept {
			delete(got, o.Get("kind").Str+" "+o.Get("name").Str)
			keptAny++
		}
		if diff := gocmp.Diff(want, got); diff != "" {
			t.Fatalf("the cluster differs from an empty one with the same estate:\n%s\n%s", diff, estate)
		}

		if d.IntN(3) == 0 {
			logOut(c, logins)
		}
		logins = append(logins, logInSome(d, c, issuer)...)
	}
	t.Logf("%d reverts, %d objects kept", reverts, keptAny)
	h.Equal(t, "some objects were kept", keptAny > 0, true)
}

// changesIn spells a list of changes out as single facts, since it may be grouped in several ways.
func changesIn(result h.Result, field string) (facts []string) {
	for _, change := range result.Get(field).Array() {
		if datacenters := change.Get("datacenters").Raw; datacenters != "" && !strings.Contains(datacenters, `"dc1"`) {
			continue
		}
		who := change.Get("tokens").Array()
		if field == "login_changes" {
			who = []gjson.Result{change.Get("[auth_method,conditions]")}
		}
		for _, one := range who {
			if change.Get("resource").Str == "" {
				facts = append(facts, fmt.Sprint(one, " unknown"))
			}
			for _, q := range h.AllQuestions() {
				isLeftOut := slices.ContainsFunc(change.Get("except").Array(), func(match gjson.Result) bool { return covers(match, q) })
				if change.Get("resource").Str == q.Resource && strings.Contains(change.Get("access").Raw, q.Access) && covers(change, q) && !isLeftOut {
					facts = append(facts, fmt.Sprint(one, " ", change.Get("direction"), " ", q))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(facts)))
}

func covers(match gjson.Result, q h.Question) bool {
	return match.Get("name").Str == q.Segment || match.Get("prefix").Bool() && strings.HasPrefix(q.Segment, match.Get("name").Str)
}

func sortedChanges(result h.Result, further ...string) string {
	changes := append(strings.Fields(result.Lines("changes")), further...)
	slices.Sort(changes)
	return strings.Join(changes, "\n")
}

func TestTheDiffTellsTheTruthAboutTheApply(t *testing.T) {
	withAndWithoutMesh(t, compareDiffsWithApplies)
}

func compareDiffsWithApplies(t *testing.T, v variant) {
	c := v.start(t)
	issuer, d := h.NewKey(t, nil, "issuer"), h.NewDice(20, 2)
	diff := func() h.Result {
		return c.Keyward("diff", "--datacenter", "dc1", "--consul-version", v.release(c), "--format", "json", "old.json", "new.json").Exits(0).JSON()
	}
	newer, unforeseen := `{"authoritative": true}`, 0
	for range 60 {
		c.Write("old.json", newer)
		newer = v.withIntentions(randomVersion(d, issuer)).authoritative()
		c.Write("new.json", newer)
		offline, existing := diff(), plan(c, "--format", "json", "new.json").Exits(0).JSON()
		changes := sortedChanges(offline)
		if strings.Contains(offline.Lines("warnings"), "changes the marker of the anonymous token") {
			changes = sortedChanges(offline, `{"kind":"token","name":"anonymous","operation":"update"}`)
		}
		h.Equal(t, "the changes", changes, sortedChanges(existing))
		h.Equal(t, "the differing gains and losses", gocmp.Diff(changesIn(existing, "access_changes"), changesIn(offline, "access_changes")), "")
		// Without a server, a bind name may spell a role that is in neither estate, which the diff calls unknown.
		ofLogins := slices.DeleteFunc(changesIn(offline, "login_changes"), func(fact string) bool {
			return strings.HasSuffix(fact, " unknown") && !slices.Contains(changesIn(existing, "login_changes"), fact)
		})
		h.Equal(t, "the differing changes for logins", gocmp.Diff(changesIn(existing, "login_changes"), ofLogins, cmpopts.EquateEmpty()), "")

		offline.Has("connection_changes", existing.Text("connection_changes"))
		gated := plan(c, "--gains", "fail", "new.json")
		for _, change := range existing.Get(`connection_changes.#(direction!="loses")#.text`).Array() {
			gated.Exits(1, "--gains: "+change.Str)
		}
		logins := logInSome(d, c, issuer)
		for _, kept := range plan(c, "--format", "json", "new.json").Exits(0).JSON().Get("kept").Array() {
			unforeseen++
			if kind := kept.Get("kind").Str; kind != "policy" { // a policy stays with the role that holds it
				offline.Warns(fmt.Sprintf("a sync keeps %s %q", strings.ReplaceAll(kind, "_", " "), kept.Get("name").Str), "which the diff cannot know")
			}
		}
		logOut(c, logins)
		sync := c.Task("consul_acl_sync", syncOptions, "new.json")
		sync.Args["plan_checksum"] = existing.Text("checksum")
		if v.hasMesh {
			c.Write("further.yml", "intentions: [{source: x, destination: y, action: deny}]")
			plan(c, "--plan-checksum", existing.Text("checksum"), "new.json", "further.yml").Exits(1, "is stale")
		}
		sync.Run().OK().Has("kept", "[]")
		if t.Failed() {
			t.Fatalf("from %s\nto %s", c.Read("old.json"), newer)
		}
	}
	h.Equal(t, "some logins kept an object", unforeseen > 0, true)
}

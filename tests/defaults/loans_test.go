package defaults_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// These tests are about the fault in Consul's cache by which one token's merged service rules reach other tokens.

const sharedRead = `policies: [{name: shared, rules: [{service: db, policy: read}]}]`

func TestALevelThatTheCacheLends(t *testing.T) {
	c := start(t)
	const (
		borrower = "tokens: [{name: app, policies: [shared]}]"
		lender   = "tokens: [{name: db, policies: [shared], service_identities: [db]}]"
		limit    = "limits: [{files: web/, at_most: [{service: db, policy: read}]}]"
		cannot   = "{expect: [{token: app, cannot: write, service: db}]}"
	)
	cause := []string{"unknown", `after a request by token "db"`, "only one rule", "clear the cache"}
	c.Write("acl/org.yml", sharedRead+"\n"+limit)
	c.Write("acl/web/app.yml", borrower)
	sync := c.Task("consul_acl_sync", "{src: acl, owner: us, return_secrets: true}")
	app := sync.Converges().Text("secrets.app")
	c.Task("consul_acl_access", cannot).Holds().Has("warnings", "")

	c.Write("lender.yml", lender)
	c.Task("consul_acl_sync", "{src: [acl, lender.yml], owner: us}").Refuses(append(cause, `token "app" may exceed the limit`)...)
	c.Task("consul_acl_sync", "{src: lender.yml, gains: fail}").Refuses(`token app MAY GAIN OR LOSE write on service "db"`)

	db := c.Task("consul_acl_sync", "{src: lender.yml, return_secrets: true}").Converges().Text("secrets.db")
	c.Verdicts(db, "can write service db")
	c.Verdicts(app, "can write service db")
	c.Task("consul_acl_access", cannot).Refuses(cause...)
	c.Task("consul_acl_access", `{expect: [{token: app, cannot_call: PUT /v1/agent/service/register, data: '{"Name": "db"}'}]}`).Refuses(cause...)
	c.Task("consul_acl_access", "{expect: [{token: app, can: read, service: db}, {token: app, cannot: write, service: web}]}").Holds()
	c.Task("consul_acl_access", "{who_can: {access: write, service: db}}").Holds().Has("unknown.#.name", `["app"]`)
	sync.Holds().Warns(cause...) // this lender is outside the estate
	c.Task("consul_acl_sync", "{tokens: [{name: new}], gains: fail}").Converges()

	// This is the cure that the message gives.
	c.Task("consul_token", "{name: db, policies: []}").Converges()
	c.Task("consul_policy", "{name: shared, description: cleared}").Converges()
	c.Task("consul_acl_access", cannot).Holds()
	c.Verdicts(db, "can write service db")
	c.Verdicts(app, "cannot write service db")
}

func TestALoginThatMeetsTwoRulesLends(t *testing.T) {
	c, issuer := start(t), h.NewKey(t, nil, "issuer")
	sync := func(first, second, expect string) h.Task {
		return c.Task("consul_acl_sync", `{%s, roles: [{name: reader, policies: [shared]}], tokens: [{name: app, policies: [shared]}],
			auth_methods: [{name: sso, type: jwt, config: %s}], return_secrets: true, expect: [%s], binding_rules: [
				{name: a, auth_method: sso, selector: '%s', bind_type: role, bind_name: reader},
				{name: b, auth_method: sso, selector: '%s', bind_type: service, bind_name: '${value.service}'}]}`,
			sharedRead, h.JSON(issuer.JWTConfig("team", "service")), expect, first, second)
	}
	const cannot = "{token: app, cannot: write, service: db}"
	for _, exclusive := range [][2]string{
		{`value.team == "a"`, `value.team == "b"`}, {`"service" not in value`, `"service" in value`},
		{`value.team == "a" or value.team == "c"`, `value.team == "b" and "service" in value`}, {`value.team != "b"`, `value.team == "b"`},
	} {
		sync(exclusive[0], exclusive[1], cannot).Check().Changed()
	}
	sync(`value.team == "a"`, `"service" in value`, cannot).Refuses("unknown", `after a request by logins to "sso"`)
	app := sync(`value.team == "a"`, `"service" in value`, "").Converges().Text("secrets.app")
	c.Verdicts(c.LogIn("sso", issuer, object{"team": "a", "service": "db"}), "can write service db")
	c.Verdicts(app, "can write service db")
	c.Task("consul_acl_access", "{expect: [%s]}", cannot).Refuses("unknown")
}

// A server merges in the order of the IDs, but a client agent starts with the policies that it has cached.
func TestAClientAgentLendsToAnyPolicy(t *testing.T) {
	c := start(t)
	agent := h.Start(t, h.Options{ClientOf: c.Agent, HCL: fmt.Sprintf(`acl { default_policy = "deny", tokens { agent = %q } }`, c.Root)})
	round := 0
	// A client of 1.8.7 lends nothing in its first moments, so each round has policies that its cache does not know.
	h.Eventually(t, "the client lends to the policy with the higher ID", func() bool {
		round++
		first, last := fmt.Sprint("a", round), fmt.Sprint("b", round)
		if c.Put("policy", "{Name: %s}", first).Get("ID").Str > c.Put("policy", "{Name: %s}", last).Get("ID").Str {
			first, last = last, first
		}
		secrets := c.Task("consul_acl_sync", `{return_secrets: true,
			policies: [{name: %s, rules: [{service: db, policy: write}]}, {name: %s, rules: [{service: db, policy: read}]}, {name: other, rules: []}],
			tokens: [{name: early%d, policies: [%[2]s]}, {name: lender%[3]d, policies: [%[1]s, %[2]s]}, {name: app%[3]d, policies: [%[2]s, other]}]}`,
			first, last, round).Run().Changed()
		register := func(token string) int {
			status, _ := agent.Try(secrets.Text(fmt.Sprint("secrets.", token, round)), "PUT", "/v1/agent/service/register", object{"Name": "db"})
			return status
		}
		h.Equal(t, "before the loan", register("early"), http.StatusForbidden)
		h.Equal(t, "the lender", register("lender"), http.StatusOK)
		return register("app") == http.StatusOK
	})
	c.Task("consul_acl_access", "{expect: [{token: app%d, cannot: write, service: db}]}", round).Refuses("unknown", fmt.Sprintf(`token "lender%d"`, round))
}

func TestALoanToLoginsIsAGain(t *testing.T) {
	c := start(t)
	estate := fmt.Sprintf(`%s
roles: [{name: reader, policies: [shared]}]
auth_methods: [{name: sso, type: jwt, config: %s}]
binding_rules: [{name: a, auth_method: sso, bind_type: role, bind_name: reader}]
`, sharedRead, h.JSON(h.NewKey(t, nil, "issuer").JWTConfig()))
	c.Write("old.yml", "%s", estate)
	c.Write("new.yml", "%stokens: [{name: db, policies: [shared], service_identities: [db]}]", estate)
	c.Keyward("diff", "--gains", "fail", "old.yml", "new.yml").Exits(1, `logins to "sso" MAY GAIN OR LOSE write on service "db"`)
	c.Write("old.yml", "%s", c.Read("new.yml"))
	c.Write("new.yml", "%s", strings.Replace(c.Read("old.yml"), "{name: reader,", "{name: reader, description: d,", 1))
	c.Keyward("diff", "--gains", "fail", "old.yml", "new.yml").Exits(0)
}

// sharing is an estate whose tokens share policies with service rules.
type sharing struct {
	rules map[string][]map[string]string
	// links has the policies of each token, and identities its service identities.
	links, identities map[string][]string
	limit             []map[string]string
}

var sharers = []string{"t0", "t1", "t2", "t3", "t4"}

func randomSharing(d h.Dice, round int, levels []string) sharing {
	rule := func() map[string]string {
		rule := maps.Clone(h.Pick(d, map[string]string{"service": "db"}, map[string]string{"service": "db"}, map[string]string{"service_prefix": ""}))
		rule["policy"] = h.Pick(d, levels...)
		if d.IntN(4) == 0 {
			rule["intentions"] = h.Pick(d, levels...)
		}
		return rule
	}
	s := sharing{rules: map[string][]map[string]string{}, links: map[string][]string{}, identities: map[string][]string{}}
	var names []string
	for i := range 4 {
		names = append(names, fmt.Sprintf("p%d-%d", round, i)) // the cache knows no new name
		s.rules[names[i]] = append(h.Some(d, 1, rule), rule())
	}
	for _, token := range sharers {
		for _, i := range d.Perm(len(names))[:h.Pick(d, 1, 1, 2, 2, 3)] {
			s.links[token] = append(s.links[token], names[i])
		}
		s.identities[token] = h.Pick(d, nil, nil, nil, nil, []string{"db"})
	}
	s.limit = []map[string]string{{"service_prefix": "", "policy": "read"}, {"node_prefix": "", "policy": "read"}}
	return s
}

// write gives the first token a file of its own, for a limit to cover.
func (s sharing) write(c *h.Consul) {
	var policies, tokens []object
	for _, name := range slices.Sorted(maps.Keys(s.rules)) {
		policies = append(policies, object{"name": name, "rules": s.rules[name]})
	}
	for _, name := range sharers {
		tokens = append(tokens, object{"name": name, "policies": s.links[name], "service_identities": s.identities[name]})
	}
	c.Write("acl/all.json", h.JSON(object{"policies": policies, "tokens": tokens[1:]}))
	c.Write("acl/web/team.json", h.JSON(object{"tokens": tokens[:1]}))
	c.Write("limit.json", h.JSON(object{"limits": []object{{"files": "web", "at_most": s.limit}}}))
}

// alone makes a token that has the rules of one of the estate's, and shares nothing. That is what the rules say.
func (s sharing) alone(c *h.Consul, token string) (secret string) {
	text := ""
	for _, policy := range s.links[token] {
		text += h.HCL(s.rules[policy])
	}
	if s.identities[token] != nil {
		text += `service "db" { policy = "write" } service_prefix "" { policy = "read" }`
	}
	return c.TokenWith(token+"-alone-"+s.links[token][0], text)
}

// mayBorrow reports whether anybody holds one of a token's policies together with another rule for the same services.
func (s sharing) mayBorrow(token string) bool {
	for _, lender := range sharers {
		for _, shared := range s.links[token] {
			var others []map[string]string
			for _, policy := range s.links[lender] {
				others = append(others, s.rules[policy]...)
			}
			if s.identities[lender] != nil {
				others = append(others, map[string]string{"service": "db", "policy": "write"}, map[string]string{"service_prefix": "", "policy": "read"})
			}
			if slices.Contains(s.links[lender], shared) && disagree(s.rules[shared], others) {
				return true
			}
		}
	}
	return false
}

func disagree(some, others []map[string]string) bool {
	return slices.ContainsFunc(some, func(a map[string]string) bool {
		return slices.ContainsFunc(others, func(b map[string]string) bool { return a["service"] == b["service"] && !maps.Equal(a, b) })
	})
}

var failedAssertion = regexp.MustCompile(`expect\[(\d+)\]`)

func failedIn(result h.Result) map[int]bool {
	failed := map[int]bool{}
	for _, match := range failedAssertion.FindAllStringSubmatch(result.Text("msg"), -1) {
		index, _ := strconv.Atoi(match[1])
		failed[index] = true
	}
	return failed
}

// everAllowed uses the tokens in several random orders, and returns what the server has allowed each at any time.
func everAllowed(c *h.Consul, d h.Dice, secrets h.Result, questions []h.Question) map[string][]bool {
	allowed := map[string][]bool{}
	for _, token := range sharers {
		allowed[token] = make([]bool, len(questions))
	}
	for pass := range len(sharers) {
		for _, i := range d.Perm(len(sharers)) {
			for q, isAllowed := range c.Judge(secrets.Text("secrets."+sharers[i]), questions) {
				allowed[sharers[i]][q] = allowed[sharers[i]][q] || isAllowed
			}
		}
		// Consul keeps what it has merged for a set of policies. One more, which is empty, has it merge them again.
		empty := c.Put("policy", "{Name: empty-%d}", pass).Get("ID").Str
		for _, token := range sharers {
			_, self := c.Try(secrets.Text("secrets."+token), "GET", "/v1/acl/token/self", nil)
			body, _ := self.Value().(object)
			links, _ := body["Policies"].([]any)
			body["Policies"] = append(links, object{"ID": empty})
			c.API("PUT", "token/"+self.Get("AccessorID").Str, body)
		}
	}
	return allowed
}

func TestNoCheckPassesThatTheCacheContradicts(t *testing.T) {
	c, d := start(t), h.NewDice(27, 3)
	var questions []h.Question
	for _, resource := range []string{"service", "intention"} {
		for _, name := range []string{"db", "web"} {
			questions = append(questions, h.Question{Access: "read", Resource: resource, Segment: name}, h.Question{Access: "write", Resource: resource, Segment: name})
		}
	}
	lent, cannotBorrow, withinLimit := 0, 0, 0
	for round := range 60 {
		// A deny that is lent first hides what else could be.
		hasDenies := round%2 == 0
		s := randomSharing(d, round, map[bool][]string{false: {"read", "read", "write"}, true: {"read", "read", "write", "deny"}}[hasDenies])
		c.Clear()
		s.write(c)
		secrets := c.Task("consul_acl_sync", "{src: acl, owner: us, return_secrets: true}").Run().Changed()

		var cannots, onlys []object
		for _, token := range sharers {
			for _, q := range questions {
				cannots = append(cannots, object{"token": token, "cannot": q.Access, q.Resource: q.Segment})
			}
		}
		for _, q := range questions {
			onlys = append(onlys, object{"only": append(sharers[1:], c.Get("token/self").Get("AccessorID").Str), "can": q.Access, q.Resource: q.Segment})
		}
		existing := failedIn(c.Task("consul_acl_access", "{expect: %s}", h.JSON(cannots)).Run())
		offline := failedIn(c.Task("consul_acl_access", "{src: acl, expect: %s}", h.JSON(cannots)).Run())
		only := failedIn(c.Task("consul_acl_access", "{expect: %s}", h.JSON(onlys)).Run())
		keepsLimit := !c.Task("consul_acl_sync", "{src: [acl, limit.json], owner: us}").Check().Get("failed").Bool()

		allowed := everAllowed(c, d, secrets, questions)
		for i, token := range sharers {
			byRules := c.Judge(s.alone(c, token), questions)
			// One server shows only the loans of its own order, so it has the last word only where there can be none.
			isExact := !s.mayBorrow(token)
			if isExact {
				cannotBorrow++
			}
			for j, q := range questions {
				index, isAllowed := i*len(questions)+j, allowed[token][j] || byRules[j]
				passes := !existing[index] || !offline[index] || i == 0 && (!only[j] || keepsLimit && q.Access == "write")
				if isAllowed && passes || isExact && !isAllowed && (existing[index] || offline[index] || i == 0 && only[j]) {
					t.Fatalf("round %d: %s, %v: the server allowed it: %t; cannot failed: %t, offline: %t; only failed: %t; the limit holds: %t\n%+v",
						round, token, q, isAllowed, existing[index], offline[index], only[j], keepsLimit, s)
				}
				if isAllowed && !byRules[j] {
					lent++
				}
			}
		}
		if keepsLimit {
			withinLimit++
		}
	}
	t.Logf("the server lent %d accesses; %d tokens could borrow none, and %d estates kept the limit", lent, cannotBorrow, withinLimit)
	h.Equal(t, "each case is frequent", min(lent, cannotBorrow, withinLimit) >= 5, true)
}

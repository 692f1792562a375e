package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/audit"
	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/engine"
	h "keyward/tests/harness"
)

func auditOf(t *testing.T, c *h.Consul) *audit.Result {
	t.Helper()
	var report diag.Report
	client, err := consul.Dial(consul.Options{Host: "127.0.0.1", Port: c.Port, Token: c.Root, Timeout: time.Minute}, &report.Secrets)
	h.Must(t, err)
	done, err := engine.Engine{Store: client, Report: &report}.Audit(t.Context(), audit.Options{MaxAge: time.Minute})
	h.Must(t, err)
	return done
}

func links(names []string) (list []map[string]string) {
	for _, name := range acl.Sorted(names) {
		list = append(list, map[string]string{"Name": name})
	}
	return list
}

// drawRules prefers few resources and levels, so that many rules are spare.
func drawRules(d h.Dice) string {
	return h.HCL(h.Some(d, 6, func() map[string]string {
		resource := h.Pick(d, "key", "key", "service")
		rule := map[string]string{"policy": h.Pick(d, "read", "read", "write", "write", "deny"), resource + h.Pick(d, "", "_prefix", "_prefix"): h.Pick(d, "", "a", "aa", "ab", "abb")}
		if resource == "key" && d.IntN(8) == 0 {
			rule["policy"] = "list"
		}
		if resource == "service" && d.IntN(4) == 0 {
			rule["intentions"] = h.Pick(d, "read", "write", "deny")
		}
		return rule
	})) + h.HCL(d.Rules(0, true))
}

// verdictsOn makes copies of the policies, because the server's cache lends service levels between tokens that share one.
func verdictsOn(c *h.Consul, prefix string, texts map[string]string, held []string) string {
	var copies []string
	for _, name := range acl.Sorted(held) {
		copies = append(copies, prefix+name)
		c.API("PUT", "policy", map[string]string{"Name": prefix + name, "Rules": texts[name]})
	}
	secret := c.API("PUT", "token", map[string]any{"Policies": links(copies)}).Get("SecretID").Str
	return fmt.Sprint(c.Judge(secret, h.AllQuestions()))
}

func TestRedundantRulesCanBeRemoved(t *testing.T) {
	t.Parallel()
	for _, defaultAllow := range []bool{false, true} {
		c, d := h.Start(t, h.Options{DefaultAllow: defaultAllow}), h.NewDice(13, 1)
		texts := map[string]string{}
		var tokens [][]string
		for estate := range 40 {
			var names []string
			for i := range 3 {
				names = append(names, fmt.Sprint("p", estate, "-", i))
				texts[names[i]] = drawRules(d)
				c.API("PUT", "policy", map[string]string{"Name": names[i], "Rules": texts[names[i]]})
			}
			for range 1 + d.IntN(2) {
				held := append(h.Some(d, 2, func() string { return h.Pick(d, names...) }), h.Pick(d, names...))
				c.API("PUT", "token", map[string]any{"Policies": links(held)})
				tokens = append(tokens, held)
			}
		}

		// One copy loses all the reported rules, and another a random half of them.
		versions := []map[string]string{{}, {}}
		removed := 0
		found := auditOf(t, c).Findings
		for name, text := range texts {
			for version := range versions {
				isRemoved := func(rule rules.Rule) bool {
					isReported := slices.ContainsFunc(found, func(f audit.Finding) bool {
						return f.ID == audit.RedundantRule && f.Subject.Name == name && f.Evidence.Rule == rule.String()
					})
					if isReported && version == 0 {
						removed++
					}
					return isReported && (version == 0 || h.NewDice(uint64(len(text)), uint64(len(rule.String()))).IntN(2) == 0)
				}
				versions[version][name] = rules.NewSet(slices.DeleteFunc(rules.Stored(text).Rules, isRemoved)...).Render()
			}
		}
		if removed < 30 {
			t.Errorf("only %d rules were reported, which proves little", removed)
		}
		for i, held := range tokens {
			before := verdictsOn(c, fmt.Sprint("before", i), texts, held)
			for version, fewer := range versions {
				if verdictsOn(c, fmt.Sprint("after", version, "-", i), fewer, held) != before {
					t.Errorf("the verdicts on a token with %v have changed", held)
				}
			}
		}
	}
}

func TestNoLoginGetsMoreThanIsReported(t *testing.T) {
	t.Parallel()
	s, d := newScene(t, h.Options{}), h.NewDice(13, 2)
	allowed := 0
	for round := range 25 {
		method := s.Put("auth-method", "{Name: sso, Type: jwt, Config: {JWTValidationPubKeys: [%q], ClaimMappings: {team: team, kind: kind}}}", s.issuer.Public)
		prefix := fmt.Sprint("r", round, "-")
		for _, name := range []string{"a", "b", "ab"} {
			// The server's cache would lend service levels from one login to the next; shared-merge reports that.
			list := slices.DeleteFunc(d.Rules(5, true), func(rule map[string]string) bool {
				level := rule["policy"] + rule["intentions"]
				return strings.Contains(fmt.Sprint(rule), "service") && level != "deny" || rule["acl"] == "write" && round%5 > 0
			})
			s.policy(prefix+name, h.HCL(list))
			s.Put("role", "{Name: %s, Policies: [{Name: %[1]s}]}", prefix+name)
		}
		for range 1 + d.IntN(4) {
			rule := map[string]string{
				"AuthMethod": "sso", "BindType": h.Pick(d, "role", "role", "service", "node"),
				"Selector": h.Pick(d, "", "value.team == a", "value.kind != b", "value.team == b or value.kind == a"),
				"BindName": h.Pick(d, "a", "ab", "${value.team}", "a${value.kind}", "${value.team}${value.kind}"),
			}
			if rule["BindType"] == "role" {
				rule["BindName"] = prefix + rule["BindName"]
			}
			s.API("PUT", "binding-rule", rule)
		}

		done := auditOf(t, s.Consul)
		tokenSet := expect.NewTokenSet(done.Estate, done.Cluster)
		isReported := func(q h.Question) bool {
			question := access.Question{Resource: rules.Resource(q.Resource), NameMatch: access.NameMatch{Name: q.Segment}, Level: rules.Level(q.Access)}
			wider := question
			wider.Prefix, wider.Name = access.IsNamed(question.Resource), q.Segment[:min(1, len(q.Segment))]
			isLogin := func(way expect.Indirect) bool { return way.Way == expect.ByLogin }
			return slices.ContainsFunc(tokenSet.IndirectWays(question), isLogin) && (q.Segment == "*" || slices.ContainsFunc(tokenSet.IndirectWays(wider), isLogin))
		}
		granted := map[h.Question]bool{}
		for range 8 {
			secret := s.logIn(map[string]any{"team": h.Pick(d, "a", "b", "ab", "A", "c"), "kind": h.Pick(d, "a", "b", "bb")})
			if secret == "" {
				continue
			}
			for i, verdict := range s.Judge(secret, h.AllQuestions()) {
				if verdict {
					granted[h.AllQuestions()[i]] = true
				}
			}
		}
		for q := range granted {
			allowed++
			if !isReported(q) {
				t.Errorf("round %d: a login has %v, which was not reported; the rules are %s", round, q, s.Get("binding-rules").Raw)
			}
		}
		hasFinding := slices.ContainsFunc(done.Findings, func(f audit.Finding) bool { return f.ID == audit.LoginAdmin })
		if granted[h.Question{Access: "write", Resource: "acl"}] && !hasFinding {
			t.Errorf("round %d: a login is an administrator, and there is no finding", round)
		}
		s.API("DELETE", "auth-method/"+method.Get("Name").Str, nil)
	}
	if allowed < 500 {
		t.Errorf("the logins had only %d accesses, which proves little", allowed)
	}
}

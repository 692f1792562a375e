package modules_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/consul"
	"keyward/internal/plan"
	"keyward/internal/rules"
	h "keyward/tests/harness"
)

// dice draws rules over a small alphabet, so that they overlap.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func some[T any](d dice, most int, draw func() T) []T {
	list := make([]T, d.IntN(most+1))
	for i := range list {
		list[i] = draw()
	}
	return list
}

var namedResources = []string{"agent", "event", "key", "node", "query", "service", "session"}

// rules draws typed rules. Without prefixes, they keep to the old vocabulary.
func (d dice) rules(most int, prefixes bool) (list []map[string]string) {
	globals := []string{"keyring", "operator"}
	if prefixes {
		globals = append(globals, "acl")
	}
	for _, word := range globals {
		if d.IntN(5) == 0 {
			list = append(list, map[string]string{word: pick(d, "read", "write", "deny")})
		}
	}
	return append(list, some(d, most, func() map[string]string {
		resource := pick(d, pick(d, namedResources...), "key", "service")
		rule := map[string]string{"policy": pick(d, "read", "write", "deny")}
		if resource == "key" && d.IntN(4) == 0 {
			rule["policy"] = "list"
		}
		if resource == "service" && d.IntN(2) == 0 {
			rule["intentions"] = pick(d, "read", "write", "deny")
		}
		if prefixes {
			resource += pick(d, "", "_prefix")
		}
		rule[resource] = pick(d, "", "a", "b", "aa", "ab", "a-", "abb")
		return rule
	})...)
}

// hcl writes rules without the product's help.
func hcl(list []map[string]string) string {
	var text strings.Builder
	for _, rule := range list {
		for word, value := range rule {
			switch {
			case word == "policy", word == "intentions":
			case rule["policy"] == "":
				fmt.Fprintf(&text, "%s = %q\n", word, value)
			case rule["intentions"] == "":
				fmt.Fprintf(&text, "%s %q { policy = %q }\n", word, value, rule["policy"])
			default:
				fmt.Fprintf(&text, "%s %q { policy = %q intentions = %q }\n", word, value, rule["policy"], rule["intentions"])
			}
		}
	}
	return text.String()
}

func allQuestions() (questions []h.Question) {
	for _, level := range []string{"read", "write"} {
		for _, resource := range []string{"acl", "keyring", "operator"} {
			questions = append(questions, h.Question{Access: level, Resource: resource})
		}
	}
	for _, name := range []string{"", "a", "b", "c", "aa", "ab", "ba", "a-", "abb", "abba", "a-sidecar-proxy", "*"} {
		questions = append(questions, h.Question{Access: "list", Resource: "key", Segment: name})
		for _, resource := range append([]string{"intention"}, namedResources...) {
			questions = append(questions, h.Question{Access: "read", Resource: resource, Segment: name}, h.Question{Access: "write", Resource: resource, Segment: name})
		}
	}
	return questions
}

func TestACLMatchesTheLegacyAPI(t *testing.T) {
	h.WithLegacyAPI(t, func(t *testing.T, c *h.Consul) {
		d, questions := dice{rand.New(rand.NewPCG(1, uint64(len(t.Name()))))}, allQuestions()
		for i := range 200 {
			list := d.rules(8, false)
			legacy := c.API("PUT", "create", map[string]string{"Rules": hcl(list)}).Get("ID").Str
			want := c.Judge(legacy, questions)
			c.API("PUT", "destroy/"+legacy, nil)
			got := c.Judge(c.Task("consul_acl", "{name: t%d, rules: %s}", i, h.JSON(list)).Run().Changed().Text("token"), questions)
			for j, question := range questions {
				if got[j] != want[j] {
					t.Fatalf("%v: ours is allowed: %t, the legacy token: %t, with:\n%s", question, got[j], want[j], hcl(list))
				}
			}
		}
	})
}

// randomToken has policies and roles of its own, because Consul's merge alters cached policies.
func randomToken(d dice, c *h.Consul, id int) (secret string) {
	serial := 0
	name := func() string { serial++; return fmt.Sprintf("n%d-%d", id, serial) }
	datacenters := func() []string {
		return pick(d, nil, nil, nil, []string{"dc1"}, []string{"dc2"}, []string{"dc2", "dc1"})
	}
	grants := func() map[string]any {
		fields := map[string]any{
			"Policies": some(d, 3, func() any {
				// The comment keeps equal rules apart in that cache.
				policy := map[string]any{"Name": name(), "Rules": "# " + name() + "\n" + hcl(d.rules(6, true)), "Datacenters": datacenters()}
				return map[string]string{"ID": c.API("PUT", "policy", policy).Get("ID").Str}
			}),
			"ServiceIdentities": some(d, d.IntN(3), func() any {
				return map[string]any{"ServiceName": pick(d, "a", "ab", "b"), "Datacenters": datacenters()}
			}),
		}
		if c.Since("1.8.1") {
			fields["NodeIdentities"] = some(d, d.IntN(2), func() any {
				return map[string]any{"NodeName": pick(d, "a", "ab"), "Datacenter": pick(d, "dc1", "dc2")}
			})
		}
		return fields
	}
	token := grants()
	token["Roles"] = some(d, 2, func() any {
		role := grants()
		role["Name"] = name()
		return map[string]string{"ID": c.API("PUT", "role", role).Get("ID").Str}
	})
	return c.API("PUT", "token", token).Get("SecretID").Str
}

func TestEvaluatorAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	for seed, options := range []h.Options{{}, {DefaultAllow: true}, {Old: true}, {Old: true, DefaultAllow: true}} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c, d, questions := h.Start(t, options), dice{rand.New(rand.NewPCG(2, uint64(seed)))}, allQuestions()
			secrets := make([]string, 300)
			for i := range secrets {
				secrets[i] = randomToken(d, c, i)
			}
			estate, setting := load(t.Context(), t, c)
			decisions := 0
			for _, secret := range secrets {
				_, self := c.Try(secret, "GET", "/v1/acl/token/self", nil)
				ours := access.Of(estate, setting, estate.Token(self.Get("AccessorID").Str))
				for i, allowed := range c.Judge(secret, questions) {
					q := questions[i]
					decision := ours.Decide(rules.Resource(q.Resource), q.Segment, rules.Level(q.Access))
					if decisions++; decision.Verdict() != map[bool]access.Verdict{true: access.Allowed, false: access.Denied}[allowed] {
						merged, _ := ours.Rules()
						t.Fatalf("%v: the server allows: %t, we say: %s\n%s\n%s", q, allowed, decision.Reason(), self.Raw, merged.Render())
					}
				}
			}
			h.Equal(t, "half of 100,000 decisions, on each server", decisions >= 50_000, true)
		})
	}
}

func load(ctx context.Context, t *testing.T, c *h.Consul) (*acl.Estate, acl.Setting) {
	t.Helper()
	client, err := consul.Dial(consul.Options{Host: "127.0.0.1", Port: c.HTTPPort, Scheme: "http", Token: c.Root, Timeout: time.Minute, Hide: func(...string) {}})
	h.Must(t, err)
	h.Must(t, client.Open(ctx))
	estate := acl.NewEstate()
	h.Must(t, client.Load(ctx, estate, plan.AccessKinds...))
	setting, err := plan.Survey(ctx, client, nil, plan.View{Estate: estate, Tokens: acl.All[*acl.Token](estate)})
	h.Must(t, err)
	return estate, setting
}

package audit_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	h "keyward/tests/harness"
)

func TestTheFindingsOfTheMesh(t *testing.T) {
	t.Parallel()
	c := h.StartMesh(t, h.Options{DefaultAllow: true})
	subjects := func(id string) string {
		return c.Task("consul_acl_audit", "{}").Holds().Lines(fmt.Sprintf("findings.#(id==%q)#.subject", id))
	}
	intend := func(args string) { c.Task("consul_intention", "{%s}", args).Run().Changed() }
	h.Equal(t, "what is open while the mesh is not in use", subjects("open-mesh"), "")

	c.RegisterProxy("web", "db")
	c.RegisterProxy("db")
	h.Equal(t, "what is open", subjects("open-mesh"), "cluster")
	h.Equal(t, "any service connects", c.Connects("stranger", "db"), true)
	intend("source: '*', destination: '*', action: allow")
	h.Equal(t, "what is open", subjects("open-mesh"), "* => *")
	intend("source: '*', destination: '*', action: deny")
	h.Equal(t, "what is open", subjects("open-mesh"), "")

	h.Equal(t, "what is blocked", subjects("blocked-upstream"), "web => db")
	h.Equal(t, "the upstream connects", c.Connects("web", "db"), false)
	intend("source: web, destination: '*', action: allow")
	h.Equal(t, "what is blocked", subjects("blocked-upstream"), "")
	h.Equal(t, "the upstream connects", c.Connects("web", "db"), true)

	intend("source: wbe, destination: db, action: deny")
	h.Equal(t, "what is unknown", subjects("unknown-service"), "wbe => db")
	h.Equal(t, "the service that was meant connects", c.Connects("web", "db"), true)
	intend("source: wbe, destination: db, state: absent")
	intend("source: web, destination: db, action: deny")
	h.Equal(t, "what is unknown", subjects("unknown-service"), "")
	h.Equal(t, "the service that was meant connects", c.Connects("web", "db"), false)
}

func TestThePageSaysWhoCanConnect(t *testing.T) {
	t.Parallel()
	c, d := h.StartMesh(t, h.Options{}), h.NewDice(30, 7)
	for i := range 12 {
		rule := map[string]string{h.Pick(d, "service", "service", "service_prefix"): h.Pick(d, "a", "b", "c"), "policy": h.Pick(d, "write", "read")}
		if i%3 == 0 {
			rule["intentions"] = "write"
		}
		c.TokenWith(fmt.Sprint("holder-", i, "-"), h.HCL([]map[string]string{rule}))
	}
	c.PutEntry("a", "[{Name: '<b>web</b>', Action: allow}, {Name: c, Action: allow}, {Name: b, Peer: east, Action: allow}]")
	c.PutEntry("b", "[{Name: '*', Action: allow}, {Name: a, Action: deny}, {Name: c, Action: deny}]")
	c.PutEntry("*", "[{Name: b, Action: allow}]")
	p, holder := pageOf(t, c), regexp.MustCompile(`holder-\d+-`)
	holders := func(text string) string {
		return fmt.Sprint(slices.Sorted(slices.Values(holder.FindAllString(text, -1))))
	}
	for destination, services := range map[string]string{"a": "Services: 4.", "b": "Admitted: every service except a, c.", "unnamed": "Admitted: service b."} {
		p.ask("connect", "service", destination)
		h.Contains(t, p.text("#answer-summary"), services)
		answer := c.Keyward("who-can", "--format", "json", "connect", "service", destination).Exits(0).JSON()
		h.Equal(t, "the tokens that get to "+destination, holders(p.text("#answers .allowed .who")), holders(answer.Lines("allowed.#.name")))
	}
	p.ask("connect", "service", "a")
	h.Contains(t, p.text("#answers"), "service <b>web</b>", "service b of peer east", "it can pose as an admitted service", "it can rewrite the intentions")

	c.Env = []string{"CONSUL_HTTP_TOKEN=" + c.TokenWith("auditor", `acl = "read"`)}
	p = pageOf(t, c)
	p.ask("connect", "service", "a")
	h.Contains(t, p.text("#answer-summary"), "That is not known", `service_prefix ""`)
}

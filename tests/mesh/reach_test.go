package mesh_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// posedNames are those whose certificates a token tries to get.
var posedNames = []string{"a", "b", "c", "ab", "bb", "a-sidecar-proxy", "b-sidecar-proxy", "unnamed"}

func randomServiceRules(d h.Dice) []map[string]string {
	return h.Some(d, 3, func() map[string]string {
		rule := map[string]string{"policy": h.Pick(d, "read", "write", "write", "deny")}
		if d.IntN(3) == 0 {
			rule["service_prefix"] = h.Pick(d, "", "a", "b")
		} else {
			rule["service"] = h.Pick(d, "a", "b", "c")
		}
		if d.IntN(2) == 0 {
			rule["intentions"] = h.Pick(d, "write", "write", "deny")
		}
		return rule
	})
}

// rewrites has a token really write an entry, which is then put back.
func rewrites(c *h.Consul, secret, name, destination string) bool {
	stored := c.Entry(destination)
	status, _ := c.TryByHand(secret, "PUT", "config", fmt.Sprintf("{Kind: service-intentions, Name: %s, Sources: [{Name: intruder, Action: allow}]}", name))
	if status != http.StatusOK {
		return false
	}
	if c.ByHand("DELETE", "config/service-intentions/"+name, nil); stored.Exists() {
		c.PutEntry(destination, stored.Get("Sources").Raw)
	}
	return true
}

// writersLast is the order in which tokens ask for a certificate. An agent of 1.16.4 gives one that it has to anybody.
func writersLast(c *h.Consul, secrets map[string]string, service string) (names []string) {
	for name, secret := range secrets {
		if c.Judge(secret, []h.Question{{Access: "write", Resource: "service", Segment: service}})[0] {
			names = append(names, name)
		} else {
			names = slices.Insert(names, 0, name)
		}
	}
	return names
}

func TestWhoCanConnectListsTheTokensThatCanReallyGetThere(t *testing.T) {
	underBothDefaults(t, func(t *testing.T, c *h.Consul, _ string) {
		d, secrets, certificates := h.NewDice(30, 4), map[string]string{}, map[string][]string{}
		secrets["wide"] = c.TokenWith("wide", `service_prefix "" { policy = "read" intentions = "write" } service "a" { policy = "read" }`)
		for i := range 14 {
			name := fmt.Sprint("t", i)
			if secrets[name] = c.TokenWith(name, h.HCL(randomServiceRules(d))); i < 2 {
				secrets[name+"-identity"] = c.Put("token", "{Description: %s-identity, ServiceIdentities: [{ServiceName: %s}]}", name, posedNames[i]).Get("SecretID").Str
			}
		}
		for _, service := range posedNames {
			for _, name := range writersLast(c, secrets, service) {
				if status, leaf := c.Try(secrets[name], "GET", "/v1/agent/connect/ca/leaf/"+service, nil); status != http.StatusForbidden {
					h.Contains(t, leaf.Get("ServiceURI").Str, "/svc/"+service)
					certificates[name] = append(certificates[name], service)
				}
			}
		}
		seen := map[string]int{}
		for range 25 {
			intentions, destination := d.Intentions(6, destinations...), h.Pick(d, "a", "b", "unnamed")
			c.Task("consul_acl_sync", syncOptions, h.JSON(intentions)).Run().OK()
			answer := c.Keyward("who-can", "--format", "json", "connect", "service", destination).Exits(0).JSON()
			for _, source := range posedNames {
				isListed := slices.ContainsFunc(answer.Get("services").Array(), func(admitted gjson.Result) bool {
					return admitted.Get("source").Str == source || admitted.Get("source").Str == "*" && !strings.Contains(admitted.Get("except").Raw, strconv.Quote(source))
				})
				h.Equal(t, "whether the services have "+source, isListed, c.Connects(source, destination))
			}
			for name, secret := range secrets {
				poses := slices.ContainsFunc(certificates[name], func(source string) bool { return c.Connects(source, destination) })
				writes, entry := rewrites(c, secret, destination, destination), answer.Get(fmt.Sprintf("allowed.#(name==%q)", name))
				h.Equal(t, "whether the allowed have "+name, entry.Exists(), poses || writes)
				if entry.Exists() {
					h.Equal(t, "whether "+name+" poses as a service", entry.Get("poses_as").Str != "", poses)
				} else {
					replaces := rewrites(c, secret, strings.ToUpper(destination[:1])+destination[1:], destination)
					h.Equal(t, "whether the unknown have "+name, answer.Get(fmt.Sprintf("unknown.#(name==%q)", name)).Exists(), replaces)
				}
				seen[fmt.Sprint("poses: ", poses, ", writes: ", writes)]++
			}
			if t.Failed() {
				t.Fatalf("for %s in %s:\n%s", destination, h.JSON(intentions), answer.Raw)
			}
		}
		t.Log(seen)
		h.Equal(t, "the cases that are met", len(seen), 4)
	})
}

func TestWhoCanConnectFindsLoginsAndIssuers(t *testing.T) {
	t.Parallel()
	c, issuer := h.StartMesh(t, h.Options{}), h.NewKey(t, nil, "issuer")
	c.Write("acl.yml", `
intentions: [{source: web, destination: db, action: allow}]
auth_methods: [{name: jobs, type: jwt, config: %s}]
binding_rules:
  - {name: any, auth_method: jobs, selector: value.team == "shop", bind_type: service, bind_name: "${value.job}"}
  - {name: own, auth_method: jobs, selector: value.team == "pay", bind_type: service, bind_name: "pay-${value.job}"}
issuers: [{name: nomad, description_prefix: _nomad_si, service_identities: ["*"]}]`, h.JSON(issuer.JWTConfig("team", "job")))
	c.Keyward("apply", "--yes", "acl.yml").Exits(0)

	answer := c.Task("consul_acl_access", "{who_can: {access: connect, service: db}}").Run().OK()
	ways := answer.Lines(`indirect.#(way=="login")#.conditions`)
	h.Contains(t, ways, "shop")
	h.Lacks(t, ways, "pay")
	status, _ := c.Try(c.LogIn("jobs", issuer, object{"team": "shop", "job": "web"}), "GET", "/v1/agent/connect/ca/leaf/web", nil)
	h.Equal(t, "the status of the login's request for the certificate", status, http.StatusOK)
	c.Keyward("who-can", "--estate", "acl.yml", "connect", "service", "db").Exits(0, `tokens of the issuer "nomad"`, "pose as an admitted service")
}

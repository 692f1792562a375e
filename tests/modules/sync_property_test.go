package modules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

type element = map[string]any

func subset(d h.Dice, from []string) []string {
	return slices.DeleteFunc(append([]string{}, from...), func(string) bool { return d.IntN(3) == 0 })
}

// randomEstate also says, in the words of describe, what the server must then hold.
func randomEstate(d h.Dice, config string) (estate element, declared []string) {
	estate = element{}
	add := func(list, name string, e element, facts ...any) {
		elements, _ := estate[list].([]element)
		e["name"], e["description"] = name, h.Pick(d, "", "one", "two")
		estate[list] = append(elements, e)
		declared = append(declared, fmt.Sprint(list, " ", name, " ", e["description"], " ", facts))
	}
	policies, roles := subset(d, []string{"p1", "p2", "p3", "p4"}), subset(d, []string{"r1", "r2", "r3"})
	for _, name := range policies {
		text, datacenters := fmt.Sprintf("key %q { policy = %q }", h.Pick(d, "a", "b"), h.Pick(d, "read", "write", "deny")), subset(d, []string{"dc1", "dc2"})
		add("policies", name, element{"rules": text, "valid_datacenters": datacenters}, text, datacenters)
	}
	for _, name := range roles {
		links, services := subset(d, policies), subset(d, []string{"a", "b"})
		add("roles", name, element{"policies": links, "service_identities": services}, links, services)
	}
	for _, name := range subset(d, []string{"t1", "t2", "t3", "t4"}) {
		links, roleLinks := subset(d, policies), subset(d, roles)
		add("tokens", name, element{"policies": links, "roles": roleLinks}, links, roleLinks)
	}
	for _, method := range subset(d, []string{"m1", "m2"}) {
		add("auth_methods", method, element{"type": "kubernetes", "config": gjson.Parse(config).Value()})
		for _, name := range subset(d, []string{"b1", "b2"}) {
			service := h.Pick(d, "a", "b")
			add("binding_rules", name, element{"auth_method": method, "bind_type": "service", "bind_name": service}, method, service)
		}
	}
	slices.Sort(declared)
	return estate, declared
}

// describe reads the server without the product's help. It gives the objects of the
// owner "us" in words, and all others as they are.
func describe(c *h.Consul) (ours []string, others string) {
	for _, list := range []string{"policies", "roles", "tokens", "auth_methods", "binding_rules"} {
		for _, o := range c.Get(strings.ReplaceAll(list, "_", "-")).Array() {
			description, marker, _ := strings.Cut(o.Get("Description").Str, "[keyward owner=us")
			if marker == "" {
				others += o.Raw
				continue
			}
			texts := func(path string) (list []string) {
				for _, text := range o.Get(path).Array() {
					list = append(list, text.Str)
				}
				return slices.Sorted(slices.Values(list))
			}
			name, facts := o.Get("Name").Str, []any{}
			switch list {
			case "policies":
				facts = []any{c.Get("policy/" + o.Get("ID").Str).Get("Rules").Str, texts("Datacenters")}
			case "roles":
				facts = []any{texts("Policies.#.Name"), texts("ServiceIdentities.#.ServiceName")}
			case "tokens":
				name, facts = strings.TrimPrefix(strings.Fields(marker)[0], "name="), []any{texts("Policies.#.Name"), texts("Roles.#.Name")}
			case "binding_rules":
				name, description, _ = strings.Cut(description, ": ")
				facts = []any{o.Get("AuthMethod").Str, o.Get("BindName").Str}
			}
			ours = append(ours, fmt.Sprint(list, " ", name, " ", strings.TrimSpace(description), " ", facts))
		}
	}
	slices.Sort(ours)
	return ours, others
}

func TestSyncBetweenRandomEstates(t *testing.T) {
	h.EachServer(t, func(t *testing.T, c *h.Consul) {
		config, _ := h.Kubernetes(t)
		c.Task("consul_acl_sync", "{owner: them, %s}", h.Services("theirs")).Converges()
		c.TokenWith("nobodys", `acl = "read"`)
		_, bystanders := describe(c)

		d := h.NewDice(3, uint64(len(t.Name())))
		for range 40 {
			estate, declared := randomEstate(d, config)
			estate["owner"], estate["prune"], estate["max_deletes"] = "us", true, 100
			c.Task("consul_acl_sync", h.JSON(estate)).Converges()
			ours, others := describe(c)
			h.Equal(t, "the server's objects", strings.Join(ours, "\n"), strings.Join(declared, "\n"))
			h.Equal(t, "the bystanders", others, bystanders)
		}
	})
}

package estates

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// This file has the commits of a repository that three teams share. They grant only keys, to which Consul lends nothing.

var repositoryTeams = []string{"a", "b", "c"}

// entry is an element of any of an estate's lists.
type entry struct {
	Name         string              `json:"name"`
	RenamedFrom  string              `json:"renamed_from,omitempty"`
	Rules        []map[string]string `json:"rules,omitempty"`
	Policies     []string            `json:"policies,omitempty"`
	Roles        []string            `json:"roles,omitempty"`
	Generation   int                 `json:"generation,omitempty"`
	RetireBefore int                 `json:"retire_before,omitempty"`
	AuthMethod   string              `json:"auth_method,omitempty"`
	Selector     string              `json:"selector,omitempty"`
	BindType     string              `json:"bind_type,omitempty"`
	BindName     string              `json:"bind_name,omitempty"`
}

// teamFile has a team's lists.
type teamFile map[string][]*entry

type commit struct {
	Teams map[string]teamFile
	// Intentions are by the team, or the platform, whose file has them. It is nil without a mesh.
	Intentions map[string][]h.Intention
	MaxDeletes int
}

func (c commit) clone(t *testing.T) (copied commit) {
	h.Must(t, json.Unmarshal([]byte(h.JSON(c)), &copied))
	return copied
}

// find returns the entry that has a name, or that had it before a rename.
func (c commit) find(list, name string) (found *entry) {
	for _, file := range c.Teams {
		for _, e := range file[list] {
			if e.Name == name || e.RenamedFrom == name && found == nil {
				found = e
			}
		}
	}
	return found
}

// write makes a checkout in a folder.
func (c commit) write(server *h.Consul, folder string, issuer *h.Key) {
	var limits []object
	for _, team := range repositoryTeams {
		limits = append(limits, object{
			"files": team + "/", "names": team + "-", "logins": []object{{"auth_method": "sso", "selector": selectorOf(team)}},
			"at_most": []object{{"key_prefix": team + "/", "policy": "write"}, {"key_prefix": "shared/", "policy": "write"},
				{"service_prefix": team + "-", "policy": "read", "intentions": "write"}},
		})
		server.Write(folder+"/acl/"+team+"/estate.json", h.JSON(c.Teams[team]))
	}
	for _, owner := range append([]string{"platform"}, repositoryTeams...) {
		server.Write(folder+"/acl/"+owner+"/intentions.json", h.JSON(object{"intentions": append([]h.Intention{}, c.Intentions[owner]...)}))
	}
	config := issuer.JWTConfig()
	config["list_claim_mappings"] = object{"groups": "groups"}
	server.Write(folder+"/acl/platform/sso.json", h.JSON(object{"auth_methods": []object{{"name": "sso", "type": "jwt", "config": config}}}))
	server.Write(folder+"/keyward.yml", h.JSON(object{
		"owner": "us", "src": "acl", "unlimited": []string{"platform/"}, "limits": limits, "max_deletes": c.MaxDeletes,
	}))
}

func selectorOf(team string) string { return fmt.Sprintf("%q in list.groups", team) }

func randomKeyRule(d h.Dice, team string) map[string]string {
	return map[string]string{
		"key_prefix": h.Pick(d, team+"/", team+"/", "shared/") + h.Pick(d, "", "x", "y", "y/z"),
		"policy":     h.Pick(d, "read", "write", "write", "deny"),
	}
}

func namesOf(entries []*entry) (names []string) {
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

func firstCommit(d h.Dice) commit {
	c := commit{Teams: map[string]teamFile{}, MaxDeletes: 3}
	for _, team := range repositoryTeams {
		c.Teams[team] = teamFile{}
		for i, list := range []string{"policies", "policies", "policies", "roles", "roles", "tokens", "tokens", "binding_rules", "binding_rules"} {
			c.Teams[team].add(d, team, list, fmt.Sprint(team, "-", i))
		}
	}
	return c
}

func (f teamFile) add(d h.Dice, team, list, name string) {
	e := &entry{Name: name}
	switch {
	case list == "policies":
		e.Rules = append(h.Some(d, 2, func() map[string]string { return randomKeyRule(d, team) }), randomKeyRule(d, team))
	case list == "binding_rules" && len(f["roles"]) == 0:
		return
	case list == "binding_rules":
		e.AuthMethod, e.Selector, e.BindType = "sso", selectorOf(team), "role"
		e.BindName = h.Pick(d, f["roles"]...).Name
	default:
		f.link(d, list, e)
	}
	f[list] = append(f[list], e)
}

func (f teamFile) link(d h.Dice, list string, e *entry) {
	e.Policies = subset(d, namesOf(f["policies"])...)
	if list == "tokens" {
		e.Roles = subset(d, subset(d, namesOf(f["roles"])...)...)
	}
}

// replace gives every link to one name another. Without one, it removes the links, and the rules that bind the name.
func (f teamFile) replace(name, other string) {
	relink := func(links []string) []string {
		if i := slices.Index(links, name); i >= 0 {
			links[i] = other
		}
		return slices.DeleteFunc(links, func(link string) bool { return link == "" })
	}
	for _, list := range slices.Sorted(maps.Keys(f)) {
		f[list] = slices.DeleteFunc(f[list], func(e *entry) bool { return other == "" && (e.Name == name || e.BindName == name) })
		for _, e := range f[list] {
			e.Policies, e.Roles = relink(e.Policies), relink(e.Roles)
			if e.BindName == name {
				e.BindName = other
			}
		}
	}
}

// edit makes one team's pull request, and says what that does. newName has not been used before.
func (c *commit) edit(d h.Dice, newName string) string {
	team := h.Pick(d, "a", "a", "b", "c")
	f, list := c.Teams[team], h.Pick(d, "policies", "policies", "roles", "tokens", "tokens", "binding_rules")
	newName = team + "-" + newName
	if len(f[list]) < 2 || d.IntN(7) == 0 {
		f.add(d, team, list, newName)
		return "add " + newName
	}
	e, isPolicy := h.Pick(d, f[list]...), list == "policies"
	switch action := h.Pick(d, "change", "change", "change", "special", "special", "remove", "rename", "overreach"); {
	case action == "remove", list == "binding_rules":
		f.replace(e.Name, "")
		return "remove " + e.Name
	case action == "rename":
		f.replace(e.Name, newName)
		e.Name, e.RenamedFrom = newName, e.Name
		return "rename " + e.RenamedFrom + " to " + e.Name
	case action == "overreach" && isPolicy:
		e.Rules = append(e.Rules, randomKeyRule(d, h.Pick(d, repositoryTeams...)))
	case action == "overreach":
		for _, name := range namesOf(slices.Concat(f["tokens"], f["roles"])) {
			f.replace(name, "")
		}
		return "clear " + team
	case action == "special" && isPolicy && len(e.Rules) > 1:
		other := h.Pick(d, f[list]...)
		moved := e.Rules[0]
		e.Rules = e.Rules[1:]
		other.Rules = append(other.Rules, moved)
		return "move a rule from " + e.Name + " to " + other.Name
	case action == "special" && list == "tokens":
		e.Generation = max(1, e.Generation) + 1
		e.RetireBefore = e.Generation - d.IntN(2)
		return "rotate " + e.Name
	case isPolicy:
		e.Rules = append(e.Rules[d.IntN(2):], randomKeyRule(d, team))
	default:
		f.link(d, list, e)
	}
	return "change " + e.Name
}

// repair is the platform team's pull request after an apply was refused for what has piled up.
func (c *commit) repair() {
	c.MaxDeletes = 99
	for _, file := range c.Teams {
		for _, e := range slices.Concat(slices.Collect(maps.Values(file))...) {
			e.RenamedFrom = ""
		}
	}
}

func teamOf(name string) string {
	team, _, _ := strings.Cut(name, "-")
	return team
}

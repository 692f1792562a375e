package estates

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// This file has what people do to the cluster of the shared repository, past the files.

var (
	listOfKind   = map[string]string{"policy": "policies", "role": "roles", "token": "tokens", "binding-rule": "binding-rules"}
	nameInMarker = regexp.MustCompile(`\[keyward .*name=([\w-]+)`)
	wholeMarker  = regexp.MustCompile(` ?\[keyward .*`)
)

func idOf(o gjson.Result) string { return cmp.Or(o.Get("ID").Str, o.Get("AccessorID").Str) }

// liveName is empty for a token or a binding rule that has none.
func liveName(o gjson.Result) string {
	description := o.Get("Description").Str
	if match := nameInMarker.FindStringSubmatch(description); match != nil {
		return match[1]
	}
	if name, _, isNamed := strings.Cut(description, ": "); isNamed && o.Get("BindType").Exists() {
		return name
	}
	return o.Get("Name").Str
}

// owned returns the project's objects of a kind, in an order that does not depend on their IDs.
func owned(c *h.Consul, kind string) []gjson.Result {
	objects := slices.DeleteFunc(c.Get(listOfKind[kind]).Array(), func(o gjson.Result) bool {
		return !strings.Contains(o.Get("Description").Str, "owner=us")
	})
	key := func(o gjson.Result) string { return liveName(o) + " " + o.Get("Description").Str }
	slices.SortFunc(objects, func(a, b gjson.Result) int { return strings.Compare(key(a), key(b)) })
	return objects
}

// byHand makes one change, and says which. unique has not been used before.
func byHand(d h.Dice, c *h.Consul, unique string) string {
	kind := h.Pick(d, "policy", "policy", "role", "token", "token", "binding-rule")
	objects, policies := owned(c, kind), owned(c, "policy")
	if len(objects) == 0 || len(policies) == 0 {
		return "nothing"
	}
	picked := h.Pick(d, objects...)
	path, name := kind+"/"+idOf(picked), liveName(picked)
	fields := c.Get(path).Value().(object)
	link := object{"Name": liveName(h.Pick(d, policies...))}
	links, _ := fields["Policies"].([]any)
	slices.SortFunc(links, func(a, b any) int { return strings.Compare(a.(object)["Name"].(string), b.(object)["Name"].(string)) })

	action := h.Pick(d, "narrow", "narrow", "narrow", "widen", "widen", "delete", "unmark", "create")
	switch {
	case action == "delete":
		c.API("DELETE", path, nil)
		return "delete " + name
	case action == "create" && kind == "binding-rule":
		c.Put("binding-rule", "{AuthMethod: sso, BindType: service, BindName: hand, Description: %s}", unique)
		return "create a rule"
	case action == "create":
		c.API("PUT", "token", object{"Description": unique, "Policies": []object{link, {"Name": liveName(h.Pick(d, policies...))}}})
		return "create a token"
	case action == "unmark" && (kind == "token" || d.IntN(2) == 0):
		fields["Description"] = unique
	case action == "unmark":
		fields["Description"] = wholeMarker.ReplaceAllString(fields["Description"].(string), "")
	case kind == "binding-rule":
		fields["Selector"] = fmt.Sprintf("%s %s %s", fields["Selector"], map[string]string{"narrow": "and", "widen": "or"}[action], selectorOf(h.Pick(d, repositoryTeams...)))
	case kind == "policy":
		rule := randomKeyRule(d, teamOf(name))
		rule["policy"] = map[string]string{"narrow": "deny", "widen": "write"}[action]
		if rules := keyRule.FindAllStringSubmatch(fields["Rules"].(string), -1); action == "narrow" {
			rule["key_prefix"] = h.Pick(d, rules...)[1]
		}
		fields["Rules"] = fields["Rules"].(string) + "\n" + h.HCL([]map[string]string{rule})
	case action == "narrow" && len(links) > 0:
		fields["Policies"] = links[1:]
	default:
		fields["Policies"] = append(links, link)
	}
	c.API("PUT", path, fields)
	return action + " " + name
}

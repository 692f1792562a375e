// Package access works out what tokens may do, and why. It is pure: it sees an
// estate and a setting, and answers "unknown" where those do not settle a question.
package access

import (
	"fmt"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/rules"
)

// Access is one token's merged rules in one datacenter.
type Access struct {
	// Token is nil for a token that does not exist, which may do nothing.
	Token        *acl.Token
	defaultAllow bool
	entries      map[target]*entry
	// doubts holds, by resource, why its rules may not be all that counts.
	// Those under "" concern every resource.
	doubts map[rules.Resource][]doubt
	// datacenters are those that the token's sources are limited to.
	datacenters []string
}

type target struct {
	resource rules.Resource
	Region
}

// entry is the merge of all rules for one target.
type entry struct {
	rule rules.Rule
	// from and intentionsFrom are the sources of the levels that won.
	from, intentionsFrom string
	doubt                *doubt
}

// doubt is something that cannot be evaluated. Equal doubts have an equal effect.
type doubt struct{ reason, evidence string }

// Of gathers a token's access. What Unread names must have been read.
func Of(estate *acl.Estate, setting acl.Setting, token *acl.Token) *Access {
	a := &Access{Token: token, defaultAllow: setting.DefaultAllow, entries: map[target]*entry{}}
	if token == nil {
		return a
	}
	g := gatherer{a, estate, setting}
	if token.HasLegacyAccess() {
		g.add("its legacy rules", token.Legacy, nil)
	}
	g.grants("", token.Grants)
	return a
}

type gatherer struct {
	*Access
	estate  *acl.Estate
	setting acl.Setting
}

func (g gatherer) grants(via string, grants acl.Grants) {
	for _, link := range grants.Policies {
		if link.ID == acl.ManagementID {
			g.add(fmt.Sprintf("%spolicy %q", via, link), acl.NewRules("", everything(rules.Write)), nil)
		} else if policy, ok := g.follow(acl.PolicyKind, link).(*acl.Policy); ok {
			g.add(via+acl.Title(policy), policy.Rules, policy.Datacenters)
		}
	}
	for _, link := range grants.Roles {
		if role, ok := g.follow(acl.RoleKind, link).(*acl.Role); ok {
			g.grants(acl.Title(role)+", ", role.Grants)
		}
	}
	for _, s := range grants.Services {
		g.add(fmt.Sprintf("%sservice identity %q", via, s.Name), builtIn("builtin/service", s.Name), s.Datacenters)
	}
	for _, n := range grants.Nodes {
		g.add(fmt.Sprintf("%snode identity %q", via, n.Name), builtIn("builtin/node", n.Name), []string{n.Datacenter})
	}
	for _, t := range grants.Templates {
		text := g.setting.Templates[t.Call()]
		if text == nil {
			text = builtIn(t.Name, t.Variables["name"])
		}
		g.add(via+"templated policy "+t.Call(), text, t.Datacenters)
	}
}

func (g gatherer) follow(kind acl.Kind, link acl.Link) acl.Object {
	found := g.estate.Get(kind, link.ID)
	if found == nil && !g.estate.WasRemoved(kind, link.ID) {
		g.doubt("", fmt.Sprintf("%s %q was not found", kind, link), "")
	}
	return found
}

func (g gatherer) doubt(resource rules.Resource, reason, evidence string) {
	if g.doubts == nil {
		g.doubts = map[rules.Resource][]doubt{}
	}
	g.doubts[resource] = append(g.doubts[resource], doubt{reason, evidence})
}

func (g gatherer) add(source string, text *acl.Rules, datacenters []string) {
	g.datacenters = append(g.datacenters, datacenters...)
	limited, here := len(datacenters) > 0, g.setting.Datacenter
	switch {
	case limited && here != "" && !slices.Contains(datacenters, here):
		return
	case text == nil:
		g.doubt("", "the rules of "+source+" are not known", "")
		return
	case text.Set().Unreadable != "":
		g.doubt("", "the rules of "+source+" cannot be parsed", text.Text)
		return
	}
	for _, rule := range text.Set().Rules {
		switch {
		case rule.Scope != rules.Scope{}:
			g.doubt(rule.Resource, source+" has rules in a namespace or partition block", fmt.Sprint(rule.Scope, rule))
		case limited && here == "":
			g.doubt(rule.Resource, source+" holds only in some datacenters; set datacenter", fmt.Sprint(datacenters, rule))
		default:
			g.merge(source, rule)
		}
	}
}

func (g gatherer) merge(source string, rule rules.Rule) {
	key := target{rule.Resource, Region{rule.Name, rule.Prefix}}
	e := g.entries[key]
	if e == nil {
		e = &entry{rule: rules.Rule{Target: rule.Target}, from: source}
		g.entries[key] = e
	}
	if !rule.Policy.Sound() || !rule.Intentions.Sound() {
		e.doubt = &doubt{fmt.Sprintf("%s in %s has a level in upper case, which Consul merges wrongly", rule, source), rule.String()}
		return
	}
	if rule.Sentinel {
		e.doubt = &doubt{fmt.Sprintf("%s in %s has Sentinel code", rule.Target, source), rule.String()}
	}
	if rules.Stronger(e.rule.Policy, rule.Policy) != e.rule.Policy {
		e.rule.Policy, e.from = rule.Policy, source
	}
	if rules.Stronger(e.rule.Intentions, rule.Intentions) != e.rule.Intentions {
		e.rule.Intentions, e.intentionsFrom = rule.Intentions, source
	}
}

// Rules returns the merged rules, and the reasons why they may not be the whole truth.
func (a *Access) Rules() (merged rules.Set, unknown []string) {
	var list []rules.Rule
	for _, e := range a.entries {
		if e.doubt != nil {
			unknown = append(unknown, e.doubt.reason)
		}
		if e.rule.Policy != "" {
			list = append(list, e.rule)
		}
	}
	for _, doubts := range a.doubts {
		for _, d := range doubts {
			unknown = append(unknown, d.reason)
		}
	}
	return rules.NewSet(list...), acl.Sorted(unknown)
}

// Unread returns what has yet to be fetched before the tokens can be evaluated:
// objects, and the templates whose rules the server knows better than we do.
func Unread(estate *acl.Estate, tokens []*acl.Token) (objects []acl.Object, templates []acl.Template) {
	seen := map[acl.Object]bool{}
	for _, token := range tokens {
		for _, o := range estate.Reach(token) {
			if seen[o] {
				continue
			}
			seen[o] = true
			switch v := o.(type) {
			case *acl.Policy:
				if v.Rules == nil && v.ID != acl.ManagementID {
					objects = append(objects, v)
				}
			case *acl.Role:
				templates = append(templates, v.Templates...)
			case *acl.Token:
				templates = append(templates, v.Templates...)
				if v.Suspect && v.Partial {
					objects = append(objects, v)
				}
			}
		}
	}
	return objects, slices.DeleteFunc(templates, func(t acl.Template) bool { return slices.Contains(settledTemplates, t.Name) })
}

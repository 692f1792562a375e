package report

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
)

// This file has what the HTML page shows of one token's access.

type profile struct {
	// Cells has an element for each resource, such as "write all" or "read some".
	Cells  []string `json:"cells"`
	Routes []int    `json:"routes"`
	// Roles has even those that lead to no rule.
	Roles []string `json:"roles,omitempty"`
	// Groups are lists of rulings. Of two rulings for the same names, the earlier counts.
	Groups     []int  `json:"groups"`
	WhyUnknown string `json:"whyUnknown,omitempty"`
	// Administration says that the token is an administrator, or that it may be one.
	Administration string `json:"administration,omitempty"`
}

// route leads from a token to some sources, directly or through a role.
type route struct {
	Via     string `json:"via,omitempty"`
	Sources []int  `json:"sources"`
}

type source struct {
	Title string `json:"title"`
	Rules []int  `json:"rules"`
	// Void says why none of its rules counts, if so.
	Void string `json:"void,omitempty"`
	// Ignored has the pieces of its text that Consul ignores or misreads, each with what is wrong.
	Ignored [][2]string `json:"ignored,omitempty"`
}

// pageRule has a rule in parts, so that its name can be shown as it is written.
type pageRule struct {
	Resource rules.Resource `json:"about"`
	Level    rules.Level    `json:"level"`
	// Name is nil if Text is the whole rule. Otherwise Word comes before it, and Text after it.
	Word string  `json:"word,omitempty"`
	Name *string `json:"name,omitempty"`
	Text string  `json:"text"`
	// Void says why it does not count, if so.
	Void string `json:"void,omitempty"`
}

func governing() map[rules.Resource][]rules.Resource {
	lists := map[rules.Resource][]rules.Resource{}
	lists[access.Intention] = []rules.Resource{rules.Service}
	for _, resource := range access.Resources {
		if fallback, exists := resource.Fallback(); exists {
			lists[resource] = []rules.Resource{resource, fallback}
		}
	}
	return lists
}

func (m *matrix) addProfile(token *acl.Token) int {
	a := m.evaluator.Of(token)
	p := profile{WhyUnknown: m.mask(a.WhyUnknown()), Groups: m.addRulings(a)}
	p.Routes = m.addRoutes(slices.Concat(a.Sources(), a.SourcesInOtherDatacenters(m.in.Cluster.Datacenter)))
	for _, role := range token.Roles {
		p.Roles = append(p.Roles, m.text(role.String()))
	}
	if d, found := a.MayHave(access.Administration); found {
		p.Administration = "can get any access"
		if d.Verdict() == access.Unknown {
			p.Administration = "may be able to get any access"
		}
	}
	for _, resource := range m.Resources {
		p.Cells = append(p.Cells, cellOf(a, resource))
	}
	m.Profiles = append(m.Profiles, p)
	return len(m.Profiles) - 1
}

// cellOf gives the highest access that a token has on any name, and says whether it has that on all.
func cellOf(a *access.Access, resource rules.Resource) string {
	for _, level := range []rules.Level{rules.Write, rules.Read} {
		q := access.AnyName(resource, level)
		switch d, found := a.MayHave(q); {
		case !found:
		case d.Verdict() == access.Unknown:
			return "unknown"
		case a.HasEverywhere(q):
			return string(level) + " all"
		default:
			return string(level) + " some"
		}
	}
	return ""
}

// routeKey tells routes apart by their role, and by the indexes of their sources.
type routeKey struct {
	access.LinkPath
	sources string
}

func (m *matrix) addRoutes(sources []*access.Source) []int {
	var routes []access.LinkPath
	reached := map[access.LinkPath][]int{}
	for _, s := range sources {
		if reached[s.LinkPath] == nil {
			routes = append(routes, s.LinkPath)
		}
		reached[s.LinkPath] = append(reached[s.LinkPath], m.addSource(s))
	}
	indexes := []int{}
	for _, r := range routes {
		made := func() route { return route{m.text(r.Via()), reached[r]} }
		indexes = append(indexes, m.Routes.index(routeKey{r, fmt.Sprint(reached[r])}, made))
	}
	return indexes
}

// sourceKey tells sources apart. Only legacy rules have no name.
type sourceKey struct {
	kind                     access.SourceKind
	name, rules, datacenters string
}

func (m *matrix) addSource(s *access.Source) int {
	key := sourceKey{kind: s.Kind, name: s.Name, datacenters: strings.Join(s.Datacenters(), ", ")}
	if s.Kind == access.LegacySource {
		key.rules = s.Rules.Text
	}
	return m.Sources.index(key, func() source {
		added := source{Title: m.text(s.Title()), Rules: []int{}}
		if here := m.in.Cluster.Datacenter; here != "" && key.datacenters != "" && !slices.Contains(s.Datacenters(), here) {
			added.Void = m.text("It holds only in " + key.datacenters + ".")
		}
		if s.Rules == nil {
			return added
		}
		for _, rule := range s.Rules.Set().Rules {
			added.Rules = append(added.Rules, m.addRule(rule))
		}
		if s.Policy != nil {
			for _, mistake := range rules.MistakesIn(s.Rules.Text) {
				added.Ignored = append(added.Ignored, [2]string{m.text(mistake.Excerpt), m.text(mistake.What)})
			}
		}
		return added
	})
}

func (m *matrix) addRule(rule rules.Rule) int {
	return m.Rules.index(rule, func() pageRule {
		added := pageRule{Resource: rule.Resource, Level: rule.Policy, Text: m.text(rule.String())}
		if rule.Resource.IsNamed() {
			added.Word, added.Name, added.Text = rule.Word(), new(m.text(rule.Name)), m.text(rule.Body())
		}
		if access.IsIgnored(m.in.Cluster, rule) {
			added.Void = "Consul ignores it here."
		}
		return added
	})
}

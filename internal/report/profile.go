package report

import (
	"fmt"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/rules"
)

// This file has what the HTML page shows of one token's access.

type profile struct {
	// Cells has an element for each resource, such as "write all" or "read some".
	Cells  []string `json:"cells"`
	Routes []int    `json:"routes"`
	// Winners has, by the head of a rule, the level that decides and where it comes from, if the sources disagree.
	Winners         map[string][2]string `json:"winners,omitempty"`
	Doubt           string               `json:"doubt,omitempty"`
	IsAdministrator bool                 `json:"isAdministrator,omitempty"`
}

// route leads from a token to some sources, directly or through a role.
type route struct {
	Via     string `json:"via,omitempty"`
	Sources []int  `json:"sources"`
}

type source struct {
	Title string     `json:"title"`
	Rules []pageRule `json:"rules"`
}

type pageRule struct {
	Resource rules.Resource `json:"about"`
	Level    rules.Level    `json:"level"`
	Head     string         `json:"head"`
	Text     string         `json:"text"`
	// IsVoid is true if the rule does not count here, or if its effect is unknown.
	IsVoid bool `json:"isVoid,omitempty"`
}

func governing() map[rules.Resource][]rules.Resource {
	lists := map[rules.Resource][]rules.Resource{access.Intention: {rules.Service}}
	for _, resource := range access.Resources {
		if fallback, exists := resource.Fallback(); exists {
			lists[resource] = []rules.Resource{resource, fallback}
		}
	}
	return lists
}

func (m *matrix) addProfile(token *acl.Token) int {
	a := m.evaluator.Of(token)
	p := profile{Doubt: m.clean(a.Doubt()), Routes: m.addRoutes(a.Sources()), Winners: map[string][2]string{}}
	p.IsAdministrator = a.Decide(rules.ACL, "", rules.Write).Verdict() == access.Allowed
	for _, resource := range m.Resources {
		p.Cells = append(p.Cells, cellOf(a, resource))
	}
	for _, merged := range a.Contested() {
		if merged.Policy != "" {
			verdict := fmt.Sprintf("It loses to %s in %s.", merged.Rule, merged.From)
			p.Winners[m.text(merged.Target.String())] = [2]string{string(merged.Policy), m.text(verdict)}
		}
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
	access.Route
	sources string
}

func (m *matrix) addRoutes(sources []*access.Source) []int {
	var routes []access.Route
	reached := map[access.Route][]int{}
	for _, s := range sources {
		if reached[s.Route] == nil {
			routes = append(routes, s.Route)
		}
		reached[s.Route] = append(reached[s.Route], m.addSource(s))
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
	kind        access.SourceKind
	name, rules string
	counts      bool
}

func (m *matrix) addSource(s *access.Source) int {
	key := sourceKey{kind: s.Kind, name: s.Name, counts: s.Counts(m.in.Setting, rules.Rule{})}
	if s.Kind == access.LegacySource {
		key.rules = s.Rules.Text
	}
	return m.Sources.index(key, func() source {
		added := source{Title: m.text(s.Title()), Rules: []pageRule{}}
		for _, rule := range s.Rules.Set().Rules {
			head, text := m.text(rule.Target.String()), m.text(rule.String())
			added.Rules = append(added.Rules, pageRule{rule.Resource, rule.Policy, head, text, !s.Counts(m.in.Setting, rule)})
		}
		return added
	})
}

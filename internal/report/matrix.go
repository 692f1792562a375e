package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/rules"
)

// matrix is the access of every token, for the HTML page. Tokens that have the same
// links share a profile, and each source's rules stand once, so it grows no faster than the estate.
type matrix struct {
	Resources     []rules.Resource `json:"resources"`
	DefaultPolicy string           `json:"defaultPolicy"`
	Rows          []row            `json:"rows"`
	Profiles      []profile        `json:"profiles"`
	Sources       []source         `json:"sources"`

	in       audit.Input
	clean    func(diag.Worded) string
	rowOf    map[*acl.Token]int
	sourceOf map[string]int
}

// row is a token, the tokens that like logins have made, or a way in that has no token yet.
type row struct {
	Name    string      `json:"name"`
	Note    string      `json:"note,omitempty"`
	Facts   [][2]string `json:"facts"`
	Profile int         `json:"profile"`
	tokens  []*acl.Token
}

type profile struct {
	// Cells has an element for each resource, such as "write all" or "read some".
	Cells           []string `json:"cells"`
	Paths           []path   `json:"paths"`
	Doubt           string   `json:"doubt,omitempty"`
	IsAdministrator bool     `json:"isAdministrator,omitempty"`
}

// path leads from a token to a source.
type path struct {
	Via    string `json:"via,omitempty"`
	Source int    `json:"source"`
	// Beaten says, by the index of a rule, which other rule for the same name decides instead.
	Beaten map[int]string `json:"beaten,omitempty"`
}

type source struct {
	Title string `json:"title"`
	// Rules has the resource, the level and the text of each.
	Rules [][3]string `json:"rules"`
}

func newMatrix(in audit.Input, clean func(diag.Worded) string) *matrix {
	m := &matrix{
		Resources: access.Resources, DefaultPolicy: DefaultPolicy(in.Setting), Sources: []source{},
		in: in, clean: clean, rowOf: map[*acl.Token]int{}, sourceOf: map[string]int{},
	}
	for _, tokens := range access.Classes(acl.Here[*acl.Token](in.Estate), access.LinksOf) {
		m.addTokens(tokens, m.addProfile(tokens[0]))
	}
	slices.SortStableFunc(m.Rows, func(a, b row) int { return strings.Compare(a.Name, b.Name) })
	m.Rows = append(m.waysIn(), m.Rows...)
	slices.SortStableFunc(m.Rows, func(a, b row) int { return m.rank(a) - m.rank(b) })
	for i, r := range m.Rows {
		for _, token := range r.tokens {
			m.rowOf[token] = i
		}
	}
	return m
}

func (m *matrix) text(text string) string { return m.clean(diag.Plain(text)) }

// rank puts the administrators first.
func (m *matrix) rank(r row) int {
	if m.Profiles[r.Profile].IsAdministrator {
		return 0
	}
	return 1
}

// waysIn returns the rows for requests without a token, and for future logins.
func (m *matrix) waysIn() (rows []row) {
	token, _ := access.TokenlessToken(m.in.Estate, m.in.Setting.Entrances) // if that is unknown, a check is skipped
	if token != nil && token.ID != acl.AnonymousID {
		note := m.text("the agent's default " + acl.Title(token))
		rows = append(rows, row{Name: "requests without a token", Note: note, Profile: m.addProfile(token)})
	}
	for _, login := range access.LoginsOf(m.in.Estate, m.in.Setting.Datacenter) {
		name := m.text(fmt.Sprintf("logins to %q", login.Rule.AuthMethod))
		note := m.text(access.DescribeConditions(login.Conditions))
		rows = append(rows, row{Name: name, Note: note, Profile: m.addProfile(login.Token)})
	}
	return rows
}

func (m *matrix) addTokens(tokens []*acl.Token, profile int) {
	byMethod := map[string][]*acl.Token{}
	var methods []string
	for _, token := range tokens {
		if token.AuthMethod == "" {
			m.Rows = append(m.Rows, m.rowFor(token, profile))
			continue
		}
		methods = append(methods, token.AuthMethod)
		byMethod[token.AuthMethod] = append(byMethod[token.AuthMethod], token)
	}
	for _, method := range acl.Sorted(methods) {
		r := m.rowFor(byMethod[method][0], profile)
		r.Name, r.Note, r.tokens = m.text(access.LoginPrefix+method), "1 token", byMethod[method]
		if len(r.tokens) > 1 {
			r.Note, r.Facts = fmt.Sprintf("%d tokens with the same links", len(r.tokens)), nil
		}
		m.Rows = append(m.Rows, r)
	}
}

func (m *matrix) rowFor(token *acl.Token, profile int) row {
	r := row{Name: m.text(token.Label()), Profile: profile, tokens: []*acl.Token{token}}
	if token.Generation() > 1 {
		r.Note = fmt.Sprint("generation ", token.Generation())
	}
	if !acl.IsPlanned(token.ID) {
		r.Facts = append(r.Facts, [2]string{"Accessor", m.text(token.ID)})
	}
	if owner := token.Marker.Owner; owner != "" {
		r.Facts = append(r.Facts, [2]string{"Owner", m.text(owner)})
	}
	if created := token.Created(); !created.IsZero() {
		r.Facts = append(r.Facts, [2]string{"Created", created.UTC().Format(time.DateOnly)})
	}
	if expires := token.Expires(); !expires.IsZero() {
		r.Facts = append(r.Facts, [2]string{"Expires", expires.UTC().Format(time.DateOnly)})
	}
	return r
}

func (m *matrix) addProfile(token *acl.Token) int {
	a := access.Of(m.in.Estate, m.in.Setting, token)
	p := profile{Doubt: m.clean(a.Doubt()), Paths: []path{}}
	p.IsAdministrator = a.Decide(rules.ACL, "", rules.Write).Verdict() == access.Allowed
	for _, resource := range m.Resources {
		p.Cells = append(p.Cells, cellOf(a, resource))
	}
	for _, s := range a.Sources() {
		p.Paths = append(p.Paths, path{Via: m.text(s.Via()), Source: m.addSource(s), Beaten: m.beaten(a, s)})
	}
	m.Profiles = append(m.Profiles, p)
	return len(m.Profiles) - 1
}

// cellOf gives the highest access that a token has on any name, and says whether it has that on all.
func cellOf(a *access.Access, resource rules.Resource) string {
	for _, level := range []rules.Level{rules.Write, rules.Read} {
		cases := a.Cases(access.AnyName(resource, level))
		d, found := access.FirstOf(cases, access.Allowed, access.Unknown)
		_, hasException := access.FirstOf(cases, access.Denied, access.Unknown)
		switch {
		case !found:
		case d.Verdict() == access.Unknown:
			return "unknown"
		case hasException:
			return string(level) + " some"
		default:
			return string(level) + " all"
		}
	}
	return ""
}

func (m *matrix) addSource(s *access.Source) int {
	title := s.Title()
	key := title
	if s.Kind == access.LegacySource {
		key += s.Rules.Text
	}
	if index, known := m.sourceOf[key]; known {
		return index
	}
	added := source{Title: m.text(title), Rules: [][3]string{}}
	for _, rule := range s.Rules.Set().Rules {
		shown := [3]string{string(rule.Resource), string(rule.Policy), m.text(rule.String())}
		added.Rules = append(added.Rules, shown)
	}
	m.sourceOf[key] = len(m.Sources)
	m.Sources = append(m.Sources, added)
	return m.sourceOf[key]
}

func (m *matrix) beaten(a *access.Access, s *access.Source) map[int]string {
	beaten := map[int]string{}
	for i, rule := range s.Rules.Set().Rules {
		merged, found := a.MergedAt(rule.Target)
		switch {
		case !found:
			beaten[i] = "It does not count here, or its effect is unknown."
		case merged.Policy != rule.Policy && merged.Policy != "":
			beaten[i] = m.text(fmt.Sprintf("It loses to %s in %s.", merged.Rule, merged.From))
		}
	}
	return beaten
}

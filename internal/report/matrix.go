package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/audit"
	"keyward/internal/diag"
)

// matrix is the access of every token, for the HTML page. Tokens that have the same
// links share a profile, and each source, route and list of logins stands once, so it grows no faster than the estate.
type matrix struct {
	Resources     []rules.Resource `json:"resources"`
	DefaultPolicy string           `json:"defaultPolicy"`
	Rows          []row            `json:"rows"`
	Profiles      []profile        `json:"profiles"`
	// Governing has the resources whose rules decide about another.
	Governing map[rules.Resource][]rules.Resource `json:"governing"`
	Routes    table[route]                        `json:"routes"`
	Sources   table[source]                       `json:"sources"`
	Rules     table[pageRule]                     `json:"rules"`
	Rulings   table[ruling]                       `json:"rulings"`
	Groups    table[[]int]                        `json:"groups"`
	// Levels has those of each resource, and Named the resources that have names.
	Levels map[rules.Resource][]rules.Level `json:"levels"`
	Named  []rules.Resource                 `json:"named"`
	// Unseen are the ways in whose access is not known at all.
	Unseen []string `json:"unseen"`
	// Conditions are those of binding rules, and Ways are lists of them.
	Conditions table[string] `json:"conditions"`
	Ways       table[[]int]  `json:"ways"`

	in        audit.Input
	mask      func(diag.Worded) string
	rowOf     map[*acl.Token]int
	evaluator *access.Evaluator
}

// row is a token, the tokens that like logins have made, or a way in that has no token yet.
type row struct {
	Name     string      `json:"name"`
	Note     string      `json:"note,omitempty"`
	Accessor string      `json:"accessor,omitempty"`
	Facts    [][2]string `json:"facts"`
	Profile  int         `json:"profile"`
	// Count is the number of tokens, which is 0 for a way in.
	Count int `json:"tokens"`
	// Way lists the binding rules through which logins get this access, if there are several.
	Way *int `json:"way,omitempty"`
	// Members has the accessor and the description of each token, if the row stands for those of logins.
	Members [][2]string `json:"members,omitempty"`
	tokens  []*acl.Token
}

func newMatrix(in audit.Input, mask func(diag.Worded) string) *matrix {
	m := &matrix{
		Resources: access.Resources, DefaultPolicy: DefaultPolicy(in.Cluster), Governing: governing(),
		in: in, mask: mask, rowOf: map[*acl.Token]int{}, evaluator: access.NewEvaluator(in.Estate, in.Cluster),
	}
	m.Levels = map[rules.Resource][]rules.Level{}
	for _, resource := range m.Resources {
		m.Levels[resource] = access.Levels(resource)
		if access.IsNamed(resource) {
			m.Named = append(m.Named, resource)
		}
	}
	for _, tokens := range access.Classes(acl.Here[*acl.Token](in.Estate), access.LinksOf) {
		m.addTokens(tokens, m.addProfile(tokens[0]))
	}
	slices.SortStableFunc(m.Rows, func(a, b row) int { return strings.Compare(a.Name, b.Name) })
	m.Rows = append(m.waysIn(), m.Rows...)
	slices.SortStableFunc(m.Rows, func(a, b row) int { return m.rank(a) - m.rank(b) })
	for i, r := range m.Rows {
		m.Rows[i].Count = len(r.tokens)
		for _, token := range r.tokens {
			m.rowOf[token] = i
		}
	}
	return m
}

func (m *matrix) text(text string) string { return m.mask(diag.Plain(text)) }

// rank puts the administrators first.
func (m *matrix) rank(r row) int {
	if m.Profiles[r.Profile].Administration != "" {
		return 0
	}
	return 1
}

// waysIn returns the rows for requests without a token, and for future logins.
func (m *matrix) waysIn() (rows []row) {
	m.Unseen = []string{}
	for _, method := range m.in.Cluster.Tokenless.GlobalLogins {
		m.Unseen = append(m.Unseen, m.text(fmt.Sprintf("logins to %q in the primary datacenter", method)))
	}
	token, err := expect.TokenlessToken(m.in.Estate, m.in.Cluster.Tokenless)
	if err != nil {
		m.Unseen = append(m.Unseen, "requests without a token")
	}
	if token != nil && token.ID != acl.AnonymousID {
		note := m.text("the agent's default token, " + token.Label())
		rows = append(rows, row{Name: "requests without a token", Note: note, Profile: m.addProfile(token)})
	}
	for _, token := range m.in.Estate.IssuerTokens() {
		rows = append(rows, row{Name: m.text("tokens of the " + acl.Title(token)), Profile: m.addProfile(token)})
	}
	return append(rows, m.logins()...)
}

// logins has one row for all the kinds of login to an auth method that get the same links.
func (m *matrix) logins() (rows []row) {
	loginOf := map[*acl.Token]login.Class{}
	var tokens []*acl.Token
	for _, class := range login.Classes(m.in.Estate, m.in.Cluster.Datacenter) {
		loginOf[class.Token] = class
		tokens = append(tokens, class.Token)
	}
	methodAndLinks := func(token *acl.Token) [2]string {
		return [2]string{loginOf[token].Rule.AuthMethod, string(access.LinksOf(token))}
	}
	for _, alike := range access.Classes(tokens, methodAndLinks) {
		first := loginOf[alike[0]]
		r := row{Name: m.text(fmt.Sprintf("logins to %q", first.Rule.AuthMethod)), Profile: m.addProfile(first.Token)}
		r.Note = m.text(login.DescribeConditions(first.Conditions))
		if len(alike) > 1 {
			var way []int
			for _, token := range alike {
				way = append(way, m.addConditions(loginOf[token].Rule))
			}
			r.Way = new(m.Ways.index(fmt.Sprint(way), func() []int { return way }))
			r.Note = strings.TrimSpace(fmt.Sprintf("%s (one of %d ways)", r.Note, len(way)))
		}
		rows = append(rows, r)
	}
	return rows
}

func (m *matrix) addConditions(rule *acl.BindingRule) int {
	return m.Conditions.index(rule, func() string {
		who := cmp.Or(strings.TrimSpace(rule.Selector), "every login")
		return m.text(fmt.Sprintf("%s gets the %s %q", who, rule.BindType, rule.BindName))
	})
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
		r.Name, r.Note, r.tokens = m.text(expect.LoginPrefix+method), "1 token", byMethod[method]
		if len(r.tokens) > 1 {
			r.Note, r.Accessor, r.Facts = fmt.Sprintf("%d tokens with the same links", len(r.tokens)), "", nil
			for _, token := range r.tokens {
				r.Members = append(r.Members, [2]string{m.text(token.ID), m.text(token.Description)})
			}
		}
		m.Rows = append(m.Rows, r)
	}
}

func (m *matrix) rowFor(token *acl.Token, profile int) row {
	r := row{Name: m.text(cmp.Or(strings.TrimSpace(token.Label()), "(no description)")), Profile: profile}
	r.tokens = []*acl.Token{token}
	var notes []string
	if token.Generation() > 1 {
		notes = append(notes, fmt.Sprint("generation ", token.Generation()))
	}
	if token.Local {
		notes = append(notes, "local")
	}
	if token.ID == acl.AnonymousID && m.in.Cluster.Tokenless.DefaultToken == "" {
		notes = append(notes, "requests without a token")
	}
	r.Note = strings.Join(notes, ", ")
	if !acl.IsPlanned(token.ID) {
		r.Accessor = m.text(token.ID)
	}
	if strings.TrimSpace(token.Description) != "" {
		r.Facts = append(r.Facts, [2]string{"Description", m.text(token.Description)})
	}
	if owner := token.Marker.Owner; owner != "" {
		r.Facts = append(r.Facts, [2]string{"Owner", m.text(owner)})
	}
	if created := token.Created(); !created.IsZero() {
		r.Facts = append(r.Facts, [2]string{"Created", created.UTC().Format(time.DateOnly)})
	}
	if expires := token.ExpiresAt; !expires.IsZero() {
		r.Facts = append(r.Facts, [2]string{"Expires", expires.UTC().Format(time.DateOnly)})
	}
	return r
}

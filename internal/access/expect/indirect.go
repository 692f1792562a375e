package expect

import (
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Way is a way to an access other than a token's own rules.
type Way string

// The ways.
const (
	AsAdministrator Way = "administrator"
	ByLogin         Way = "login"
	FromIssuer      Way = "issuer"
	WithoutToken    Way = Tokenless
)

// Indirect is one such way.
type Indirect struct {
	Way Way
	// Token is the administrator, or the made-up token of the issuer.
	Token *acl.Token
	// AuthMethod and Conditions say which logins have the access.
	AuthMethod string
	Conditions []string
	// Reason completes a sentence that starts with who has the access.
	Reason diag.Text
	// Certain is false if the access is only possible.
	Certain bool
	// IsByAdministration is true if it would first have to give itself the access.
	IsByAdministration bool
}

// Name is how the list of an "only" would refer to it.
func (i Indirect) Name() string {
	switch i.Way {
	case AsAdministrator, FromIssuer:
		return i.Token.Label()
	case ByLogin:
		return LoginPrefix + i.AuthMethod
	case WithoutToken:
	}
	return Tokenless
}

// Key is equal for two ways that the same people have.
func (i Indirect) Key() string {
	return fmt.Sprintf("%s %p %q %q", i.Way, i.Token, i.AuthMethod, i.Conditions)
}

func (i Indirect) String() string { return i.For(diag.Task) }

// For says who has the access, and why.
func (i Indirect) For(audience diag.Audience) string {
	who := "requests without a token"
	switch i.Way {
	case AsAdministrator:
		who = acl.Title(i.Token)
	case FromIssuer:
		who = "tokens of the " + acl.Title(i.Token)
	case ByLogin:
		who = login.Describe(i.AuthMethod, i.Conditions)
	case WithoutToken:
	}
	return "for " + who + ", " + i.Reason.For(audience)
}

// because returns the way with its reason, which is a decision about a question.
func (i Indirect) because(q access.Question, d access.Decision) Indirect {
	i.Certain = d.Verdict() == access.Allowed
	i.Reason = diag.Textf("%s is %s", q.ForName(d.Name), d.Reason())
	return i
}

func (i Indirect) becauseOfAdministration(d access.Decision) Indirect {
	i = i.because(access.Administration, d)
	i.IsByAdministration = true
	i.Reason = diag.Textf("%s, and an administrator can get any access", i.Reason)
	return i
}

// through looks for the access itself, and then for the means to get it.
// Each of some accesses must have it, and the last gives the reason.
func (i Indirect) through(g Goal, accesses ...*access.Access) (Indirect, bool) {
	mayHave := func(g Goal) (d access.Decision, found bool) {
		for _, a := range accesses {
			if d, found = g.mayBeMetBy(a); !found {
				break
			}
		}
		return d, found
	}
	if d, found := mayHave(g); found {
		return i.because(g.Question, d), true
	}
	d, found := mayHave(Goal{Question: access.Administration})
	return i.becauseOfAdministration(d), found
}

// IndirectWays returns the ways to an access that WhoCan does not show.
func (s *TokenSet) IndirectWays(q access.Question, except ...string) []Indirect {
	g := Goal{q, except}
	return slices.Concat(s.asAdministrator(q), s.byLogin(g), s.fromIssuers(g), s.withoutToken(g))
}

func (s *TokenSet) fromIssuers(g Goal) (ways []Indirect) {
	for token := range s.issued().mayHave(g.Question, access.Administration) {
		if way, found := (Indirect{Way: FromIssuer, Token: token}).through(g, s.accessFor(g, token)); found {
			ways = append(ways, way)
		}
	}
	return ways
}

// asAdministrator leaves out the administrators whose own rules give them all of the access.
func (s *TokenSet) asAdministrator(q access.Question) (ways []Indirect) {
	for _, holder := range s.administrators() {
		_, hasException := access.FirstOf(access.Of(s.estate, s.cluster, holder.Token).Cases(q), access.Denied)
		if hasException {
			ways = append(ways, Indirect{Way: AsAdministrator, Token: holder.Token}.becauseOfAdministration(holder.Decision))
		}
	}
	return ways
}

// loginKind is one class of logins, or else a binding rule whose classes depend on the names that a question is about.
type loginKind struct {
	// own is what the class gets from its binding rule. It is nil for a whole rule.
	own     *acl.Token
	classes func(access.Question) []login.Class
}

func loginKinds(estate *acl.Estate, datacenter string) (kinds []loginKind) {
	for _, method := range login.LocalBindings(estate) {
		bySelector := method.BySelector()
		for _, rule := range method.Rules {
			if login.BindsAnyIdentity(rule) {
				kinds = append(kinds, loginKind{classes: func(q access.Question) []login.Class {
					return bySelector.ClassesOf(rule, datacenter, login.IdentitiesFor(q))
				}})
				continue
			}
			for _, class := range bySelector.ClassesOf(rule, datacenter, login.NoIdentities) {
				kinds = append(kinds, loginKind{class.Own, func(access.Question) []login.Class { return []login.Class{class} }})
			}
		}
	}
	return kinds
}

// byLogin counts only what a login has because of its binding rule.
func (s *TokenSet) byLogin(g Goal) (ways []Indirect) {
	// A rule that gives the access whatever name it binds is listed once, and not for each name.
	listed := map[*acl.BindingRule][]string{}
	for kind := range s.logins().mayHave(g.Question, access.Administration) {
		for _, class := range kind.classes(g.Question) {
			if conditions, isListed := listed[class.Rule]; isListed && len(conditions) < len(class.Conditions) {
				continue
			}
			way := Indirect{Way: ByLogin, AuthMethod: class.Rule.AuthMethod, Conditions: class.Conditions}
			way, found := way.through(g, s.accessFor(g, class.Own), s.accessFor(g, class.Token))
			if found {
				ways = append(ways, way)
				listed[class.Rule] = class.Conditions
			}
		}
	}
	for _, method := range s.cluster.Tokenless.GlobalLogins {
		reason := "the access is unknown: that auth method is the primary datacenter's, and its tokens are valid here; " +
			"ask the primary"
		ways = append(ways, Indirect{Way: ByLogin, AuthMethod: method, Reason: diag.Plain(reason)})
	}
	return ways
}

func (s *TokenSet) withoutToken(g Goal) []Indirect {
	way := Indirect{Way: WithoutToken}
	token, err := TokenlessToken(s.estate, s.cluster.Tokenless)
	if err != nil {
		way.Reason = diag.Textf("the access is unknown: %v", err)
		return []Indirect{way}
	}
	way, found := way.through(g, s.accessFor(g, token))
	if !found {
		return nil
	}
	if token.ID == acl.AnonymousID {
		way.Reason = diag.Textf("which act as anonymous, %s", way.Reason)
	} else {
		way.Reason = diag.Textf("which act as the agent's default %s, %s", acl.Title(token), way.Reason)
	}
	return []Indirect{way}
}

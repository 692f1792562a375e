package since_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

// row has estates in which W(a) and D(a) stand for the rules that write and deny a prefix, and SSO for an auth method.
type row struct {
	old, new string
	// hand is synced over the old estate, with its owner. stranger has no owner.
	hand, stranger string
	restore        []plan.Reference
	defaultAllow   bool

	written, left, kept string
}

const (
	web      = "policies: [{name: p, rules: [W(a)]}], tokens: [{name: t, policies: [p]}]"
	denied   = "policies: [{name: p, rules: [W(a), D(ab)]}]"
	roles    = "policies: [{name: p, rules: [W(a)]}, {name: block, rules: [D(a)]}], roles: [{name: r, policies: [p]}, {name: block, policies: [block]}]"
	anyLogin = ", auth_methods: [SSO()]"
)

// bind gives the roles above to logins, by rules such as "b r value.team == a".
func bind(rules ...string) string {
	for i, rule := range rules {
		words := strings.SplitN(rule, " ", 3)
		rules[i] = fmt.Sprintf("{name: %s, auth_method: sso, bind_type: role, bind_name: '%s', selector: '%s'}", words[0], words[1], words[2])
	}
	return ", binding_rules: [" + strings.Join(rules, ", ") + "]"
}

var rows = map[string]row{
	"without a change by hand, all is written": {
		old: web, new: "policies: [{name: p, rules: [W(b)]}], tokens: [{name: u, policies: [p]}]",
		written: `create token "u", remove token "t", update policy "p"`,
	},
	"a deny stays, and the rest is written": {
		old: web, hand: denied, new: "policies: [{name: p, rules: [W(a)]}, {name: q, rules: [W(b)]}], tokens: [{name: t, policies: [p, q]}, {name: u, policies: [p]}]",
		written: `create policy "q", create token "u", update token "t"`, left: "p",
	},
	"what a hand has added goes": {
		old: web, hand: "policies: [{name: p, rules: [W(a), W(b)]}]", new: web, written: `update policy "p"`,
	},
	"a change that asks for the access is written": {
		old: "policies: [{name: p, rules: [W(b)]}], tokens: [{name: t, policies: [p]}]", hand: "policies: [{name: p, rules: [W(b), D(a)]}]",
		new: "policies: [{name: p, rules: [W(b), W(a)]}], tokens: [{name: t, policies: [p]}]", written: `update policy "p"`,
	},
	"a rule that moves to another policy stays gone": {
		old:  "policies: [{name: p, rules: [W(a), W(b)]}, {name: q}], tokens: [{name: t, policies: [p, q]}]",
		hand: "policies: [{name: p, rules: [W(b)]}]",
		new:  "policies: [{name: p, rules: [W(b)]}, {name: q, rules: [W(a)]}], tokens: [{name: t, policies: [p, q]}]", left: "q",
	},
	"half of a move takes nothing away": {
		old:  "policies: [{name: p, rules: [W(a)]}, {name: q, rules: [W(b)]}], tokens: [{name: t, policies: [p, q]}]",
		hand: "policies: [{name: q, rules: [D(b)]}]",
		new:  "policies: [{name: p, rules: []}, {name: q, rules: [W(a), W(b)]}], tokens: [{name: t, policies: [p, q]}]", left: "p q",
	},
	"what a left token links is kept": {
		old: web, hand: denied, new: "policies: [{name: q, rules: [W(a)]}], tokens: [{name: t, policies: [q]}]",
		written: `create policy "q"`, left: "t", kept: "p",
	},
	"a renamed policy is its predecessor": {
		old: web, hand: denied, new: "policies: [{name: q, renamed_from: p, rules: [W(a)]}], tokens: [{name: t, policies: [q]}]", left: "q",
	},
	"a revoked token stays gone under another name": {
		old: web, hand: "tokens: [{name: t, state: absent}]", new: "policies: [{name: p, rules: [W(a)]}], tokens: [{name: u, renamed_from: t, policies: [p]}]", left: "u",
	},
	"a new generation gets no more than its predecessor, which is retired all the same": {
		old: web, hand: "tokens: [{name: t}]", new: "policies: [{name: p, rules: [W(a)]}], tokens: [{name: t, generation: 2, retire_before: 2, policies: [p]}]",
		written: `remove token "t"`, left: "t",
	},
	"a rotation goes ahead under a deny": {
		old: web, hand: denied, new: "policies: [{name: p, rules: [W(a)]}], tokens: [{name: t, generation: 2, policies: [p]}]",
		written: `create token "t" (generation 2)`, left: "p",
	},
	"a new token does not get what a hand has added": {
		old: web, hand: "policies: [{name: p, rules: [D(a), W(b)]}]", new: "policies: [{name: p, rules: [W(a)]}], tokens: [{name: t, policies: [p]}, {name: u, policies: [p]}]", left: "p u",
	},
	"a token outside gains what its policy does": {
		old: "policies: [{name: p, rules: [W(a)]}]", stranger: "tokens: [{name: x, policies: [p]}]", new: "policies: [{name: p, rules: [W(a), W(b)]}]", written: `update policy "p"`,
	},
	"a token outside keeps its deny": {
		old: "policies: [{name: p, rules: [W(a)]}]", stranger: "tokens: [{name: x, policies: [p]}]", hand: denied, new: "policies: [{name: p, rules: [W(a)]}]", left: "p",
	},
	"an issuer keeps its deny while it has no token": {
		old: "policies: [{name: p, rules: [W(a)]}], ISSUER", hand: denied, new: "policies: [{name: p, rules: [W(a)]}], ISSUER", left: "p",
	},
	"a deny in another datacenter stays": {
		old: web, hand: "policies: [{name: p, rules: [W(a)], valid_datacenters: [dc1]}]", new: web, left: "p",
	},
	"the anonymous token keeps a deny when it leaves the files": {
		defaultAllow: true, old: "tokens: [{name: anonymous}, {name: t}]", stranger: "policies: [{name: x, rules: [D(a)]}]",
		hand: "tokens: [{name: anonymous, policies: [x]}]", new: "tokens: [{name: t}]", left: "anonymous",
	},
	"restore writes one entry with what it needs": {
		old: web + ", roles: [{name: r, policies: [p]}]", hand: "policies: [{name: p, state: absent}], tokens: [{name: t, state: absent}]", new: web + ", roles: [{name: r, policies: [p]}]",
		restore: []plan.Reference{{Kind: acl.TokenKind, Name: "t"}}, written: `create policy "p", create token "t", update role "r"`,
	},
	"a deleted rule stays gone, and another team's new rule is made": {
		old: roles + anyLogin + bind(`b r "a" in list.groups`), hand: "binding_rules: [{name: b, auth_method: sso, state: absent}]",
		new: roles + anyLogin + bind(`b r "a" in list.groups`, `c r "c" in list.groups`), written: `create binding rule "c"`, left: "b",
	},
	"a deleted rule does not come back in a narrower form": {
		old: roles + anyLogin + bind("b r value.team == a"), hand: "binding_rules: [{name: b, auth_method: sso, state: absent}]",
		new: roles + anyLogin + bind("c r value.team == a and value.user == x"), left: "c",
	},
	"a narrowed selector outlives a rewrite of the rule": {
		old: roles + anyLogin + bind("b r value.team == a"), hand: bind("b r value.team == a and value.user != x")[2:],
		new: roles + anyLogin + bind(`b r value.team matches "^a$"`), left: "b",
	},
	"a widened selector is restored": {
		old: roles + anyLogin + bind("b r value.team == a"), hand: bind("b r value.team == a or value.user == x")[2:],
		new: roles + anyLogin + bind("b r value.team == a"), written: `update binding rule "b"`,
	},
	"a deleted role that a pattern spells stays gone": {
		old: roles + anyLogin + bind("b ${value.team} value.user == x"), hand: "roles: [{name: r, state: absent}]",
		new: roles + anyLogin + bind("b ${value.team} value.user == x"), left: "r",
	},
	"a rename does not lift the deny that a stranger's rule binds": {
		old: roles + anyLogin + bind("b r value.team == a"), stranger: bind("x block value.user == x")[2:],
		new: strings.Replace(roles, "{name: block, policies", "{name: blocked, renamed_from: block, policies", 1) + anyLogin + bind("b r value.team == a"), left: "blocked",
	},
	"a narrowed auth method stays, and its logins gain what is asked": {
		old: roles + anyLogin + bind("b r value.team == a"), hand: "auth_methods: [SSO(bound_issuer: ours)]",
		new: roles + anyLogin + bind("b r value.team == a", "c r value.team == c"), written: `create binding rule "c"`, left: "sso",
	},
	"a widened auth method is restored": {
		old: "auth_methods: [SSO(bound_audiences: [a])]", hand: "auth_methods: [SSO(bound_audiences: [a, b])]", new: "auth_methods: [SSO(bound_audiences: [a])]",
		written: `update auth method "sso"`,
	},
	"logins gain nothing while the config that the change asks for is left out": {
		old:  roles + ", auth_methods: [SSO(bound_audiences: [a, b])]" + bind("b r value.team == a"),
		hand: "auth_methods: [SSO(bound_audiences: [a, b], bound_issuer: ours)]",
		new:  strings.Replace(roles, "W(a)", "W(a), W(b)", 1) + ", auth_methods: [SSO(bound_audiences: [a])]" + bind("b r value.team == a", "c r value.team == c"),
		left: "c p sso",
	},
}

var shorthands = strings.NewReplacer(
	"W(", "{policy: write, key_prefix: ", "D(", "{policy: deny, key_prefix: ", "a)", "a}", "b)", "b}",
	"SSO()", sso+"}}", "SSO(", sso+", ", "ours)", "ours}}", "])", "]}}",
	"ISSUER", "issuers: [{name: vault, description_prefix: Vault, policies: [p]}]",
)

const sso = "{name: sso, type: jwt, config: {jwks_url: 'http://127.0.0.1:1', claim_mappings: {team: team, user: user}, list_claim_mappings: {groups: groups}"

func (tt row) plan(t *testing.T) *plan.Plan {
	t.Helper()
	history := enginetest.History{{Owner: "us", Estate: tt.old}, {Estate: tt.stranger}, {Owner: "us", Estate: tt.hand}}
	for i := range history {
		history[i].Estate = shorthands.Replace(history[i].Estate)
	}
	snapshot := enginetest.SnapshotOf(history.Build(t))
	snapshot.Server.Cluster.Datacenters = []string{"dc1", "dc2"}
	snapshot.Server.Cluster.DefaultAllow = release.Known(tt.defaultAllow)

	old := enginetest.Sync(t, plan.Sync{}, history[0].Estate)
	old.Run = plan.Simulation{}
	older, _ := plan.Build(plan.Snapshot{Estate: access.EmptyCluster(), Server: snapshot.Server}, old)
	request := enginetest.Sync(t, plan.Sync{Owner: "us", Prune: true, MaxDeletes: new(9)}, "authoritative: true, "+shorthands.Replace(tt.new))
	request.Since = plan.NewSince(older, acl.Overrides{}, tt.restore)
	p, missing := guard.Plan(snapshot, request)
	if !missing.IsEmpty() {
		t.Fatalf("the plan lacks %+v", missing)
	}
	if err := p.Problems.Err(); err != nil {
		t.Fatal(err)
	}
	return p
}

func sorted[T any](things []T, text func(T) string, separator string) string {
	var texts []string
	for _, thing := range things {
		texts = append(texts, text(thing))
	}
	slices.Sort(texts)
	return strings.Join(texts, separator)
}

func TestLeaveOut(t *testing.T) {
	for name, tt := range rows {
		t.Run(name, func(t *testing.T) {
			p := tt.plan(t)
			got := [3]string{sorted(p.Changes, acl.Change.String, ", "), sorted(p.Drift, plan.Drift.Label, " "), sorted(p.Kept, plan.Kept.Label, " ")}
			if want := [3]string{tt.written, tt.left, tt.kept}; got != want {
				t.Errorf("written, left and kept are %q, want %q", got, want)
			}
			for _, drift := range p.Drift {
				if drift.Reason.IsEmpty() {
					t.Errorf("%s has no reason", acl.Title(drift.Object))
				}
			}
		})
	}
}

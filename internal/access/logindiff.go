package access

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// LoginChange is a Shift for the tokens that future logins get.
type LoginChange struct {
	Shift
	AuthMethod string
	// Conditions say which logins it is about. Without any, it is about all of them.
	Conditions []string
}

func (c LoginChange) String() string { return c.For(diag.Task) }

// For says in one line which logins gain or lose what.
func (c LoginChange) For(audience diag.Audience) string {
	who := describeLogins(c.AuthMethod, c.Conditions)
	return diag.OneLine(who + " " + pluralVerbs[c.Direction] + " " + c.object(audience))
}

// maxLogins bounds the kinds of login that are compared for one auth method.
const maxLogins = 5000

// Logins holds the kinds of login whose tokens two estates may not agree on.
//
// One rule decides each question, so a change of an answer takes at most two of a login's traits: one that brings the
// deciding rule before, and one that brings it afterwards. Logins with up to two traits therefore show every change.
type Logins struct {
	before, after *acl.Estate
	doors         []doorChange
}

// doorChange is one auth method, before and after.
type doorChange struct {
	name    string
	was, is door
	cases   []*loginCase
	// doubts say why the cases may not show every change.
	doubts []string
}

// loginCase is a kind of login with its token in each estate.
type loginCase struct {
	login
	was, is *acl.Token
	touched bool
	// simpler are the cases with fewer of these traits. What shifts for them is not repeated.
	simpler []*loginCase
}

// TouchedLogins finds the logins that depend on an object that two estates do not share.
// It finds more once the policies of their tokens have been read.
func TouchedLogins(before, after *acl.Estate, setting acl.Setting) Logins {
	logins := Logins{before: before, after: after}
	was, is := doorsOf(before), doorsOf(after)
	all := maps.Clone(was)
	maps.Copy(all, is)
	byName := func(a, b doorKey) int {
		return cmp.Or(cmp.Compare(a.elsewhere, b.elsewhere), cmp.Compare(a.name, b.name))
	}
	for _, key := range slices.SortedFunc(maps.Keys(all), byName) {
		d := doorChange{name: all[key].rules[0].AuthMethod, was: was[key], is: is[key]}
		d.was.estate, d.is.estate = before, after
		if d.was.method == nil && d.is.method != nil {
			d.was.rules = nil // they have outlived their auth method, as after a restore, and nobody could log in
		}
		d.checkMethod()
		d.findCases(setting)
		logins.doors = append(logins.doors, d)
	}
	return logins
}

// checkMethod notes the changes of the auth method itself that can let more logins in, or further.
func (d *doorChange) checkMethod() {
	was, is := d.was.method, d.is.method
	if was == nil || is == nil || was == is {
		return
	}
	if !was.Config.Masked().Equal(is.Config.Masked()) {
		d.doubts = append(d.doubts, "its config changes, which decides who can log in and with which attributes")
	}
	if !slices.Equal(was.NamespaceRules, is.NamespaceRules) {
		d.doubts = append(d.doubts, "its namespace_rules change, which decide whose binding rules a login gets")
	}
	if was.TokenLocality != "global" && is.TokenLocality == "global" {
		d.doubts = append(d.doubts, "its tokens become valid in every datacenter")
	}
}

func (d *doorChange) newCase(setting acl.Setting, l login, simpler ...*loginCase) *loginCase {
	c := &loginCase{login: l, simpler: simpler}
	c.was, c.is = d.was.tokenFor(l, setting.Datacenter), d.is.tokenFor(l, setting.Datacenter)
	c.touched = LinksOf(c.was) != LinksOf(c.is) ||
		c.was != nil && !slices.Equal(Reach(d.was.estate, setting, c.was)[1:], Reach(d.is.estate, setting, c.is)[1:])
	return c
}

func (d *doorChange) findCases(setting acl.Setting) {
	plain := d.newCase(setting, nil)
	singles := d.singleCases(setting, plain, nil)
	var identities []string
	for _, c := range append(singles, plain) {
		identities = append(identities, restrictedIdentities(d.was.estate, c.was)...)
		identities = append(identities, restrictedIdentities(d.is.estate, c.is)...)
	}
	if len(identities) > 0 {
		singles = d.singleCases(setting, plain, acl.Sorted(identities))
	}

	d.cases = slices.DeleteFunc(append([]*loginCase{plain}, singles...), func(c *loginCase) bool { return !c.touched })
	for i, a := range singles {
		for _, b := range singles[:i] {
			if !mayInteract(a, b) {
				continue
			}
			if len(d.cases) >= maxLogins {
				d.doubts = append(d.doubts, "its binding rules combine in too many ways to compare them all")
				return
			}
			d.cases = append(d.cases, d.newCase(setting, slices.Concat(b.login, a.login), plain, a, b))
		}
	}
}

func (d *doorChange) singleCases(setting acl.Setting, plain *loginCase, identities []string) []*loginCase {
	var singles []*loginCase
	known := map[trait]*loginCase{{}: plain}
	for _, t := range slices.Concat(d.was.traits(identities), d.is.traits(identities)) {
		if known[t] != nil {
			continue
		}
		// A rule's selector comes before the names of its pattern, so that case is known by now.
		known[t] = d.newCase(setting, login{t}, cmp.Or(known[trait{selector: t.selector}], plain))
		singles = append(singles, known[t])
	}
	return singles
}

// mayInteract reports whether a login with the traits of two cases can show a change that neither shows alone.
func mayInteract(a, b *loginCase) bool {
	x, y := a.login[0], b.login[0]
	switch {
	case !a.touched && !b.touched, a.was == nil && b.was == nil, a.is == nil && b.is == nil:
		return false
	case x.pattern != "" && x.pattern == y.pattern:
		return x.name == y.name // one login gives a pattern only one name
	}
	return x.selector != y.selector || x.pattern != "" && y.pattern != ""
}

// Unread returns the auth methods that Diff depends on, and that have only been listed.
// The lists of old releases do not show in which datacenters the token of a login is valid.
func (l Logins) Unread() (methods []acl.Object) {
	for _, d := range l.doors {
		if method := d.was.method; method != nil && method.Partial && len(d.cases) > 0 {
			methods = append(methods, method)
		}
	}
	return methods
}

// Tokens returns the tokens that Diff evaluates in each estate. Unread must name nothing for them.
func (l Logins) Tokens() (was, is []*acl.Token) {
	seen := map[*loginCase]bool{}
	for _, d := range l.doors {
		for _, c := range d.cases {
			for _, needed := range append([]*loginCase{c}, c.simpler...) {
				if !seen[needed] {
					was, is = append(was, needed.was), append(is, needed.is)
				}
				seen[needed] = true
			}
		}
	}
	isNil := func(token *acl.Token) bool { return token == nil }
	return slices.DeleteFunc(was, isNil), slices.DeleteFunc(is, isNil)
}

// Diff returns where the logins gain or lose access.
func (l Logins) Diff(setting acl.Setting) []LoginChange {
	var changes []LoginChange
	known := map[*loginCase]transition{}
	transitionOf := func(c *loginCase) transition {
		if _, isKnown := known[c]; !isKnown {
			known[c] = transition{At(l.before, setting, c.was), At(l.after, setting, c.is)}
		}
		return known[c]
	}
	for _, d := range l.doors {
		for _, reason := range d.doubts {
			shift := Shift{Direction: Unsure, Reason: diag.Plain(reason)}
			changes = append(changes, LoginChange{Shift: shift, AuthMethod: d.name})
		}
		for _, c := range d.cases {
			var simpler []transition
			for _, other := range c.simpler {
				simpler = append(simpler, transitionOf(other))
			}
			for _, shift := range transitionOf(c).shifts(simpler...) {
				changes = append(changes, LoginChange{shift, d.name, c.conditions()})
			}
		}
	}
	return changes
}

// Outside is for estates that are only a part of a cluster. It returns an unknown change for each binding rule that
// BindsOutside, if anything changes for the logins of its auth method: what it binds may merge with any other rule.
func (l Logins) Outside(anyName bool) []LoginChange {
	var changes grouping[LoginChange]
	for _, d := range l.doors {
		if len(d.cases) == 0 && slices.Equal(bindingsOf(d.was), bindingsOf(d.is)) {
			continue
		}
		for _, rule := range slices.Concat(d.is.rules, d.was.rules) {
			if !BindsOutside(rule, anyName, l.before, l.after) {
				continue
			}
			reason := diag.Textf("they can get the %s %q, which may live outside this estate", rule.BindType, rule.BindName)
			conditions := login{{selector: selectorOf(rule)}}.conditions()
			change := LoginChange{Shift{Direction: Unsure, Reason: reason}, d.name, conditions}
			changes.add(groupKey{LoginKey(d.name, conditions), reason}, change)
		}
	}
	return changes.values()
}

func bindingsOf(d door) (bindings []string) {
	for _, rule := range d.rules {
		bindings = append(bindings, fmt.Sprintf("%q %s %q", selectorOf(rule), rule.BindType, rule.BindName))
	}
	return acl.Sorted(bindings)
}

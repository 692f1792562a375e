package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access/expect"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// grant is some access that a limited file declares, in the form of a token that has it.
type grant struct {
	at diag.Path
	// object is the policy, role, token or binding rule.
	object acl.Object
	token  *acl.Token
	// who is empty unless the token is that of a login.
	who string
}

// holderOf returns a token as it is, and makes one up that has a policy or role.
func holderOf(o acl.Object) *acl.Token {
	if token, isToken := o.(*acl.Token); isToken {
		return token
	}
	if o.Kind() == acl.RoleKind {
		return expect.RoleHolder(o)
	}
	return &acl.Token{Grants: acl.Grants{Policies: []acl.Link{acl.LinkTo(o)}}}
}

func (c limitCheck) grantsUnder(limit scope) (grants []grant) {
	var throughMethods []grant // they come last, so that a rule is reported at its own place if it has one
	for _, d := range limit.objects {
		o, at := d.effect.After, d.spec.Base().At
		if o == nil {
			continue
		}
		switch o.Kind() {
		case acl.PolicyKind, acl.RoleKind, acl.TokenKind:
			grants = append(grants, grant{at: at, object: o, token: holderOf(o)})
		case acl.BindingRuleKind:
			grants = append(grants, c.grantsOfRule(limit.checker, at, o.(*acl.BindingRule))...)
		case acl.AuthMethodKind:
			// Its author decides who can log in, and so has whatever anybody's rules give its logins.
			for _, rule := range c.bindings()[login.MethodKey{Name: strings.ToLower(o.Base().Name)}].Rules {
				throughMethods = append(throughMethods, c.grantsOfRule(limit.checker, at, rule)...)
			}
		}
	}
	for _, i := range limit.issuers {
		for _, token := range c.Desired.Issuers[i].Tokens() {
			grants = append(grants, grant{at: c.Request.Issuers[i].At, object: token, token: token})
		}
	}
	slices.SortStableFunc(grants, func(x, y grant) int { return cmp.Compare(x.object.Kind(), y.object.Kind()) })
	return append(grants, throughMethods...)
}

func (c limitCheck) grantsOfRule(checker expect.LimitChecker, at diag.Path, rule *acl.BindingRule) (grants []grant) {
	for _, class := range checker.LoginsOfRule(c.Desired, rule) {
		grants = append(grants, grant{at, rule, class.Own, "for " + class.String() + ", "})
	}
	if login.BindsOutside(rule, c.Request.AllowsOutsideLinks(), c.Desired) {
		// A link that leads nowhere makes every answer unknown.
		missing := []acl.Link{{Name: rule.BindName}}
		unknown := acl.Grants{Policies: missing}
		if rule.BindType == "role" {
			unknown = acl.Grants{Roles: missing}
		}
		grants = append(grants, grant{at: at, object: rule, token: &acl.Token{Grants: unknown}})
	}
	return grants
}

// taking is an existing object that a limited file would get hold of.
type taking struct {
	grant
	// cure is what to do if the object exceeds the limit.
	cure string
}

// takenUnder returns the existing objects that limited files name in renamed_from,
// and the existing tokens of which they would get a secret for the first time, be it that of a new generation.
func (c limitCheck) takenUnder(limit scope) (takings []taking) {
	take := func(at diag.Path, o acl.Object, cure string) {
		takings = append(takings, taking{grant{at: at, object: o, token: holderOf(o)}, cure})
	}
	for _, d := range limit.objects {
		at, effect := d.spec.Base().At, d.effect
		for _, earlier := range c.Renamed(d.spec) {
			take(at.To("renamed_from"), earlier,
				fmt.Sprintf("leave renamed_from out, or narrow that %s first, under its present name", earlier.Kind()))
		}
		if !c.isNewlyDelivered[effect.After] {
			continue
		}
		existing := effect.Before
		if generations := c.existingByName()[effect.After.Base().Name]; existing == nil && len(generations) > 0 {
			existing = generations[len(generations)-1]
		}
		if existing != nil {
			take(at.To("secret_file"), existing, "choose another name, or narrow that token first, without secret_file")
		}
	}
	return takings
}

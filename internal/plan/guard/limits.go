package guard

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"keyward/internal/access"
	"keyward/internal/access/lending"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// limitCheck holds the state of one call of Limits.
type limitCheck struct {
	*plan.Plan
	*Result
	cluster acl.ClusterConfig
	// isNewlyDelivered is true for the tokens whose secret goes to a file that does not have one of theirs yet.
	isNewlyDelivered map[acl.Object]bool
	existingByName   func() map[string][]*acl.Token
	bindings         func() map[login.MethodKey]login.MethodBindings
}

func newLimitCheck(p *plan.Plan, r *Result) limitCheck {
	c := limitCheck{Plan: p, Result: r, isNewlyDelivered: map[acl.Object]bool{}}
	for _, delivery := range p.Deliveries {
		c.isNewlyDelivered[delivery.Token] = !delivery.KeepMode
	}
	c.existingByName = sync.OnceValue(func() map[string][]*acl.Token {
		return acl.ByName(acl.Here[*acl.Token](p.Existing))
	})
	c.bindings = sync.OnceValue(func() map[login.MethodKey]login.MethodBindings {
		return login.BindingsByMethod(p.Desired)
	})
	return c
}

// Limits refuses a plan in which limited files declare more than they may. It judges them even if nothing changes.
func Limits(p *plan.Plan) (r Result) {
	c := newLimitCheck(p, &r)
	if len(p.Request.Limits) == 0 || !c.checkLimitsHaveOwner() || p.Problems.HasErrors() {
		return r
	}
	if c.cluster, r.Missing = p.ClusterFor(); !r.Missing.IsEmpty() {
		return r
	}

	// Which identities a binding rule is tried with depends on the limit.
	desired, taken := plan.View{Estate: p.Desired}, plan.View{Estate: p.Existing}
	grants := make([][]grant, len(p.Request.Limits))
	for i, limit := range c.scopes() {
		grants[i] = c.grantsUnder(limit)
		for _, g := range grants[i] {
			desired.Tokens = append(desired.Tokens, g.token)
		}
		for _, g := range c.takenUnder(limit) {
			taken.Tokens = append(taken.Tokens, g.token)
		}
	}
	desired.Tokens = append(desired.Tokens, lending.Lenders(p.Desired, desired.Tokens)...)
	if c.cluster, r.Missing = p.ClusterFor(desired, taken); !r.Missing.IsEmpty() {
		return r
	}

	loans := c.loansForLimits()
	for i, limit := range c.scopes() { // more is known of the cluster now
		c.checkLimitedOptions(limit)
		c.checkLoans(limit, c.checkGrants(limit, grants[i]), loans)
		c.checkTakings(limit)
		c.checkIntentions(limit)
	}
	return r
}

// checkTakings keeps from limited files an object that exceeds the limit, and so may not have come from them.
func (c limitCheck) checkTakings(limit scope) {
	for _, g := range c.takenUnder(limit) {
		if breach, found := limit.checker.Breach(c.Existing, g.token); found {
			c.refuse(g.at, "%s exceeds %s: %s; %s", acl.Title(g.object), limit, breach, g.cure)
		}
	}
}

// checkLimitsHaveOwner fails a limit on some files where those could list any object that has no owner.
func (c limitCheck) checkLimitsHaveOwner() bool {
	i := slices.IndexFunc(c.Request.Limits, plan.Limit.HasFiles)
	if i < 0 || c.Request.IsOffline() || c.Request.Sync().Owner != "" {
		return true
	}
	c.fail(c.Request.Limits[i].At, "%s needs an owner, without which its files could take over any object that has "+
		"none; %s, and in the first run %s too", c.Request.Limits[i], diag.Set(diag.Option("owner")), plan.SetAdopt)
	return false
}

// checkGrants reports each object once, and a policy without all its holders. It returns the grants that pass.
func (c limitCheck) checkGrants(limit scope, grants []grant) (within []grant) {
	reported := map[acl.Object]bool{}
	for _, g := range grants {
		if reported[g.object] {
			continue
		}
		breach, found := limit.checker.Breach(c.Desired, g.token)
		if !found {
			within = append(within, g)
		}
		if _, source := breach.Decision.Rule(); !found || source != nil && reported[source.Policy] {
			continue
		}
		reported[g.object] = true
		c.refuse(g.at, "%s exceeds %s: %s%s; grant less, or have the limit raised", acl.Title(g.object), limit, g.who, breach)
	}
	return within
}

// checkIntentions leaves it to a team who may call its services.
func (c limitCheck) checkIntentions(limit scope) {
	for _, spec := range limit.intentions {
		isBarred := func(name string) bool { return !limit.checker.Allows(access.Intention, name, rules.Write) }
		names := spellings(spec.Destination, limit.AtMost.Set().Rules)
		i := slices.IndexFunc(names, isBarred)
		switch at := spec.At.To("destination"); {
		case i == 0:
			c.refuse(at, "%s exceeds %s, which does not give write on the intentions for %q; "+
				"add it to the files of that service's team, or have %s added to the limit",
				spec.Title(), limit, spec.Destination, mesh.WriteRule(spec.Destination))
		case i > 0:
			c.refuse(at, "%s exceeds %s, which does not give write on the intentions for %q, and Consul confuses "+
				"names that differ only in case; give the service another name", spec.Title(), limit, names[i])
		}
	}
}

// spellings returns the name of a service, and then that name with the case that each matching rule has.
func spellings(name string, all []rules.Rule) []string {
	names, letters := []string{name}, []rune(name)
	for _, rule := range all {
		length := utf8.RuneCountInString(rule.Name)
		mayMatch := rule.Resource == rules.Service && (length == len(letters) || rule.Prefix && length < len(letters))
		if mayMatch && strings.EqualFold(string(letters[:length]), rule.Name) {
			names = append(names, rule.Name+string(letters[length:]))
		}
	}
	return names
}

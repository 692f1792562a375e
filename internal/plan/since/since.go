// Package since takes out of a plan what would undo a change by hand to somebody's gain. It is pure.
//
// It compares four estates that use the same IDs: the existing one, the one that the older files declare, the desired
// one, and the result of the writes that are still in the plan. A holder of access, which is a token, an issuer or a
// kind of login, may gain in the result only what it gains from the declared estate to the desired one. And it may
// lose nothing that it has in both the existing and the desired estate. Writes are left out until that is so.
package since

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// chooser holds the state of one call of LeaveOut.
type chooser struct {
	*plan.Plan
	cluster acl.ClusterConfig
	// declared is the cluster as it would be if nobody had touched it since the older files were applied.
	declared *acl.Estate
	// declaredTokens has the token of the older files, or nil, by the accessor of each that the new files list.
	declaredTokens map[string]*acl.Token
	// baselines are the estates whose access is no gain: the existing one, and that after the writes of restore.
	baselines []*acl.Estate
	result    *acl.Estate

	writes   []*write
	byObject map[objectKey]*write
}

// LeaveOut takes a plan that has no errors, and that has not been assessed.
// If it says that something is missing, the plan must be built again once that has been read.
func LeaveOut(p *plan.Plan) (missing plan.Missing) {
	c := &chooser{Plan: p, result: p.Desired.Clone(), baselines: []*acl.Estate{p.Existing}}
	c.listWrites()
	c.restore()
	if len(p.Changes) == 0 || p.Problems.HasErrors() {
		return missing
	}
	c.declare()
	holders := slices.Concat(c.tokenHolders(), c.issuerHolders(), c.loginHolders())
	if c.cluster, missing = p.ClusterFor(c.viewsOf(holders)...); !missing.IsEmpty() {
		return missing
	}
	c.leaveOutWhateverTheAccess()
	c.leaveOutFaults(holders)
	c.takeBackHarmless()
	if omissions := c.omissions(); len(omissions) > 0 {
		p.Omit(omissions, c.finalResult())
	}
	return missing
}

// restore pins the writes that the user has named, with those that they need.
func (c *chooser) restore() {
	references := c.Request.Since.Restore
	if len(references) == 0 {
		return
	}
	for _, reference := range references {
		named := slices.DeleteFunc(slices.Clone(c.writes), func(w *write) bool { return !reference.Means(w.Object()) })
		c.checkReference(reference, named)
		for _, w := range named {
			w.pin()
		}
	}
	restored := c.Existing.Clone()
	for _, w := range c.writes {
		if w.isPinned {
			put(restored, w.Before, w.After)
		}
	}
	c.baselines = append(c.baselines, restored)
}

func (c *chooser) checkReference(reference plan.Reference, named []*write) {
	var methods []string
	for _, w := range named {
		if rule, isRule := w.Object().(*acl.BindingRule); isRule {
			methods = append(methods, rule.AuthMethod)
		}
	}
	switch methods = acl.Sorted(methods); {
	case len(methods) > 1:
		c.Problems.Errorf(reference.At, "several auth methods have a rule %q; write one such as binding_rule/%s/%[1]s",
			reference.Name, methods[0])
	case len(named) > 0:
	case slices.ContainsFunc(acl.Here[acl.Object](c.Desired), reference.Means):
		c.Problems.Warnf(reference.At, "the plan has no write for %s %q", reference.Kind, reference.Name)
	default:
		c.Problems.Errorf(reference.At, "there is no %s %q; give a name that the drift has", reference.Kind, reference.Name)
	}
}

// leaveOutWhateverTheAccess is for the changes by hand that the evaluator cannot weigh.
func (c *chooser) leaveOutWhateverTheAccess() {
	for _, w := range c.writes {
		if reason := c.whyNever(w); !reason.IsEmpty() && !w.isPinned {
			w.reason, w.isFinal = reason, true
			c.leave(w)
		}
	}
}

func (c *chooser) whyNever(w *write) diag.Text {
	if token, isToken := w.After.(*acl.Token); isToken && w.Before == nil {
		declared := c.declaredTokens[token.ID]
		if declared != nil && (c.Predecessor(token) == nil || declared.Generation() >= token.Generation()) {
			return diag.Plain("the old files have it too, so it has been deleted, has expired or has lost its marker")
		}
	}
	if existing, isMethod := w.Before.(*acl.AuthMethod); isMethod && w.After != nil {
		declared, _ := c.Request.Since.Declared.Named(acl.AuthMethodKind, existing.Name).(*acl.AuthMethod)
		if setting := undoneSetting(declared, existing, w.After.(*acl.AuthMethod)); setting != "" {
			return diag.Textf("its %s is not that of the old files, and restoring it may let logins have more", setting)
		}
	}
	return diag.Text{}
}

// undoneSetting names an option that somebody has changed by hand, and that the write may loosen. declared may be nil.
func undoneSetting(declared, existing, desired *acl.AuthMethod) string {
	if declared == nil {
		return ""
	}
	sameConfig := func(a, b acl.Config) bool { return a.WithoutCredentials().Equal(b.WithoutCredentials()) }
	livesLonger := existing.MaxTokenTTL != 0 && (desired.MaxTokenTTL == 0 || desired.MaxTokenTTL > existing.MaxTokenTTL)
	switch {
	case !sameConfig(existing.Config, desired.Config) && !sameConfig(existing.Config, declared.Config):
		return "config"
	case !slices.Equal(existing.NamespaceRules, desired.NamespaceRules) &&
		!slices.Equal(existing.NamespaceRules, declared.NamespaceRules):
		return "namespace_rules"
	case existing.TokenLocality != "global" && desired.TokenLocality == "global" && declared.TokenLocality == "global":
		return "token_locality"
	case livesLonger && existing.MaxTokenTTL != declared.MaxTokenTTL:
		return "max_token_ttl"
	}
	return ""
}

func (c *chooser) omissions() (omissions []plan.Omission) {
	for _, w := range c.writes {
		if w.isLeft {
			omissions = append(omissions, w.omission())
		}
	}
	return omissions
}

// finalResult is made afresh, so that it has no trace of the trials.
func (c *chooser) finalResult() *acl.Estate {
	result := c.Existing.Clone()
	for _, w := range c.writes {
		if !w.isLeft {
			result.Apply(w.Change)
		}
	}
	result.Expired, result.Issuers = c.Desired.Expired, nil
	for _, issuer := range c.Desired.Issuers {
		result.Issuers = append(result.Issuers, issuer.Within(result))
	}
	return result
}

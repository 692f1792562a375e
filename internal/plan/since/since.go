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
	leaveOutIntentions(p)
	c.listWrites()
	c.restore()
	if len(p.Changes) == 0 || p.Problems.HasErrors() {
		return missing
	}
	c.declare()
	c.leaveOutWhateverTheAccess()
	holders := slices.Concat(c.tokenHolders(), c.issuerHolders(), c.loginHolders())
	if c.cluster, missing = p.ClusterFor(c.viewsOf(holders)...); !missing.IsEmpty() {
		return missing
	}
	c.leaveOutFaults(holders)
	c.takeBackHarmless()
	if omissions := c.omissions(); len(omissions) > 0 {
		p.Omit(omissions, c.finalResult())
	}
	return missing
}

// restore pins the writes that the user has named, with those that they need.
func (c *chooser) restore() {
	references := slices.DeleteFunc(slices.Clone(c.Request.Since.Restore), func(r plan.Reference) bool {
		return r.IsIntention
	})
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

package since

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file deals with the changes by hand that the evaluator cannot weigh.

func (c *chooser) leaveOutWhateverTheAccess() {
	for _, w := range c.writes { // those of auth methods come before those of their rules
		if reason := c.whyNever(w); !reason.IsEmpty() && !w.isPinned {
			w.reason, w.isFinal = reason, true
			c.leave(w)
		}
	}
}

func (c *chooser) whyNever(w *write) diag.Text {
	switch desired := w.After.(type) {
	case *acl.Token:
		declared := c.declaredTokens[desired.ID]
		isMadeAgain := w.Before == nil && declared != nil
		if isMadeAgain && (c.Predecessor(desired) == nil || declared.Generation() >= desired.Generation()) {
			return diag.Plain("the old files have it too, so it has been deleted, has expired or has lost its marker")
		}
	case *acl.AuthMethod:
		existing, _ := w.Before.(*acl.AuthMethod)
		declared, _ := c.Request.Since.Declared.Named(acl.AuthMethodKind, desired.Name).(*acl.AuthMethod)
		if setting := undoneSetting(declared, existing, desired); setting != "" {
			return diag.Textf("its %s is not that of the old files, and restoring it may let logins have more", setting)
		}
	case *acl.BindingRule:
		if c.isUnsettled(desired.AuthMethod) {
			return diag.Textf("it is meant for another config of auth method %q, which is left out", desired.AuthMethod)
		}
	}
	return diag.Text{}
}

// isUnsettled is true for an auth method that keeps a config under which logins may be, or look, other than the
// files mean. Those logins must gain nothing, and the rules that the files have may not fit them.
func (c *chooser) isUnsettled(method string) bool {
	existing, exists := c.Existing.Named(acl.AuthMethodKind, method).(*acl.AuthMethod)
	if !exists {
		return false
	}
	w := c.byObject[keyOf(existing)]
	return w != nil && w.isFinal && !existing.Config.Narrows(w.After.(*acl.AuthMethod).Config)
}

// undoneSetting names an option that somebody has changed by hand, and that the write may loosen.
func undoneSetting(declared, existing, desired *acl.AuthMethod) string {
	if declared == nil || existing == nil {
		return ""
	}
	isAsDeclared := existing.Config.WithoutCredentials().Equal(declared.Config.WithoutCredentials())
	livesLonger := existing.MaxTokenTTL != 0 && (desired.MaxTokenTTL == 0 || desired.MaxTokenTTL > existing.MaxTokenTTL)
	switch {
	case !desired.Config.Narrows(existing.Config) && !isAsDeclared:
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

package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// checkLimitedOptions refuses the options through which a file could reach what its own objects do not show.
func (c limitCheck) checkLimitedOptions(s scope) {
	limit := s.Limit
	for _, at := range s.authoritative {
		if limit.Files != "" && c.Request.Project == nil {
			c.refuse(at, "covers the whole estate, so a file under %s may not set it; set it in another", limit)
		}
	}
	ownMethods := map[string]bool{}
	var bindings []plan.BindingRuleSpec
	for _, d := range s.objects {
		spec, effect := d.spec, d.effect
		h := spec.Base()
		c.checkName(limit, h.At, plan.NameOf(spec))
		if spec.Kind() == acl.AuthMethodKind {
			ownMethods[strings.ToLower(plan.NameOf(spec))] = true
		}
		if binding, ok := spec.(plan.BindingRuleSpec); ok && effect.After != nil {
			binding.Rule = *effect.After.(*acl.BindingRule) // an omitted selector may keep its live value
			bindings = append(bindings, binding)
		}
		if plan.LinkModeOf(spec) != acl.ExactLinks {
			c.refuse(h.At.To("links"), "must be exact under %s; list all the links, and leave it out", limit)
		}
		if token, ok := spec.(plan.TokenSpec); ok {
			c.checkLimitedToken(limit, token, effect)
		}
	}
	for _, i := range s.issuers {
		c.checkName(limit, c.Request.Issuers[i].At, c.Request.Issuers[i].Name)
	}
	for _, binding := range bindings {
		if !ownMethods[strings.ToLower(binding.Rule.AuthMethod)] {
			c.checkLogins(limit, binding)
		}
	}
}

func (c limitCheck) checkName(limit plan.Limit, at diag.Path, name string) {
	if !strings.HasPrefix(name, limit.Names) {
		c.refuse(at.To("name"), "must start with %q under %s; choose such a name", limit.Names, limit)
	}
}

// checkLogins takes a rule for an auth method that others share. A deny that it binds would reach their logins too.
func (c limitCheck) checkLogins(limit plan.Limit, s plan.BindingRuleSpec) {
	method := s.Rule.AuthMethod
	i := slices.IndexFunc(limit.Logins, func(l plan.Logins) bool { return strings.EqualFold(l.AuthMethod, method) })
	switch {
	case limit.Logins == nil && c.Request.Project == nil:
	case i < 0:
		c.refuse(s.At.To("auth_method"), "%s allows no binding rule for %q, which its files do not declare; "+
			"have that auth method added to the limit's logins", limit, method)
	case !limit.MayBind(plan.Logins{AuthMethod: method, Selector: s.Rule.Selector}):
		c.refuse(s.At.To("selector"), "%s allows only the logins to %q where %s; write that selector, "+
			`and join anything more to it with "and"`, limit, method, limit.Logins[i].Selector)
	}
}

func (c limitCheck) checkLimitedToken(limit plan.Limit, s plan.TokenSpec, effect plan.Effect) {
	switch {
	case effect.Before != nil && acl.BuiltIn(effect.Before):
		c.refuse(s.At, "a file under %s may not list the anonymous token; list it in another", limit)
	case s.Token.ID != "":
		c.refuse(s.At.To("accessor_id"), "may not be used under %s; identify the token by its name", limit)
	}
	if s.Token.Secret != "" {
		c.refuse(s.At.To("secret_id"), "may not be used under %s; leave it out to have a secret made", limit)
	}

	switch file := s.SecretFile; {
	case !file.IsSet():
	case limit.SecretFiles == "":
		c.refuse(s.At.To("secret_file"),
			"%s allows no secret file; leave it out, or have secret_files added to the limit", limit)
	case !plan.IsWithin(limit.SecretFiles, filepath.Dir(file.Path)):
		c.refuse(s.At.To("secret_file"),
			"%s allows secret files only below %s; name a file there", limit, limit.SecretFiles)
	case !plan.IsWithin(limit.ResolvedSecretFiles, filepath.Dir(c.Files[file].Resolved)):
		c.refuse(s.At.To("secret_file"), "a symbolic link leads this file out of %s, which %s does not allow; "+
			"name a file that is really there", limit.SecretFiles, limit)
	}
}

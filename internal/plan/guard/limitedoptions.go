package guard

import (
	"path/filepath"

	"keyward/internal/acl"
	"keyward/internal/plan"
)

// checkLimitedOptions refuses the options through which a file could reach what its own objects do not show.
func (c limitCheck) checkLimitedOptions(limit plan.Limit) {
	for _, at := range c.Request.Authoritative {
		if limit.Files != "" && limit.Covers(at.Files()...) {
			c.refuse(at, "covers the whole estate, so a file under %s may not set it; set it in another", limit)
		}
	}
	for spec, effect := range c.limited(limit) {
		h := spec.Base()
		if plan.LinkModeOf(spec) != acl.ExactLinks {
			c.refuse(h.At.To("links"), "must be exact under %s; list all the links, and leave it out", limit)
		}
		if token, ok := spec.(plan.TokenSpec); ok {
			c.checkLimitedToken(limit, token, effect)
		}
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

package plan

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"keyward/internal/access/expect"
	"keyward/internal/access/lending"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Limit says what some files of an estate may grant at most.
type Limit struct {
	At diag.Path
	// Files is a clean path below an estate's folder. It is empty for the whole estate.
	Files  string
	AtMost *acl.Rules
	// SecretFiles is the only folder that the files may deliver secrets to. It is empty for none.
	SecretFiles string
	// ResolvedSecretFiles is where symbolic links lead that folder.
	ResolvedSecretFiles string
}

// String names the limit in a sentence.
func (l Limit) String() string {
	if l.Files == "" {
		return "the limit on the whole estate"
	}
	return fmt.Sprintf("the limit on %q", l.Files)
}

// Equal reports whether two limits mean the same.
func (l Limit) Equal(other Limit) bool {
	return l.Files == other.Files && l.SecretFiles == other.SecretFiles && l.AtMost.Set().Equal(other.AtMost.Set())
}

// Covers reports whether the limit holds for what some files declare together.
func (l Limit) Covers(files ...*diag.File) bool {
	return l.Files == "" || slices.ContainsFunc(files, func(file *diag.File) bool {
		return file != nil && isWithin(l.Files, file.Below)
	})
}

// isWithin reports whether a path is another one, or is below it.
func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// limits refuses a limit that has no effect, so that renaming a folder lifts none.
func (v *validator) limits(request Request) {
	for _, limit := range request.Limits {
		if !limit.Covers(request.Files...) {
			v.Errorf(limit.At.To("files"), "no file of the estate is at or below %q; give a path from the estate's folder, "+
				"or remove the limit", limit.Files)
		}
	}
}

// checkLimits vetoes a plan in which limited files declare more than they may. It judges them even if nothing changes.
func (b *builder) checkLimits() {
	if len(b.request.Limits) == 0 || !b.checkLimitsHaveOwner() || b.Problems.HasErrors() || !b.prepare() {
		return
	}
	// Which identities a binding rule is tried with depends on the limit.
	view := View{Estate: b.Desired}
	grants := make([][]grant, len(b.request.Limits))
	for i, limit := range b.request.Limits {
		grants[i] = b.grantsUnder(limit)
		for _, g := range grants[i] {
			view.Tokens = append(view.Tokens, g.token)
		}
	}
	view.Tokens = append(view.Tokens, lending.Lenders(b.Desired, view.Tokens)...)
	renamed := View{Estate: b.Existing}
	for _, limit := range b.request.Limits {
		for _, g := range b.renamedUnder(limit) {
			renamed.Tokens = append(renamed.Tokens, g.token)
		}
	}
	if !b.prepare(view, renamed) {
		return
	}
	loans := b.loansForLimits()
	for i, limit := range b.request.Limits {
		b.checkLimitedOptions(limit)
		b.checkLoans(limit, b.checkGrants(limit, grants[i]), loans)
		b.checkRenames(limit)
	}
}

// checkLimitsHaveOwner refuses a limit on some files where those could list any object that has no owner.
func (b *builder) checkLimitsHaveOwner() bool {
	i := slices.IndexFunc(b.request.Limits, func(limit Limit) bool { return limit.Files != "" })
	if i < 0 || b.request.IsOffline() || b.request.Sync().Owner != "" {
		return true
	}
	b.fail(b.request.Limits[i].At, "%s needs an owner, without which its files could take over any object that has "+
		"none; %s, and in the first run %s too", b.request.Limits[i], diag.Set(diag.Option("owner")), setAdopt)
	return false
}

// renamedUnder returns what the live objects grant that limited files name in renamed_from.
func (b *builder) renamedUnder(limit Limit) (grants []grant) {
	for spec := range b.limited(limit) {
		h := spec.Base()
		at := h.at("renamed_from")
		if earlier := b.Existing.Named(spec.Kind(), h.RenamedFrom); earlier != nil && h.RenamedFrom != spec.name() {
			grants = append(grants, grant{at: at, object: earlier, token: holderOf(earlier)})
		}
		if spec.Kind() == acl.TokenKind && h.RenamedFrom != spec.name() {
			for _, earlier := range b.tokens.byName[h.RenamedFrom] {
				grants = append(grants, grant{at: at, object: earlier, token: earlier})
			}
		}
	}
	return grants
}

// checkRenames vetoes the rename of an object that exceeds the limit, and so cannot have come from its files.
func (b *builder) checkRenames(limit Limit) {
	for _, g := range b.renamedUnder(limit) {
		if breach, found := expect.NewLimit(limit.AtMost, b.cluster).Breach(b.Existing, g.token); found {
			b.refuse(g.at, "%s exceeds %s: %s; leave renamed_from out, or narrow that %s first, under its present name",
				acl.Title(g.object), limit, breach, g.object.Kind())
		}
	}
}

// holderOf makes up a token that has one policy or role.
func holderOf(o acl.Object) *acl.Token {
	if o.Kind() == acl.RoleKind {
		return expect.RoleHolder(o)
	}
	return &acl.Token{Grants: acl.Grants{Policies: []acl.Link{acl.LinkTo(o)}}}
}

// grant is some access that a limited file declares, in the form of a token that has it.
type grant struct {
	at diag.Path
	// object is the policy, role, token or binding rule.
	object acl.Object
	token  *acl.Token
	// who is empty unless the token is that of a login.
	who string
}

// limited yields the specs that a limit covers, with what becomes of their objects.
func (b *builder) limited(limit Limit) iter.Seq2[Spec, Effect] {
	return func(yield func(Spec, Effect) bool) {
		for i, spec := range b.request.Specs {
			h := spec.Base()
			if limit.Covers(append(h.At.Files(), h.RulesFile)...) && !yield(spec, b.Effects[i]) {
				return
			}
		}
	}
}

func (b *builder) grantsUnder(limit Limit) (grants []grant) {
	checker := expect.NewLimit(limit.AtMost, b.cluster)
	var throughMethods []grant // they come last, so that a rule is reported at its own place if it has one
	for spec, effect := range b.limited(limit) {
		o, at := effect.After, spec.Base().At
		if o == nil {
			continue
		}
		switch o.Kind() {
		case acl.PolicyKind, acl.RoleKind:
			grants = append(grants, grant{at: at, object: o, token: holderOf(o)})
		case acl.TokenKind:
			grants = append(grants, grant{at: at, object: o, token: o.(*acl.Token)})
		case acl.BindingRuleKind:
			grants = append(grants, b.grantsOfRule(checker, at, o.(*acl.BindingRule))...)
		case acl.AuthMethodKind:
			// Its author decides who can log in, and so has whatever anybody's rules give its logins.
			for _, rule := range acl.Here[*acl.BindingRule](b.Desired) {
				if strings.EqualFold(rule.AuthMethod, o.Base().Name) {
					throughMethods = append(throughMethods, b.grantsOfRule(checker, at, rule)...)
				}
			}
		}
	}
	slices.SortStableFunc(grants, func(x, y grant) int { return cmp.Compare(x.object.Kind(), y.object.Kind()) })
	return append(grants, throughMethods...)
}

func (b *builder) grantsOfRule(checker expect.Limit, at diag.Path, rule *acl.BindingRule) (grants []grant) {
	for _, class := range checker.LoginsOfRule(b.Desired, rule) {
		grants = append(grants, grant{at, rule, class.Own, "for " + class.String() + ", "})
	}
	if login.BindsOutside(rule, b.request.IsOffline() && b.request.AllowsOutsideLinks(), b.Desired) {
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

// checkGrants reports each object once, and a policy without all its holders. It returns the grants that pass.
func (b *builder) checkGrants(limit Limit, grants []grant) (within []grant) {
	checker := expect.NewLimit(limit.AtMost, b.cluster)
	reported := map[acl.Object]bool{}
	for _, g := range grants {
		if reported[g.object] {
			continue
		}
		breach, found := checker.Breach(b.Desired, g.token)
		if !found {
			within = append(within, g)
		}
		if _, source := breach.Decision.Rule(); !found || source != nil && reported[source.Policy] {
			continue
		}
		reported[g.object] = true
		b.refuse(g.at, "%s exceeds %s: %s%s; grant less, or have the limit raised", acl.Title(g.object), limit, g.who, breach)
	}
	return within
}

// checkLimitedOptions vetoes the options through which a file could reach what its own objects do not show.
func (b *builder) checkLimitedOptions(limit Limit) {
	for _, at := range b.request.Authoritative {
		if limit.Files != "" && limit.Covers(at.Files()...) {
			b.refuse(at, "covers the whole estate, so a file under %s may not set it; set it in another", limit)
		}
	}
	for spec, effect := range b.limited(limit) {
		h := spec.Base()
		if LinkModeOf(spec) != acl.ExactLinks {
			b.refuse(h.at("links"), "must be exact under %s; list all the links, and leave it out", limit)
		}
		if token, ok := spec.(TokenSpec); ok {
			b.checkLimitedToken(limit, token, effect)
		}
	}
}

func (b *builder) checkLimitedToken(limit Limit, s TokenSpec, effect Effect) {
	switch {
	case effect.Before != nil && acl.BuiltIn(effect.Before):
		b.refuse(s.At, "a file under %s may not list the anonymous token; list it in another", limit)
	case s.Token.ID != "":
		b.refuse(s.at("accessor_id"), "may not be used under %s; identify the token by its name", limit)
	}
	if s.Token.Secret != "" {
		b.refuse(s.at("secret_id"), "may not be used under %s; leave it out to have a secret made", limit)
	}

	switch file := s.SecretFile; {
	case !file.IsSet():
	case limit.SecretFiles == "":
		b.refuse(s.at("secret_file"), "%s allows no secret file; leave it out, or have secret_files added to the limit", limit)
	case !isWithin(limit.SecretFiles, filepath.Dir(file.Path)):
		b.refuse(s.at("secret_file"), "%s allows secret files only below %s; name a file there", limit, limit.SecretFiles)
	case !isWithin(limit.ResolvedSecretFiles, filepath.Dir(b.snapshot.Files[file].Resolved)):
		b.refuse(s.at("secret_file"), "a symbolic link leads this file out of %s, which %s does not allow; "+
			"name a file that is really there", limit.SecretFiles, limit)
	}
}

package guard

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
	"keyward/internal/plan/vet"
)

// need is a feature that the server must have.
type need struct {
	acl.Feature
	at diag.Path
	// onlyWarn turns the failure into a warning.
	onlyWarn bool
}

// needsOf returns what the request's rules need, what each write does, and what the changes do as a whole.
func needsOf(p *plan.Plan, writes []plan.Listed) (needs []need) {
	for i, spec := range p.Request.Specs {
		text, allowIgnored := rulesOf(spec)
		if text == nil || p.Effects[i].After == nil {
			continue
		}
		for _, feature := range acl.RuleFeatures(text.Set()) {
			needs = append(needs, need{feature, spec.Base().At.To("rules"), allowIgnored || feature.Harmless})
		}
	}
	for _, write := range writes {
		for _, feature := range acl.Features(write.After) {
			needs = append(needs, need{Feature: feature, at: write.At})
		}
	}
	needs = append(needs, needsOfMesh(p)...)
	if slices.ContainsFunc(p.Changes, func(c acl.Change) bool { return c.Object().IsLocal() }) {
		needs = append(needs, need{Feature: acl.LocalChange})
	}
	return needs
}

// needsOfMesh leaves it to a server to say whether it has intentions at all.
func needsOfMesh(p *plan.Plan) (needs []need) {
	if p.Request.IsOffline() && len(p.Request.Intentions) > 0 {
		needs = append(needs, need{Feature: mesh.Supported, at: p.Request.Intentions[0].At})
	}
	for _, listed := range p.Mesh.Listed {
		if listed.Differs && listed.After != nil {
			for _, feature := range listed.After.Features() {
				needs = append(needs, need{Feature: feature, at: listed.At})
			}
		}
	}
	isDeleted := func(destination string) bool { return p.Mesh.Desired.Entry(destination).IsEmpty() }
	if slices.ContainsFunc(p.Mesh.Destinations(), isDeleted) {
		needs = append(needs, need{Feature: mesh.LastRemoval})
	}
	return needs
}

// rulesOf returns the rules that a spec wants stored, or nil.
func rulesOf(spec plan.Spec) (text *acl.Rules, allowIgnored bool) {
	if s, ok := spec.(plan.PolicySpec); ok && s.Given.Has(acl.RulesField) {
		return s.Policy.Rules, s.AllowIgnoredRules
	}
	if s, ok := spec.(plan.TokenWithRulesSpec); ok && !s.Management {
		return s.Rules, s.AllowIgnoredRules
	}
	return nil, false
}

// missingFacts asks for what the checks need to know about the server, and for nothing else.
func missingFacts(server plan.Server, needs []need, writes []plan.Listed) (missing plan.Missing) {
	isAsked := map[string]bool{}
	ask := func(feature acl.Feature) {
		if _, isKnown := server.Lacks[feature.Name]; !isKnown && !isAsked[feature.Name] {
			isAsked[feature.Name] = true
			missing.Features = append(missing.Features, feature)
		}
	}
	for _, n := range needs {
		ask(n.Feature)
	}
	for _, write := range writes {
		if server.Templates == nil && acl.UsesTemplates(write.After) {
			missing.Templates = true
		}
		if write.After.Kind() == acl.AuthMethodKind {
			ask(acl.EnterpriseEdition)
		}
	}
	return missing
}

// whyLacking says why the server lacks a feature. It returns "" if the server has it, or might.
func whyLacking(p *plan.Plan, feature acl.Feature) string {
	if p.Request.IsOffline() {
		return feature.LackedBy("the release given", *p.Server.Release)
	}
	return p.Server.Lacks[feature.Name]
}

// ServerAccepts fails a plan that the server would refuse a part of.
func ServerAccepts(p *plan.Plan) (r Result) {
	writes := p.Writes()
	needs := needsOf(p, writes)
	if missing := missingFacts(p.Server, needs, writes); !missing.IsEmpty() && !p.Request.IsOffline() {
		return Result{Missing: missing}
	}
	for _, n := range needs {
		switch reason := whyLacking(p, n.Feature); {
		case reason == "":
		case n.onlyWarn:
			r.Problems.Auditedf(diag.Place{Path: n.at}, "%s; it has no effect there", reason)
		default:
			r.fail(n.at, "%s", reason)
		}
	}
	if len(writes) == 0 {
		return r
	}
	server := vet.Server{
		Release:   *p.Server.Release,
		Templates: p.Server.Templates,
		Now:       p.Now,
		Community: whyLacking(p, acl.EnterpriseEdition) != "",
	}
	if len(server.Templates) == 0 {
		server.Templates = acl.BuiltInTemplates(server.Release)
	}
	for _, w := range writes {
		problems := vet.Change(server, p.Desired, w.Change)
		for i := range problems {
			problems[i].At.Path = asWritten(p, w.After, problems[i].At.Path)
		}
		r.Problems.Add(problems.Under(w.At)...)
	}
	return r
}

// asWritten spells the key in a path such as config.JWKSURL as the task does.
func asWritten(p *plan.Plan, method acl.Object, path diag.Path) diag.Path {
	if len(path) < 2 || path[0] != "config" {
		return path
	}
	i := slices.IndexFunc(p.Effects, func(effect plan.Effect) bool { return effect.After == method })
	if i < 0 {
		return path
	}
	spec, _ := p.Request.Specs[i].(plan.AuthMethodSpec)
	key, _ := path[1].(string)
	for given := range spec.Method.Config {
		if acl.FoldKey(given) == acl.FoldKey(key) {
			return diag.Path{"config", given}.To(path[2:]...)
		}
	}
	return path
}

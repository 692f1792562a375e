package plan

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan/vet"
)

// need is a feature that the server must have.
type need struct {
	acl.Feature
	at diag.Path
	// onlyWarn turns the refusal into a warning.
	onlyWarn bool
}

// write is a create or an update, with the place of its spec in the task.
type write struct {
	acl.Change
	at diag.Path
}

func (b *builder) noteWrite(h Header, change acl.Change) {
	b.writes = append(b.writes, write{change, h.At})
	for _, feature := range acl.Features(change.After) {
		b.needs = append(b.needs, need{Feature: feature, at: h.At})
	}
}

// allNeeds adds what the changes need as a whole to what each of them needs.
func (b *builder) allNeeds() []need {
	if slices.ContainsFunc(b.Changes, func(c acl.Change) bool { return c.Object().IsLocal() }) {
		return append(slices.Clip(b.needs), need{Feature: acl.LocalChange})
	}
	return b.needs
}

// requireServerFacts asks for what the later checks need to know about the server, and for nothing else.
func (b *builder) requireServerFacts() {
	if b.request.IsOffline() {
		return
	}
	server := b.snapshot.Server
	for _, n := range b.allNeeds() {
		b.requireFeature(n.Feature)
	}
	for _, w := range b.writes {
		if server.Release == nil {
			b.missing.Release = true
		}
		if server.Templates == nil && acl.UsesTemplates(w.After) {
			b.missing.Templates = true
		}
		if w.After.Kind() == acl.AuthMethodKind {
			b.requireFeature(acl.EnterpriseEdition)
		}
	}
	b.missing.Cluster = server.Cluster == nil && b.evaluatesAccess()
}

func (b *builder) requireFeature(feature acl.Feature) {
	_, known := b.snapshot.Server.Lacks[feature.Name]
	asked := slices.ContainsFunc(b.missing.Features, func(f acl.Feature) bool { return f.Name == feature.Name })
	if !known && !asked {
		b.missing.Features = append(b.missing.Features, feature)
	}
}

// whyLacking says why the server lacks a feature. It returns "" if the server has it, or might.
func (b *builder) whyLacking(feature acl.Feature) string {
	if b.request.IsOffline() {
		return feature.LackedBy("the release given", *b.snapshot.Server.Release)
	}
	return b.snapshot.Server.Lacks[feature.Name]
}

// checkServer refuses what the server would refuse.
func (b *builder) checkServer() {
	for _, n := range b.allNeeds() {
		switch reason := b.whyLacking(n.Feature); {
		case reason == "":
		case n.onlyWarn:
			b.Problems.Auditedf(diag.Place{Path: n.at}, "%s; it has no effect there", reason)
		default:
			b.fail(n.at, "%s", reason)
		}
	}
	if len(b.writes) == 0 {
		return
	}
	server := vet.Server{
		Release:   *b.snapshot.Server.Release,
		Templates: b.snapshot.Server.Templates,
		Community: b.whyLacking(acl.EnterpriseEdition) != "",
	}
	if len(server.Templates) == 0 {
		server.Templates = acl.BuiltInTemplates(server.Release)
	}
	for _, w := range b.writes {
		problems := vet.Change(server, b.Desired, w.Change)
		for i := range problems {
			problems[i].At.Path = b.asWritten(w, problems[i].At.Path)
		}
		b.Problems.Add(problems.Under(w.at)...)
	}
}

// asWritten spells the key in a path such as config.JWKSURL as the task does.
func (b *builder) asWritten(w write, path diag.Path) diag.Path {
	if len(path) < 2 || path[0] != "config" {
		return path
	}
	key, _ := path[1].(string)
	for given := range b.givenConfigs[w.After] {
		if acl.FoldKey(given) == acl.FoldKey(key) {
			return diag.Path{"config", given}.To(path[2:]...)
		}
	}
	return path
}

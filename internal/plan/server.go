package plan

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/release"
	"keyward/internal/vet"
)

// Server is what can be learned of the Consul that is to store a plan.
type Server interface {
	// Lacks says why the server cannot do something; "" if it can, or will not tell.
	Lacks(ctx context.Context, feature acl.Feature) (string, error)
	Release(ctx context.Context) (release.Range, error)
	// Templates returns the templates that the server lists, or nil.
	Templates(ctx context.Context) (acl.TemplateCatalog, error)
}

// namedRelease is the Server of an offline plan, of which at most the release is known.
type namedRelease release.Range

func (r namedRelease) Lacks(_ context.Context, feature acl.Feature) (string, error) {
	return feature.LackedBy("the release given", release.Range(r)), nil
}

func (r namedRelease) Release(context.Context) (release.Range, error) { return release.Range(r), nil }

func (namedRelease) Templates(context.Context) (acl.TemplateCatalog, error) { return nil, nil }

// need is a feature that the server must have.
type need struct {
	acl.Feature
	at []any
	// lenient turns the refusal into a warning.
	lenient bool
}

// write is a create or an update, with where its spec stands in the task.
type write struct {
	acl.Change
	at []any
}

// checkServer refuses what the server would.
func (p *Plan) checkServer(ctx context.Context, server Server) error {
	if err := p.checkNeeds(ctx, server); err != nil || len(p.writes) == 0 {
		return err
	}
	facts, err := p.describe(ctx, server)
	if err != nil {
		return err
	}
	for _, w := range p.writes {
		for _, issue := range vet.Change(facts, p.After, w.Change) {
			p.Problems = append(p.Problems, Problem{
				At: slices.Concat(w.at, p.asWritten(w, issue.At.Path)), Line: issue.At.Line, Column: issue.At.Column,
				Message: issue.Message, Warning: issue.Warning,
			})
		}
	}
	return nil
}

func (p *Plan) checkNeeds(ctx context.Context, server Server) error {
	if slices.ContainsFunc(p.Changes, func(c acl.Change) bool { return acl.IsLocal(c.Object()) }) {
		p.needs = append(p.needs, need{Feature: acl.LocalChange})
	}
	for _, n := range p.needs {
		switch reason, err := server.Lacks(ctx, n.Feature); {
		case err != nil:
			return err
		case reason != "" && n.lenient:
			p.warn(n.at, "%s; it has no effect there", reason)
		case reason != "":
			p.refuse(n.at, "%s", reason)
		}
	}
	return nil
}

// describe asks the server only for what the plan's writes depend on.
func (p *Plan) describe(ctx context.Context, server Server) (facts vet.Server, err error) {
	if facts.Release, err = server.Release(ctx); err != nil {
		return facts, err
	}
	if slices.ContainsFunc(p.writes, func(w write) bool { return acl.UsesTemplates(w.After) }) {
		if facts.Templates, err = server.Templates(ctx); err != nil {
			return facts, err
		}
	}
	if facts.Templates == nil {
		facts.Templates = acl.BuiltInTemplates(facts.Release)
	}
	if slices.ContainsFunc(p.writes, func(w write) bool { return w.After.Kind() == acl.AuthMethodKind }) {
		reason, err := server.Lacks(ctx, acl.Feature{Enterprise: true})
		facts.Community = reason != ""
		return facts, err
	}
	return facts, nil
}

// asWritten spells the key in a path such as config.JWKSURL as the task does.
func (p *Plan) asWritten(w write, path []any) []any {
	if len(path) < 2 || path[0] != "config" {
		return path
	}
	key, _ := path[1].(string)
	for given := range p.givenConfigs[w.After] {
		if acl.FoldKey(given) == acl.FoldKey(key) {
			return slices.Concat([]any{"config", given}, path[2:])
		}
	}
	return path
}

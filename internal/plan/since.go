package plan

import (
	"cmp"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// Since is the estate as it was last applied. A sync that has it gives nobody an access that the change does not.
type Since struct {
	// Declared is what that estate makes of an empty cluster.
	Declared *acl.Estate
	// Mesh has its intentions, with the default that a diff of the files assumes.
	Mesh *mesh.Mesh
	// Restore names the objects that are written all the same.
	Restore []Reference

	tokens *tokenIndex
	// files has the file of each object, by its title.
	files map[string]string
}

// NewSince takes the plan that makes the older estate in an empty cluster, and what the task states of the real one.
func NewSince(older *Plan, stated acl.Overrides, restore []Reference) *Since {
	s := &Since{Declared: older.Desired, Restore: restore, tokens: newTokenIndex(older.Desired)}
	s.Mesh = older.Mesh.Desired.Only(older.Mesh.Desired.All()).Under(stated.Apply(acl.ClusterConfig{}))
	s.files = map[string]string{}
	for _, listed := range older.Mesh.Listed {
		s.files[listed.Intention().Title()] = fileName(listed.At)
	}
	for _, write := range older.Writes() {
		s.files[acl.Title(write.After)] = fileName(write.At)
	}
	return s
}

// Reference names an object as the result drift does.
type Reference struct {
	At diag.Path
	// Kind means nothing for an intention.
	Kind        acl.Kind
	IsIntention bool
	Name        string
}

// MeansIntention takes the name with or without the spaces around its arrow.
func (r Reference) MeansIntention(pair mesh.Pair) bool {
	return r.IsIntention && (r.Name == pair.Name() || r.Name == pair.Source.String()+"=>"+pair.Destination)
}

// Means also takes the name of a binding rule after that of its auth method and a slash.
func (r Reference) Means(o acl.Object) bool {
	rule, isRule := o.(*acl.BindingRule)
	isQualified := isRule && r.Name == rule.AuthMethod+"/"+rule.Label()
	return !r.IsIntention && o.Kind() == r.Kind && (nameKey(r.Kind, r.Name) == nameKey(r.Kind, o.Label()) || isQualified)
}

// TokenFor returns the token that the older estate has for a spec, or nil. So does a nil Since.
// existing is the token that the spec has found, if any.
func (s *Since) TokenFor(spec TokenSpec, existing *acl.Token) *acl.Token {
	if s == nil {
		return nil
	}
	given := spec.withAnonymousResolved().Token
	if existing != nil {
		given.ID = existing.ID
	}
	return cmp.Or(
		s.tokens.byName[given.Name].newest(),
		s.tokens.byName[spec.RenamedFrom].newest(),
		s.Declared.Token(given.ID),
		s.tokens.bySecret[given.Secret],
	)
}

// Declares reports whether the older estate has an object of that name. It is false for a nil Since.
func (s *Since) Declares(o acl.Object) bool {
	if s == nil {
		return false
	}
	_, isDeclared := s.files[acl.Title(o)]
	return isDeclared
}

// fileName is empty for a place in a task.
func fileName(at diag.Path) string {
	if file, _ := at.File(); file != nil {
		return file.Name
	}
	return ""
}

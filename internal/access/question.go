package access

import (
	"fmt"
	"strings"

	"keyward/internal/access/cachekey"
	"keyward/internal/acl/rules"
)

// Intention is the resource that the intentions attribute of service rules governs.
const Intention = rules.Intention

// Resources lists what can be asked about.
var Resources = []rules.Resource{
	rules.ACL, rules.Key, rules.Service, Intention, rules.Node, rules.Agent, rules.Event, rules.Query, rules.Session,
	rules.Operator, rules.Keyring, rules.Mesh, rules.Peering,
}

// IsNamed reports whether questions about a resource carry a name.
func IsNamed(resource rules.Resource) bool { return resource == Intention || resource.IsNamed() }

// Levels lists the kinds of access that a resource has, least first.
func Levels(resource rules.Resource) []rules.Level {
	if resource == rules.Key {
		return []rules.Level{rules.Read, rules.List, rules.Write}
	}
	return []rules.Level{rules.Read, rules.Write}
}

// NameMatch is one name, or every name that starts with it.
type NameMatch struct {
	Name   string
	Prefix bool
}

// AddMatchTo adds the match to a cache key.
func (r NameMatch) AddMatchTo(k *cachekey.Key) {
	k.Text(r.Name)
	k.Flag(r.Prefix)
}

// Has reports whether a name matches.
func (r NameMatch) Has(name string) bool {
	return name == r.Name || r.Prefix && strings.HasPrefix(name, r.Name)
}

// Describe words the match, as in `keys under "a/"`.
func (r NameMatch) Describe(resource rules.Resource) string {
	switch {
	case !IsNamed(resource):
		return string(resource)
	case !r.Prefix:
		return fmt.Sprintf("%s %q", resource, r.Name)
	case r.Name == "":
		return "all " + plural(resource)
	}
	return fmt.Sprintf("%s under %q", plural(resource), r.Name)
}

func plural(resource rules.Resource) string {
	if resource == rules.Query {
		return "queries"
	}
	return string(resource) + "s"
}

// Compare puts a match after the matches that contain it.
func (r NameMatch) Compare(other NameMatch) int {
	switch {
	case r.Name != other.Name, r.Prefix == other.Prefix:
		return strings.Compare(r.Name, other.Name)
	case r.Prefix:
		return -1
	}
	return 1
}

// Question asks for one kind of access to some names of a resource.
type Question struct {
	Resource rules.Resource
	NameMatch
	Level rules.Level
}

func (q Question) String() string { return string(q.Level) + " " + q.Describe(q.Resource) }

// Target is that of a rule for exactly the question's names.
func (q Question) Target() rules.Target {
	return rules.Target{Resource: Governing(q.Resource), Name: q.Name, Prefix: q.Prefix}
}

// ForName asks the same about one name.
func (q Question) ForName(name string) Question {
	q.NameMatch = NameMatch{Name: name}
	return q
}

// AnyName asks about every name of a resource.
func AnyName(resource rules.Resource, level rules.Level) Question {
	return Question{resource, NameMatch{Prefix: IsNamed(resource)}, level}
}

// Administration is the access that makes a token an administrator, which can give itself any other.
var Administration = Question{Resource: rules.ACL, Level: rules.Write}

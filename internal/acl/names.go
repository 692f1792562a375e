package acl

import (
	"fmt"
	"regexp"
)

// Naming is the rule that Consul has for one kind of name.
type Naming struct {
	pattern *regexp.Regexp
	length  int
	allowed string
}

const wordCharacters = `letters, digits, "-" and "_"`

// The namings.
var (
	PolicyNames   = Naming{regexp.MustCompile(`^[\w-]+/?[\w-]*$`), 128, wordCharacters}
	RoleNames     = Naming{regexp.MustCompile(`^[\w-]+$`), 256, wordCharacters}
	MethodNames   = Naming{RoleNames.pattern, 128, wordCharacters}
	IdentityNames = Naming{
		regexp.MustCompile(`^[a-z0-9]([a-z0-9_-]*[a-z0-9])?$`), 256,
		`lower-case letters and digits, with "-" and "_" between them`,
	}
)

// Accepts reports whether Consul accepts a name.
func (n Naming) Accepts(name string) bool {
	return len(name) <= n.length && n.pattern.MatchString(name)
}

func (n Naming) String() string { return fmt.Sprintf("up to %d %s", n.length, n.allowed) }

// Names returns those of some objects, in their order.
func Names[T Object](objects []T) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Base().Name
	}
	return names
}

package acl

import (
	"fmt"
	"regexp"
)

// Naming is what Consul takes as one kind of name.
type Naming struct {
	pattern *regexp.Regexp
	length  int
	allowed string
}

// The namings.
var (
	PolicyNames   = Naming{regexp.MustCompile(`^[\w-]+/?[\w-]*$`), 128, `letters, digits, "-" and "_"`}
	RoleNames     = Naming{regexp.MustCompile(`^[\w-]+$`), 256, PolicyNames.allowed}
	MethodNames   = Naming{RoleNames.pattern, 128, PolicyNames.allowed}
	IdentityNames = Naming{regexp.MustCompile(`^[a-z0-9]([a-z0-9_-]*[a-z0-9])?$`), 256, `lower-case letters and digits, with "-" and "_" between them`}
)

// Takes reports whether Consul takes a name.
func (n Naming) Takes(name string) bool { return len(name) <= n.length && n.pattern.MatchString(name) }

func (n Naming) String() string { return fmt.Sprintf("up to %d %s", n.length, n.allowed) }

package query

import (
	"fmt"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/spelling"
	"keyward/internal/plan/vet"
)

// LoginQuery asks what a login would get.
type LoginQuery struct {
	AuthMethod string
	// Claims are those of a JWT, as decoded JSON.
	Claims map[string]any
	Now    time.Time
}

// ExplainedLogin is the answer to a LoginQuery.
type ExplainedLogin struct {
	vet.Attempt
	AuthMethod string
	// Access is nil if the login is refused.
	Access *access.Access
}

// Unread returns the objects that the query needs, and that their list entries do not show in full.
func (q Query) Unread(estate *acl.Estate) []acl.Object {
	if q.Login == nil {
		return nil
	}
	if method := estate.Named(acl.AuthMethodKind, q.Login.AuthMethod); method != nil && method.Base().IsListEntry {
		return []acl.Object{method}
	}
	return nil
}

// try returns an error if the estate has no such auth method, or if it takes no JWT.
func (q LoginQuery) try(estate *acl.Estate, datacenter string) (vet.Attempt, error) {
	method, found := estate.Named(acl.AuthMethodKind, q.AuthMethod).(*acl.AuthMethod)
	if !found {
		var names []string
		for _, other := range acl.Here[*acl.AuthMethod](estate) {
			names = append(names, other.Name)
		}
		hint := spelling.Hint(q.AuthMethod, names)
		return vet.Attempt{}, fmt.Errorf("this datacenter has no auth method %q%s", q.AuthMethod, hint)
	}
	return vet.TryLogin(estate, method, q.Claims, datacenter, q.Now)
}

func (v evaluation) explainLogin(q LoginQuery) *ExplainedLogin {
	attempt, err := q.try(v.estate, v.cluster.Datacenter)
	if err != nil {
		v.report.Problems.Errorf(diag.Path{diag.Option("login")}, "%v", err)
		return nil
	}
	explained := &ExplainedLogin{Attempt: attempt, AuthMethod: q.AuthMethod}
	if attempt.Token != nil {
		explained.Access = access.Of(v.estate, v.cluster, attempt.Token)
	}
	return explained
}

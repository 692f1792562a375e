package guard

import (
	"maps"
	"slices"
	"strconv"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Registrations warns of the services that a token may have registered, and that it will no longer be able
// to write. Consul does not say which token registered a service.
func Registrations(p *plan.Plan) (r Result) {
	if len(p.Access) == 0 || p.Request.IsOffline() || p.Problems.HasErrors() || len(p.Refusals) > 0 {
		return r
	}
	cluster, missing := p.ClusterFor()
	if !missing.IsEmpty() {
		return Result{Missing: missing}
	}
	losses := slices.DeleteFunc(slices.Clone(p.Access), func(change diff.Change) bool {
		isHere := change.Datacenters == nil || slices.Contains(change.Datacenters, cluster.Datacenter)
		isAboutWrite := change.Resource == rules.Service && slices.Contains(change.Levels, rules.Write)
		return change.Direction == diff.Gains || !isHere || !isAboutWrite && change.Resource != ""
	})
	if len(losses) == 0 {
		return r
	}
	if p.Server.Services == nil {
		return Result{Missing: plan.Missing{Services: true}}
	}
	caller := access.Of(p.Existing, cluster, p.Existing.Caller())
	servicesOf := map[*acl.Token][]string{}
	for _, loss := range losses {
		services := servicesIn(p.Server.Services, loss.Delta, caller)
		for _, token := range loss.Tokens {
			// Where it is not known what a token that stays loses, the change of access has said all that can be said.
			if !p.IsNew(token) && (loss.Direction == diff.Loses || p.Desired.Token(token.ID) == nil) && len(services) > 0 {
				servicesOf[token] = append(servicesOf[token], services...)
			}
		}
	}
	byName := func(a, b *acl.Token) int { return acl.Compare(a, b) }
	for _, token := range slices.SortedFunc(maps.Keys(servicesOf), byName) {
		r.warn(nil, "%s may have registered the services %s. An agent keeps using the token that registered "+
			"a service, and once that may no longer write it, a check that starts to fail stays passing in the catalog; "+
			"register them again with another secret, or deregister them first",
			acl.Title(token), diag.Abridge(acl.Sorted(servicesOf[token]), strconv.Quote))
	}
	return r
}

// servicesIn returns the registered services that a loss is about.
// Where the caller cannot see the catalog, it goes by the name that the loss has.
func servicesIn(registered []string, loss diff.Delta, caller *access.Access) []string {
	isHidden := caller.Decide(rules.Service, loss.Name, rules.Read).Verdict() != access.Allowed ||
		caller.Decide(rules.Node, "", rules.Read).Verdict() != access.Allowed
	if loss.Resource != "" && !loss.Prefix && isHidden {
		return []string{loss.Name}
	}
	return slices.DeleteFunc(slices.Clone(registered), func(name string) bool {
		// The servers register the service consul themselves.
		return name == "consul" || loss.Resource != "" && !loss.Covers(name)
	})
}

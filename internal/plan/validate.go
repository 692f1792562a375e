package plan

import (
	"regexp"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Validate returns the problems that a request has on any cluster. It also takes a request that was
// decoded from invalid input, so that a user sees all the problems at once.
func Validate(request Request) diag.List {
	v := &validator{isOneObject: request.IsOneObject(), inProject: request.Project != nil}
	v.isRealRun = request.Mode() == Apply
	sync := request.Sync()
	if sync.Prune && sync.Owner == "" {
		v.Errorf(diag.Path{diag.Option("prune")}, "needs %s, which tells this estate's objects from all others",
			diag.Option("owner"))
	}
	if len(sync.AdoptFrom) > 0 && sync.Owner == "" {
		v.Errorf(diag.Path{AdoptFrom}, "needs %s, which is the new owner", diag.Option("owner"))
	}
	for _, spec := range request.Specs {
		spec.validate(v)
		if request.IsAuthoritative() {
			v.authoritative(spec)
		}
	}
	for _, issuer := range request.Issuers {
		issuer.validate(v)
	}
	for _, intention := range request.Intentions {
		intention.validate(v)
	}
	v.renames(request.Specs)
	v.limits(request)
	return v.List
}

type validator struct {
	diag.List
	isOneObject, inProject, isRealRun bool
}

// namedObject checks what the kinds with unique names have in common.
func (v *validator) namedObject(h Header, meta acl.Meta, naming acl.Naming) {
	if meta.Name == "" && !h.Invalid {
		v.Errorf(h.at("name"), "is required")
	}
	v.name(h.at("name"), meta.Name, naming)
	v.noMarker(h.at("description"), meta.Description)
}

// name passes over an empty name, which decoding has already reported.
func (v *validator) name(at diag.Path, name string, naming acl.Naming) {
	if name != "" && !naming.Accepts(name) {
		v.Errorf(at, "%q is not a name that Consul takes; use %s", name, naming)
	}
}

// noMarker keeps a task from forging a marker, or from copying one by accident.
func (v *validator) noMarker(at diag.Path, description string) {
	if text, _ := acl.SplitMarker(description); text != description {
		v.Errorf(at, `ends in a "[keyward ...]" marker, which Keyward keeps itself; leave that part out`)
	}
}

func (v *validator) identities(h Header, grants acl.Grants) {
	for i, service := range grants.Services {
		v.name(h.at("service_identities", i, "service_name"), service.Name, acl.IdentityNames)
		v.datacenters(h.at("service_identities", i, "datacenters"), service.Datacenters...)
	}
	for i, node := range grants.Nodes {
		v.name(h.at("node_identities", i, "node_name"), node.Name, acl.IdentityNames)
		v.datacenters(h.at("node_identities", i, "datacenter"), node.Datacenter)
	}
	for i, template := range grants.Templates {
		v.datacenters(h.at("templated_policies", i, "datacenters"), template.Datacenters...)
	}
}

// datacenterName is what an agent accepts as the name of its datacenter, once it has put that in lower case.
var datacenterName = regexp.MustCompile(`^[a-z0-9_-]*$`)

// datacenters warns of the names that the server would store, although they can never match.
func (v *validator) datacenters(at diag.Path, names ...string) {
	for _, name := range names {
		if !datacenterName.MatchString(name) {
			v.Warnf(at, "no datacenter can have the name %q, so nothing applies there, not even a deny; "+
				"write each name on its own, and in lower case", name)
		}
	}
}

// noSecretIn warns of a name or description that holds the token's own secret.
func (v *validator) noSecretIn(at diag.Path, text, secret string) {
	if acl.Reveals(text, secret) {
		v.Warnf(at, `holds the token's secret, which Consul then shows to anybody with acl = "read"; `+
			"choose another, and replace the token")
	}
}

func (v *validator) secret(at diag.Path, secret string) {
	if secret == acl.PendingSecret {
		v.pending(at)
	} else if err := acl.CheckSecret(secret); err != nil {
		v.Errorf(at, "%v", err)
	}
}

// unidentifiedToken reports a token for which the task gives none of the options that could identify it.
func (v *validator) unidentifiedToken(h Header, options ...string) {
	choice := strings.Join(options, " or ")
	switch {
	case h.Invalid:
	case !v.isOneObject || h.Absent:
		v.Errorf(h.At, "nothing identifies the token; give %s", choice)
	default:
		v.Warnf(h.At, "nothing identifies the token, so every run creates another; give %s", choice)
	}
}

package audit

import (
	"maps"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// This file has the checks of the service mesh.

var meshIDs = []ID{OpenMesh, BlockedUpstream, UnknownService}

func (a *auditor) checkMesh() {
	if a.Mesh == nil || a.Mesh.IsOff {
		return
	}
	if why := a.Mesh.WhyUnseen(); !why.IsEmpty() {
		a.skipAccess(High, diag.Textf("the intentions were not read: %s", why), meshIDs...)
		return
	}
	intentions := a.Mesh.All()
	whyNoCatalog := diag.Plain("the catalog can be seen only on a cluster")
	if a.Catalog != nil {
		whyNoCatalog = a.Catalog.WhyUnseen()
	}
	hasProxy := a.Catalog != nil && a.Catalog.HasProxy
	if len(intentions) == 0 && !hasProxy {
		if !a.Offline && !whyNoCatalog.IsEmpty() && a.Mesh.Default != release.No {
			a.skipAccess(High, diag.Textf("it is not known whether the mesh is in use: %s", whyNoCatalog), meshIDs...)
		}
		return
	}
	a.checkOpenMesh(intentions)
	a.checkUpstreams()
	if whyNoCatalog.IsEmpty() {
		a.checkServiceNames(intentions)
	} else {
		a.skip(whyNoCatalog, BlockedUpstream, UnknownService)
	}
}

func intentionSubject(pair mesh.Pair) Subject { return Subject{mesh.Kind, pair.Name()} }

func (a *auditor) checkOpenMesh(intentions []*mesh.Intention) {
	const fix = `Allow what is needed (keyward export --upstreams finds that), and then deny the rest ` +
		`with {source: "*", destination: "*", action: deny}.`
	switch d := a.Mesh.Decide(mesh.Between(mesh.Any, mesh.Any)); d.Verdict {
	case mesh.Allowed:
		open := Finding{ID: OpenMesh, Severity: High, Subject: cluster, Fix: fix}
		open.Message = diag.Plain("Every service may connect to every other, unless an intention denies it.")
		open.Evidence.Rule = "the default for intentions is allow"
		if d.By != nil {
			open.Subject, open.Evidence.Rule = intentionSubject(d.By.Pair), "action: allow"
		}
		a.add(open)
	case mesh.Unknown, mesh.Partial:
		a.skipAccess(High, diag.Textf("a connection between any two services is %s", d.Reason()), OpenMesh)
	case mesh.Denied:
	}
	for _, i := range intentions {
		if i.Permissions == "" || i.Permissions.MatchAll() {
			continue
		}
		switch a.Mesh.Default {
		case release.Yes:
			a.add(Finding{
				ID: OpenMesh, Severity: High, Subject: intentionSubject(i.Pair), cause: anyEvidence("permissions"),
				Message: diag.Plain("A request that matches none of the permissions is let through, " +
					"because the default decides about it, and not another intention."),
				Fix: "End the permissions with {action: deny, http: {path_prefix: /}}, or make deny the servers' default.",
			})
		case release.Unknown:
			a.skipAccess(High, diag.Textf("the default, which decides where no permission matches, could not be learned; %s",
				diag.Set(diag.Option("default_intention_policy"))), OpenMesh)
		case release.No:
		}
	}
}

func (a *auditor) checkUpstreams() {
	if a.Catalog == nil {
		return
	}
	for _, upstream := range a.Catalog.Upstreams {
		switch d := a.Mesh.Decide(upstream); d.Verdict {
		case mesh.Denied:
			a.add(Finding{
				ID: BlockedUpstream, Severity: Medium, Subject: Subject{"upstream", upstream.Name()},
				Evidence: Evidence{Rule: d.Reason().String()},
				Message:  diag.Plain("A registered proxy declares this upstream, and its connections are refused."),
				Fix:      "Allow the connection, or take the upstream out of the proxy's registration.",
			})
		case mesh.Unknown:
			a.skipAccess(Medium, diag.Textf("the connection of an upstream is %s", d.Reason()), BlockedUpstream)
		case mesh.Allowed, mesh.Partial:
		}
	}
}

// checkServiceNames passes over the sources of peers, which are in another catalog.
func (a *auditor) checkServiceNames(intentions []*mesh.Intention) {
	known := a.serviceNames()
	for _, i := range intentions {
		names := []string{i.Destination}
		if i.Source.IsLocal() {
			names = append(names, i.Source.Name)
		}
		for _, name := range names {
			if known[name] || name == mesh.Any {
				continue
			}
			f := Finding{ID: UnknownService, Severity: Low, Subject: intentionSubject(i.Pair), Evidence: Evidence{Rule: name}}
			if i.Action == mesh.Deny {
				f.Severity = Medium // the service that it was meant for is not kept out
			}
			f.Message = diag.Textf("Neither the catalog nor any rule or identity has a service %q.", name)
			f.Fix = "Correct the name, or remove the intention. If the service is only not running, waive this."
			a.add(f)
		}
	}
}

func (a *auditor) serviceNames() map[string]bool {
	known := maps.Clone(a.Catalog.Services)
	for o := range a.Estate.Objects() {
		grants := acl.GrantsOf(o)
		for _, identity := range grants.Services {
			known[identity.Name] = true
		}
		for _, template := range grants.Templates {
			known[template.Variables["name"]] = true
		}
		if rule, isRule := o.(*acl.BindingRule); isRule && rule.BindType == "service" {
			known[rule.BindName] = true
		}
		if policy, isPolicy := o.(*acl.Policy); isPolicy {
			for _, rule := range policy.Rules.Set().Rules {
				known[rule.Name] = known[rule.Name] || rule.Resource == rules.Service
			}
		}
	}
	return known
}

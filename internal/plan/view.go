package plan

import (
	"cmp"

	"keyward/internal/access"
	"keyward/internal/acl"
)

// View is an estate together with those of its tokens that are to be evaluated.
type View struct {
	Estate *acl.Estate
	Tokens []*acl.Token
}

// ClusterConfigFor returns the config in which the tokens of some views can be evaluated.
// If something must be read before they can, it says what is missing.
func ClusterConfigFor(server Server, existing *acl.Estate, views ...View) (acl.ClusterConfig, Missing) {
	if server.Cluster == nil {
		return acl.ClusterConfig{}, Missing{Cluster: true}
	}
	cluster := *server.Cluster
	cluster.Templates = server.TemplateRules
	cluster.Tokenless = server.KnownTokenless()

	var missing Missing
	for _, view := range append(views, View{existing, access.Observed(existing, cluster)}) {
		objects, templates := access.Unread(view.Estate, cluster, view.Tokens)
		missing.Objects = append(missing.Objects, objects...)
		for _, template := range templates {
			if _, asked := server.TemplateRules[template.Call()]; !asked {
				missing.TemplateRules = append(missing.TemplateRules, template)
			}
		}
	}
	if !missing.IsEmpty() {
		return acl.ClusterConfig{}, missing
	}
	return access.Infer(existing, cluster), Missing{}
}

// ClusterFor is ClusterConfigFor with what the plan knows. Without a server, nothing is missing.
func (p *Plan) ClusterFor(views ...View) (acl.ClusterConfig, Missing) {
	if p.Request.IsOffline() {
		return *cmp.Or(p.Server.Cluster, &acl.ClusterConfig{Release: *p.Server.Release}), Missing{}
	}
	return ClusterConfigFor(p.Server, p.Existing, views...)
}

// NeedsEvaluator reports whether the plan has come far enough to raise questions about access.
func (p *Plan) NeedsEvaluator() bool {
	hasQuestions := len(p.Changes) > 0 || len(p.Request.Expect) > 0 || p.Request.IsComparison() && p.hasIssuers()
	canAnswer := !p.Request.IsOffline() || p.Server.Cluster != nil
	return hasQuestions && canAnswer && !p.Problems.HasErrors()
}

func (p *Plan) hasIssuers() bool { return len(p.Existing.Issuers)+len(p.Desired.Issuers) > 0 }

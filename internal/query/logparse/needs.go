package logparse

import (
	"cmp"

	"keyward/internal/access/calls"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// Map returns all that is known of the refusal's needs.
func (r Refusal) Map(cluster calls.Cluster) calls.Mapping {
	mapping := r.mapAction(cluster)
	mapping.Label = cmp.Or(r.What, mapping.Label, "a call")
	switch {
	case r.IsScoped, mapping.IsScoped:
		mapping.Needs, mapping.WhyUnknown = nil, diag.Plain(calls.Scoped)
	case len(r.Needs) == 0:
	case !mapping.WhyUnknown.IsEmpty():
		mapping.Needs, mapping.WhyUnknown = r.Needs, diag.Text{}
		if need := r.Needs[0]; need.Resource == rules.Key && need.Level == rules.Write && !need.Prefix {
			mapping.Assumes = "the call was no recursive delete, whose refusal reads the same"
		}
	default: // the line names only the first need that was missed, and the table may lack that one
		mapping.Needs = withNamed(mapping.Needs, r.Needs[0])
	}
	return mapping
}

func (r Refusal) mapAction(cluster calls.Cluster) calls.Mapping {
	switch instance := r.Instance; {
	case instance.IsRemoved:
		return calls.Deregistration(instance.ServiceID, instance.CheckID, cluster)
	case instance.ServiceID != "":
		return calls.Row(instance.Node, instance.ServiceID, cluster)
	case r.Call != nil:
		return calls.Map(*r.Call, cluster)
	}
	why := cmp.Or(r.WhyUnknown, "the line names neither the call nor the permission")
	return calls.Mapping{WhyUnknown: diag.Plain(why)}
}

// withNamed makes certain the need that a line names, or else adds it.
func withNamed(needs []calls.Need, named calls.Need) []calls.Need {
	isSame := func(need *calls.Need) bool {
		return need != nil && need.Resource == named.Resource && need.Name == named.Name && need.Level == named.Level
	}
	for i := range needs {
		if isSame(&needs[i]) || isSame(needs[i].Or) {
			needs[i].Quiet, needs[i].Since, needs[i].Until, needs[i].Perhaps = false, nil, nil, diag.Text{}
			return needs
		}
	}
	return append(needs, named)
}

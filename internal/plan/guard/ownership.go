package guard

import (
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Ownership keeps a task from the objects of other owners, and a sync with an owner from those that have none.
func Ownership(p *plan.Plan) (r Result) {
	sync := p.Request.Sync()
	for _, listed := range p.Listed {
		existing := listed.Before
		if existing == nil {
			continue
		}
		switch owner := existing.Base().Marker.Owner; {
		case sync.Owner != "":
			r.checkTakeOver(sync, listed)
		case owner == "" || !listed.Differs:
		case p.Request.IsOneObject():
			r.warn(listed.At, "%s belongs to the owner %q, whose next consul_acl_sync may undo this change",
				acl.Title(existing), owner)
		default:
			r.refuse(listed.At, "%s belongs to the owner %q; %s to change it",
				acl.Title(existing), owner, diag.Set(diag.Option("owner")))
		}
	}
	return r
}

func (r *Result) checkTakeOver(sync plan.Sync, listed plan.Listed) {
	existing := listed.Before
	switch owner := existing.Base().Marker.Owner; {
	case !plan.CanHaveOwner(existing):
	case owner != "" && !sync.MayHave(owner):
		r.refuse(listed.At, "%s belongs to the owner %q; use another name, or %s to take it over as it is, "+
			"and only then drop it from that owner's estate", acl.Title(existing), owner, diag.Set(plan.AdoptFrom.Is(owner)))
	case owner == "" && !sync.Adopt && !acl.BuiltIn(existing):
		r.refuse(listed.At, "%s exists and has no owner; %s to take it over", acl.Title(existing), plan.SetAdopt)
	}
}

// Unmanaged reports the objects that are not listed and have no owner, if the sync asks for that.
func Unmanaged(p *plan.Plan) (r Result) {
	reaction, titles := p.Request.Sync().Unmanaged, diag.Abridge(p.Unmanaged, acl.Title)
	switch {
	case len(p.Unmanaged) == 0:
	case p.Request.Project != nil && reaction != plan.Fail:
		r.warn(nil, "no owner has %s; list and adopt them, delete them, or select them with unmanaged_except", titles)
	default:
		r.react(reaction, diag.Path{diag.Option("unmanaged")}, "no owner has %s; list and adopt them, or delete them", titles)
	}
	return r
}

package guard

import (
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Ownership keeps a task from the objects of other owners, and a sync with an owner from those that have none.
func Ownership(p *plan.Plan) (r Result) {
	for _, listed := range p.Listed {
		if existing := listed.Before; existing != nil && plan.CanHaveOwner(existing) {
			title := func() string { return acl.Title(existing) }
			r.checkOwner(p.Request, claim{listed.At, title, existing.Base().Marker.Owner, listed.Differs, acl.BuiltIn(existing)})
		}
	}
	for _, listed := range p.Mesh.Listed {
		if existing := listed.Before; existing != nil {
			r.checkOwner(p.Request, claim{listed.At, existing.Title, existing.Marker.Owner, listed.Differs, false})
		}
	}
	return r
}

// claim is something that exists, and that a spec is about.
type claim struct {
	at                 diag.Path
	title              func() string
	owner              string
	differs, isBuiltIn bool
}

func (r *Result) checkOwner(request plan.Request, c claim) {
	switch sync := request.Sync(); {
	case sync.Owner != "":
		r.checkTakeOver(sync, c)
	case c.owner == "" || !c.differs:
	case request.IsOneObject():
		r.warn(c.at, "%s belongs to the owner %q, whose next consul_acl_sync may undo this change", c.title(), c.owner)
	default:
		r.refuse(c.at, "%s belongs to the owner %q; %s to change it", c.title(), c.owner, diag.Set(diag.Option("owner")))
	}
}

func (r *Result) checkTakeOver(sync plan.Sync, c claim) {
	switch {
	case c.owner != "" && !sync.MayHave(c.owner):
		r.refuse(c.at, "%s belongs to the owner %q; use another name, or %s to take it over as it is, "+
			"and only then drop it from that owner's estate; if you have handed it over, drop it here",
			c.title(), c.owner, diag.Set(plan.AdoptFrom.Is(c.owner)))
	case c.owner == "" && !sync.Adopt && !c.isBuiltIn:
		r.refuse(c.at, "%s exists and has no owner; %s to take it over", c.title(), plan.SetAdopt)
	}
}

// Unmanaged reports the objects that are not listed and have no owner, if the sync asks for that.
func Unmanaged(p *plan.Plan) (r Result) {
	reaction, titles := p.Request.Sync().Unmanaged, diag.AbridgeTexts(p.UnmanagedTitles())
	switch {
	case titles == "":
	case p.Request.Project != nil && reaction != plan.Fail:
		r.warn(nil, "no owner has %s; list and adopt them, delete them, or select them with unmanaged_except", titles)
	default:
		r.react(reaction, diag.Path{diag.Option("unmanaged")}, "no owner has %s; list and adopt them, or delete them", titles)
	}
	return r
}

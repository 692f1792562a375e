// Package report lays out plans, audits and answers: as fields, as a diff, or as text, Markdown or HTML.
// It is pure. Package output words, masks and prints what it makes.
package report

import (
	"maps"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/output"
	"keyward/internal/plan"
)

// Fields are a result, or a part of one.
type Fields = output.Fields

// Plan is the outcome of a plan, together with how much of it is to be shown.
type Plan struct {
	plan.Outcome
	// AccessLimit is the greatest number of access changes to show. It is nil for all of them.
	AccessLimit *int
	// isApplied is true if the changes have been made.
	isApplied bool
}

// IsWhole reports whether there is a plan that is complete, even if it was refused.
func (p Plan) IsWhole() bool { return p.Plan != nil && (p.Refused || !p.Plan.Problems.HasErrors()) }

// shownAccess returns the access changes within the limit, and counts the others.
func (p Plan) shownAccess() (shown []diff.Change, omitted int) {
	if p.AccessLimit == nil || len(p.Access) == 0 {
		return p.Access, 0
	}
	shown = p.Plan.GainsFirst(p.Access)[:min(*p.AccessLimit, len(p.Access))]
	return shown, len(p.Access) - len(shown)
}

// WriteFields are the results that say who gains or loses what, and that are true after a failed write too.
func (p Plan) WriteFields() Fields {
	shown, omitted := p.shownAccess()
	fields := Fields{"access_changes": AccessChanges(shown)}
	if p.AccessLimit != nil {
		fields["access_changes_omitted"] = omitted
	}
	return fields
}

// AccessFields adds to WriteFields what only a whole plan has.
func (p Plan) AccessFields() Fields {
	fields := p.WriteFields()
	fields["transient_access"] = AccessChanges(p.Plan.Order.Transient)
	fields["login_changes"] = loginChanges(p.Plan.Logins)
	if p.Refused {
		fields["refused"] = true
	}
	return fields
}

// ChangeFields list and count the changes.
func (p Plan) ChangeFields() Fields {
	changes := make([]Fields, len(p.Done))
	for i, change := range p.Done {
		changes[i] = NameOf(change.Object())
		changes[i]["kind"] = change.Object().Kind().Key()
		changes[i]["operation"] = change.Operation()
	}
	for _, change := range p.DoneIntentions {
		fields := intentionFields(change.Intention().Pair)
		fields["operation"] = change.Operation()
		changes = append(changes, fields)
	}
	return Fields{"changes": changes, "summary": p.summary(), "connection_changes": ConnectionChanges(p.Connections)}
}

// FailureFields are the results of a sync that has failed after a write.
func (p Plan) FailureFields() Fields {
	fields := p.ChangeFields()
	maps.Copy(fields, p.WriteFields())
	return fields
}

// SyncFields are the results of a sync that has a whole plan, without its secrets.
func (p Plan) SyncFields() Fields {
	fields := p.ChangeFields()
	maps.Copy(fields, p.AccessFields())
	fields["unmanaged"] = listUnmanaged(p.Plan)
	fields["kept"] = listKept(p.Plan.Kept)
	fields["drift"] = listDrift(p.Plan)
	fields["remarks"] = listRemarks(p.Plan.Remarks)
	if p.Plan.Checksum != "" {
		fields["checksum"] = p.Plan.Checksum
	}
	return fields
}

func (p Plan) summary() map[acl.Operation]int {
	summary := map[acl.Operation]int{acl.Create: 0, acl.Update: 0, acl.Remove: 0}
	for _, change := range p.Done {
		summary[change.Operation()]++
	}
	for _, change := range p.DoneIntentions {
		summary[change.Operation()]++
	}
	return summary
}

// NameOf returns the fields by which a list in a result refers to an object.
func NameOf(o acl.Object) Fields {
	entry := Fields{"name": o.Label()}
	if generation := o.Base().Marker.Generation; generation > 1 {
		entry["generation"] = generation
	}
	return entry
}

func listUnmanaged(p *plan.Plan) []Fields {
	list := make([]Fields, len(p.Unmanaged))
	for i, o := range p.Unmanaged {
		list[i] = NameOf(o)
		list[i]["kind"] = o.Kind().Key()
		list[i]["id"] = o.Base().ID
	}
	for _, intention := range p.Mesh.Unmanaged {
		list = append(list, intentionFields(intention.Pair))
	}
	return list
}

func listKept(objects []plan.Kept) []Fields {
	list := make([]Fields, len(objects))
	for i, kept := range objects {
		list[i] = NameOf(kept.Object)
		list[i]["kind"] = kept.Kind().Key()
		list[i]["reason"] = kept.Reason
	}
	return list
}

func listRemarks(remarks []plan.Remark) []Fields {
	list := make([]Fields, len(remarks))
	for i, remark := range remarks {
		list[i] = Fields{"text": remark.Text, "direction": remark.Direction}
	}
	return list
}

// AccessChanges returns the elements of the result access_changes.
func AccessChanges(changes []diff.Change) []Fields {
	list := make([]Fields, len(changes))
	isListed := map[*diff.SharedExceptions]bool{}
	for i, change := range changes {
		list[i] = deltaFields(change.Delta)
		list[i]["text"] = change
		list[i]["tokens"] = change.Names()
		if _, shared := change.Exceptions(); shared != nil {
			fields := Fields{"list": shared.Number}
			if !isListed[shared] {
				fields["names"] = listMatches(shared.Names)
			}
			isListed[shared] = true
			list[i]["shared_except"] = fields
		}
	}
	return list
}

func loginChanges(changes []diff.LoginChange) []Fields {
	list := make([]Fields, len(changes))
	for i, change := range changes {
		list[i] = deltaFields(change.Delta)
		list[i]["text"] = change
		list[i]["auth_method"] = change.AuthMethod
		list[i]["conditions"] = append([]string{}, change.Conditions...)
		if change.Issuer != "" {
			list[i]["issuer"] = change.Issuer
		}
	}
	return list
}

func deltaFields(delta diff.Delta) Fields {
	entry := Fields{
		"direction": delta.Direction,
		"access":    delta.Levels,
		"resource":  delta.Resource,
		"name":      delta.Name,
		"prefix":    delta.Prefix,
	}
	if own, _ := delta.Exceptions(); len(own) > 0 {
		entry["except"] = listMatches(own)
	}
	if len(delta.Datacenters) > 0 {
		entry["datacenters"] = delta.Datacenters
	}
	if !delta.Reason.IsEmpty() {
		entry["reason"] = delta.Reason
	}
	return entry
}

func listMatches(matches []access.NameMatch) []Fields {
	list := make([]Fields, len(matches))
	for i, match := range matches {
		list[i] = Fields{"name": match.Name, "prefix": match.Prefix}
	}
	return list
}

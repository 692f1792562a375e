package plan

import (
	"cmp"
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/mesh"
)

// Drift is an object that differs from the files, and that the option since leaves as it is.
type Drift struct {
	acl.Object
	// Existing is nil if the cluster does not have the object. For a new generation, it is the one before.
	Existing acl.Object
	// File is the one that declares it, or that used to. It is empty if there is none.
	File   string
	Reason diag.Text
}

// Omission is a change that is not made.
type Omission struct {
	acl.Change
	Reason diag.Text
	// IsKept is true for a removal that only waits for another omission.
	IsKept bool
}

// Omit takes some changes out of a plan that has not been assessed. result is the estate that the others lead to.
func (p *Plan) Omit(omissions []Omission, result *acl.Estate) {
	placeOf := map[acl.Object]diag.Path{}
	for _, listed := range p.Listed {
		placeOf[listed.Object()] = listed.At
	}
	// isOmitted has both forms of each object.
	isOmitted, isOmittedPlace := map[acl.Object]bool{}, map[string]bool{}
	for _, omission := range omissions {
		o := omission.Object()
		isOmitted[o], isOmitted[cmp.Or(omission.Before, o)] = true, true
		if omission.IsKept {
			p.noteKept(o, omission.Reason)
			continue
		}
		token, _ := o.(*acl.Token)
		existing := cmp.Or(omission.Before, orNil(p.Predecessor(token)))
		file := cmp.Or(fileName(placeOf[o]), p.Request.Since.files[acl.Title(o)])
		p.Drift = append(p.Drift, Drift{Object: o, Existing: existing, File: file, Reason: omission.Reason})
		isOmittedPlace[placeOf[o].To("secret_file").String()] = true
	}
	p.Problems = slices.DeleteFunc(p.Problems, func(warning diag.Problem) bool {
		return len(warning.At.Path) > 0 && isOmittedPlace[warning.At.Path.String()]
	})
	p.Desired = result
	p.Changes = slices.DeleteFunc(p.Changes, func(change acl.Change) bool { return isOmitted[change.Object()] })
	p.Remarks = slices.DeleteFunc(p.Remarks, func(remark Remark) bool { return isOmitted[remark.about] })
	p.Deliveries = slices.DeleteFunc(p.Deliveries, func(d Delivery) bool { return isOmitted[orNil(d.Token)] })
	p.redeliveries = slices.DeleteFunc(p.redeliveries, func(r redelivery) bool { return isOmitted[r.to] })
	p.longerLogins = slices.DeleteFunc(p.longerLogins, func(change diff.LoginChange) bool {
		return isOmitted[p.Existing.Named(acl.AuthMethodKind, change.AuthMethod)]
	})
	for i, effect := range p.Effects {
		if isOmitted[effect.Before] || isOmitted[effect.After] {
			p.Effects[i] = Effect{Before: effect.Before, After: effect.Before}
		}
	}
	for i, listed := range p.Listed {
		if isOmitted[listed.Object()] {
			p.Listed[i].After, p.Listed[i].Differs = listed.Before, false
		}
	}
}

// DriftTitles names all that is left as drift.
func (p *Plan) DriftTitles() (titles []string) {
	for _, drift := range p.Drift {
		titles = append(titles, acl.Title(drift.Object))
	}
	for _, drift := range p.Mesh.Drift {
		titles = append(titles, drift.Intention().Title())
	}
	return titles
}

// HasDrift reports whether the option since has left anything out.
func (p *Plan) HasDrift() bool { return len(p.Drift)+len(p.Mesh.Drift) > 0 }

// OmitIntentions takes the changes that have a reason out of a plan that has not been assessed.
func (p *Plan) OmitIntentions(reasons map[mesh.Pair]diag.Text) {
	m, files := &p.Mesh, map[mesh.Pair]string{}
	for i, listed := range m.Listed {
		if pair := listed.Intention().Pair; !reasons[pair].IsEmpty() {
			files[pair], m.Listed[i].Differs = fileName(listed.At), false
		}
	}
	m.Changes = slices.DeleteFunc(m.Changes, func(change mesh.Change) bool {
		pair := change.Intention().Pair
		reason, isOmitted := reasons[pair]
		if isOmitted {
			m.Desired.Apply(change.Inverse())
			m.Drift = append(m.Drift, IntentionDrift{change, cmp.Or(files[pair], p.Request.Since.files[pair.Title()]), reason})
		}
		return isOmitted
	})
}

package plan

import (
	"fmt"
	"strings"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
	"keyward/internal/secretfile"
)

// Plan is the way from a live estate to the requested one. It must not be applied if its Problems have errors.
type Plan struct {
	Existing, Desired *acl.Estate
	// Changes are in the order in which they are written.
	Changes []acl.Change
	// Order groups the changes into stages. A preliminary plan, or an impossible one, has none.
	Order      order.Order
	Deliveries []Delivery
	// Effects has an element for each of the request's Specs.
	Effects []Effect
	// Unmanaged holds the objects that a sync does not list and that have no owner.
	Unmanaged []acl.Object
	// Kept holds what a sync would prune, but cannot.
	Kept     []Kept
	Remarks  []Remark
	Problems diag.List
	// retiredIDs has the accessors of the generations that are retired.
	retiredIDs map[string]bool
	// Access says who gains or loses what.
	Access []diff.Change
	// Logins says the same of future logins.
	Logins []diff.LoginChange
	// Staleness is set if the datacenter's replication has stalled, so that it may differ although nothing is to change.
	Staleness diag.Text
	// Refused is true if the plan is complete, and its only errors come from guards that do not let it be applied.
	Refused bool
	// Checksum identifies the plan of a sync.
	Checksum string

	// randomAccessor is the accessor of a new consul_acl token.
	randomAccessor string
	// cluster is the one in which access has been evaluated.
	cluster acl.ClusterConfig
}

// Effect is what becomes of a Spec's object.
type Effect struct {
	// Before and After are nil where the object does not exist.
	Before, After acl.Object
	// Operation is empty if nothing changes.
	Operation acl.Operation
}

// Remark tells a reviewer what neither the changes nor the changes of access show.
type Remark struct {
	diag.Text
	// Direction is empty unless somebody gains or loses access by it.
	Direction diff.Direction
}

// MayBeGain reports whether the remark counts for the option gains.
func (r Remark) MayBeGain() bool { return r.Direction != "" && r.Direction != diff.Loses }

// Delivery puts a token's secret into its file. Without a Token, it removes the file.
type Delivery struct {
	File  *secretfile.File
	Token *acl.Token
	// KeepMode is true if the file holds an earlier secret of the same token, so that its mode was chosen for that.
	KeepMode bool
}

func (d Delivery) String() string {
	if d.Token == nil {
		return diag.OneLine(fmt.Sprintf("the secret file %s is removed", d.File.AsWritten))
	}
	return diag.OneLine(fmt.Sprintf("the secret of %s goes to %s", acl.Title(d.Token), d.File.Target))
}

// IsEmpty reports whether the plan changes neither an object nor a file.
func (p *Plan) IsEmpty() bool { return len(p.Changes) == 0 && len(p.Deliveries) == 0 }

// Describe renders a change for a diff.
func (p *Plan) Describe(change acl.Change) (before, after string) {
	return p.describe(change, acl.Describe)
}

// DescribeFields is Describe without the line that names the object.
func (p *Plan) DescribeFields(change acl.Change) (before, after string) {
	return p.describe(change, acl.DescribeFields)
}

// describe masks the accessor in the name of a consul_acl token's new policy, because every run draws a different one.
func (p *Plan) describe(change acl.Change, render func(o, earlier acl.Object) string) (before, after string) {
	before = render(change.Before, nil)
	after = render(change.After, change.Before)
	if p.randomAccessor != "" {
		after = strings.ReplaceAll(after, p.randomAccessor, "<accessor>")
	}
	return before, after
}

// Abridge lists things in a sentence, and only counts those past the first twenty.
func Abridge[T any](things []T, text func(T) string) string {
	const maxShown = 20
	var texts []string
	for _, thing := range things[:min(maxShown, len(things))] {
		texts = append(texts, text(thing))
	}
	if len(things) > maxShown {
		texts = append(texts, fmt.Sprintf("and %d more", len(things)-maxShown))
	}
	return strings.Join(texts, ", ")
}

package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
	"keyward/internal/secretfile"
)

// Plan is the way from an existing estate to the desired one. It must not be applied if its Problems have errors.
type Plan struct {
	// These are what the plan was made from.
	Request Request
	Server  Server
	Files   secretfile.Files
	Now     time.Time

	// Build sets these, and Assess adds further Remarks.
	Existing, Desired *acl.Estate
	// Changes are in the order in which they are written, once the plan has an Order.
	Changes    []acl.Change
	Deliveries []Delivery
	// Effects has an element for each of the request's Specs.
	Effects []Effect
	// Listed has every object that some spec is about. A spec can be about several, such as a token's generations.
	Listed []Listed
	// Unmanaged holds the objects that a sync does not list and that have no owner.
	Unmanaged []acl.Object
	// Kept holds what a sync would prune, but cannot.
	Kept []Kept
	// Drift holds what the option since has left out.
	Drift   []Drift
	Remarks []Remark
	Mesh    MeshPlan
	// Unreached names the datacenters whose local tokens a change may reach, and could not be listed.
	Unreached []string
	// Staleness is set if the datacenter's replication has stalled, so that it may differ although nothing is to change.
	Staleness diag.Text

	// Assess sets these. A plan that will be made again under the lock may lack them, and an impossible one does.
	// Order groups the changes into stages.
	Order order.Order
	// Access says who gains or loses what, and Logins says the same of future logins.
	Access []diff.Change
	Logins []diff.LoginChange
	// Successions compares each new generation with the one that it replaces at once.
	Successions []diff.Change
	// Checksum identifies the plan of a sync.
	Checksum string
	// IsAssessed is false if that work was left to the plan under the lock.
	IsAssessed bool

	// Problems come from Build, Assess and the guards.
	Problems diag.List
	// Refusals are those of the guards so far. They go into Problems when all guards have been asked.
	Refusals diag.List
	// HasBreach is true if an assertion does not hold, although that does not refuse the plan.
	HasBreach bool
	// Refused is true if the plan is complete, and those are its only errors.
	Refused bool

	notes
}

// notes are what Build has learned on its way, for the methods of the plan.
type notes struct {
	underLock bool
	tokens    *tokenIndex
	// listed holds the objects that some spec is about, in both their existing and their desired form.
	listed map[acl.Object]bool
	// retiredIDs has the accessors of the generations that are retired, and replacedIDs of those whose successor is new.
	retiredIDs, replacedIDs map[string]bool
	// predecessors has the newest existing token of the name for each new generation.
	predecessors map[*acl.Token]*acl.Token
	// redeliveries are the secret files that get the secret of another token.
	redeliveries []redelivery
	// longerLogins has an element for each auth method whose lifetime for tokens is reset.
	longerLogins []diff.LoginChange
	// randomAccessor is the accessor of a new consul_acl token.
	randomAccessor string
	// cluster is the config in which Assess has evaluated access.
	cluster acl.ClusterConfig
}

// Listed is an object that a spec is about, as it is and as the spec would have it.
type Listed struct {
	acl.Change
	// At is the place of the spec.
	At diag.Path
	// Differs is false if the object stays as it is.
	Differs bool
}

// Lists reports whether some spec is about an object, in its existing or its desired form.
func (p *Plan) Lists(o acl.Object) bool { return p.listed[o] }

// Writes returns the listed objects that are created or updated.
func (p *Plan) Writes() (writes []Listed) {
	for _, listed := range p.Listed {
		if listed.Differs && listed.After != nil {
			writes = append(writes, listed)
		}
	}
	return writes
}

func (p *Plan) remark(direction diff.Direction, format string, args ...any) {
	p.remarkOn(nil, direction, format, args...)
}

func (p *Plan) remarkOn(o acl.Object, direction diff.Direction, format string, args ...any) {
	p.Remarks = append(p.Remarks, Remark{diag.Textf(format, args...), direction, o})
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
	// about is the object, in either form, without whose change the remark would not hold. It may be nil.
	about acl.Object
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
	return diag.OneLine(fmt.Sprintf("the secret of %s goes to %s", acl.Title(d.Token), d.File.Destination))
}

// ChangeCount counts the changes to objects and to intentions.
func (p *Plan) ChangeCount() int { return len(p.Changes) + len(p.Mesh.Changes) }

// IsEmpty reports whether the plan changes neither the cluster nor a file.
func (p *Plan) IsEmpty() bool { return p.ChangeCount() == 0 && len(p.Deliveries) == 0 }

// HasNews is also true for a comparison in which only the project file or an issuer changes.
func (p *Plan) HasNews() bool {
	return !p.IsEmpty() || p.Request.IsComparison() && len(p.Remarks)+len(p.Logins) > 0
}

// Describe renders a change for a diff.
func (p *Plan) Describe(change acl.Change) (before, after string) {
	return p.describe(change, func(o, earlier acl.Object) string {
		if o == nil {
			return ""
		}
		return p.Title(o) + "\n" + acl.DescribeFields(o, earlier)
	})
}

// Title names the policy of a consul_acl task after its token, since that is what the user knows.
func (p *Plan) Title(o acl.Object) string {
	accessor, isOwnPolicy := strings.CutPrefix(o.Base().Name, acl.OwnPolicyPrefix)
	if isOwnPolicy && o.Kind() == acl.PolicyKind && p.Request.isOfConsulACL() {
		if token := cmp.Or(p.Desired.Token(accessor), p.Existing.Token(accessor)); token != nil {
			return "rules of " + acl.Title(token)
		}
	}
	return acl.Title(o)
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

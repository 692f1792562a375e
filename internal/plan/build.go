package plan

import (
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
)

// Build plans a request that has passed Validate. If the snapshot lacks something that the plan depends
// on, it returns no plan and says what is missing. It asks for as little as it can, so an unchanged
// task reads only the lists of its own kinds.
func Build(snapshot Snapshot, request Request) (*Plan, Missing) {
	b := &builder{snapshot: snapshot, request: request}
	steps := []func(){
		b.requireOwnKinds,
		b.requireStaleness,
		b.planChanges,
		b.requireAccessKinds,
		b.checkOtherDatacenters,
		b.checkReplication,
		b.requireServerFacts,
		b.requireLoginKinds,
		b.checkServer,
		b.checkOthersAdministrator,
		b.checkRecipeNames,
		b.checkCaller,
		b.checkLimits,
		b.checkExpectations,
		b.explainAccess,
		b.explainDeliveries,
		b.remarkOnLoans,
		b.checkGains,
		b.checkRegistrations,
		b.checkChecksum,
	}
	for _, step := range steps {
		step()
		if !b.missing.IsEmpty() {
			return nil, b.missing
		}
	}
	b.Refused = len(b.refusals) > 0 && !b.Problems.HasErrors()
	b.Problems.Add(b.refusals...)
	return b.Plan, Missing{}
}

// builder holds the state of one call of Build.
type builder struct {
	*Plan
	snapshot Snapshot
	request  Request
	missing  Missing

	tokens *tokenIndex
	// bindingRules holds the live rules by the name of their auth method, in lower case.
	bindingRules map[string][]*acl.BindingRule
	// listed holds the objects that some spec is about, in both their live and their planned form.
	listed map[acl.Object]bool
	// declared holds what the specs identify their objects by, with the file of each, in order to find repeats.
	declared map[declaration]diag.Path

	// needs and writes are what the server is checked for.
	needs  []need
	writes []write
	// givenConfigs holds the config of each planned auth method, with its keys as the task spelt them.
	givenConfigs map[acl.Object]acl.Config
	plannedIDs   int
	// successions pairs each new generation with the one before it.
	successions []succession
	// redeliveries are the secret files that get the secret of another token.
	redeliveries []redelivery
	// longerLogins has an element for each auth method whose lifetime for tokens is reset.
	longerLogins []diff.LoginChange
	// unseen has the reasons why there may be gains that the plan cannot show.
	unseen []diag.Text
	// refusals are the errors that leave the plan worth finishing and showing.
	refusals diag.List
	// locksOut is the test by which the order of the writes keeps the caller's acl:write. It is nil if there is none.
	locksOut func(*access.Access) bool
}

func (b *builder) requireOwnKinds() {
	if !b.request.IsOneObject() {
		b.requireKinds(acl.Kinds)
		return
	}
	for _, spec := range b.request.Specs {
		b.requireKinds(spec.kindsToLoad())
	}
}

func (b *builder) requireAccessKinds() {
	if b.evaluatesAccess() {
		b.requireKinds(acl.AccessKinds)
	}
}

func (b *builder) requireLoginKinds() {
	if b.evaluatesAccess() && !b.snapshot.Server.Cluster.HasNoLogins && slices.ContainsFunc(b.Changes, canAffectLogins) {
		b.requireKinds(acl.Kinds)
	}
}

// canAffectLogins is true even for a new policy or role, because a binding rule may be waiting for its name.
func canAffectLogins(change acl.Change) bool { return change.Object().Kind() != acl.TokenKind }

func (b *builder) requireKinds(kinds []acl.Kind) {
	for _, kind := range kinds {
		if !b.snapshot.Estate.Loaded[kind] && !b.request.IsOffline() {
			b.missing.Kinds = append(b.missing.Kinds, kind)
		}
	}
}

// requireFullRead asks for an object to be read in full, if only its list entry has been.
func (b *builder) requireFullRead(o acl.Object) {
	if o.Base().IsListEntry {
		b.missing.Objects = append(b.missing.Objects, o)
	}
}

func (b *builder) planChanges() {
	b.start()
	// A spec can link only to earlier kinds, so its links are planned before it is.
	for _, kind := range acl.Kinds {
		for i, spec := range b.request.Specs {
			if spec.Kind() == kind {
				b.Effects[i] = spec.plan(b)
				b.checkUnstated(spec.Base(), b.Effects[i])
			}
		}
	}
	b.removeRulesOfRemovedMethods()
	if !b.request.IsOneObject() {
		b.planUnlisted()
		b.warnOfReplacedTokens()
	}
	slices.SortStableFunc(b.Changes, order.Compare)

	// A search for a secret reads its token in full, and can change which other objects matter.
	if len(b.missing.Secrets) > 0 {
		b.missing.Objects = nil
	}
}

func (b *builder) start() {
	existing := b.snapshot.Estate
	specs := len(b.request.Specs)
	b.Plan = &Plan{Existing: existing.Clone(), Desired: existing.Clone(), Effects: make([]Effect, specs)}
	b.listed = make(map[acl.Object]bool, 2*specs)
	b.declared = make(map[declaration]diag.Path, specs)
	b.givenConfigs = map[acl.Object]acl.Config{}
	b.retiredIDs = map[string]bool{}
	b.restoreMarkers()
	b.renameLinks()
	b.tokens = newTokenIndex(b.Existing)
	b.bindingRules = map[string][]*acl.BindingRule{}
	for _, rule := range acl.Here[*acl.BindingRule](b.Existing) {
		method := strings.ToLower(rule.AuthMethod)
		b.bindingRules[method] = append(b.bindingRules[method], rule)
	}
}

// fail reports that there can be no plan for the request.
func (b *builder) fail(at diag.Path, format string, args ...any) {
	b.Problems.Errorf(at, format, args...)
}

// refuse reports that the plan must not be applied.
func (b *builder) refuse(at diag.Path, format string, args ...any) {
	b.refusals.Errorf(at, format, args...)
}

func (b *builder) warn(at diag.Path, format string, args ...any) {
	b.Problems.Warnf(at, format, args...)
}

func (b *builder) remark(direction diff.Direction, format string, args ...any) {
	b.Remarks = append(b.Remarks, Remark{diag.Textf(format, args...), direction})
}

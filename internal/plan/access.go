package plan

import (
	"cmp"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/plan/order"
)

// View is an estate together with those of its tokens that are to be evaluated.
type View struct {
	Estate *acl.Estate
	Tokens []*acl.Token
}

// SettingFor returns the setting in which the tokens of some views can be evaluated.
// If something must be read before they can, it says what is missing.
func SettingFor(server Server, live *acl.Estate, views ...View) (acl.Setting, Missing) {
	if server.Setting == nil {
		return acl.Setting{}, Missing{Setting: true}
	}
	setting := *server.Setting
	setting.Templates = server.TemplateRules
	setting.Entrances = server.KnownEntrances()

	var missing Missing
	for _, view := range append(views, View{live, access.Observed(live, setting)}) {
		objects, templates := access.Unread(view.Estate, setting, view.Tokens)
		missing.Objects = append(missing.Objects, objects...)
		for _, template := range templates {
			if _, asked := server.TemplateRules[template.Call()]; !asked {
				missing.TemplateRules = append(missing.TemplateRules, template)
			}
		}
	}
	if !missing.IsEmpty() {
		return acl.Setting{}, missing
	}
	return access.Infer(live, setting), Missing{}
}

// evaluatesAccess reports whether the plan has come far enough to need the evaluator.
func (b *builder) evaluatesAccess() bool {
	hasQuestions := len(b.Changes) > 0 || len(b.request.Expect) > 0
	canAnswer := !b.snapshot.Offline || b.snapshot.Server.Setting != nil
	return hasQuestions && canAnswer && !b.Problems.HasErrors()
}

// explainsAccess reports whether the plan is to say who gains or loses what. A preliminary plan does
// so only if it is vetoed or that can lead to a veto, which then needs no lock.
func (b *builder) explainsAccess() bool {
	sync := b.request.Sync
	isGuarded := len(b.request.Expect) > 0 || sync != nil && (sync.Checksum != "" || sync.Gains == Fail)
	return !b.request.Preliminary || isGuarded || len(b.vetoes) > 0
}

// prepare sets the setting in which the tokens of some views can be evaluated, or else says what is missing.
func (b *builder) prepare(views ...View) bool {
	if b.snapshot.Offline {
		b.setting = *cmp.Or(b.snapshot.Server.Setting, &acl.Setting{Release: *b.snapshot.Server.Release})
		return true
	}
	if b.missing.IsEmpty() {
		b.setting, b.missing = SettingFor(b.snapshot.Server, b.Live, views...)
	}
	return b.missing.IsEmpty()
}

func (b *builder) checkExpectations() {
	expect := b.request.Expect
	if len(expect) == 0 || !b.evaluatesAccess() {
		return
	}
	if access.NeedEntrances(expect) && b.snapshot.Server.Entrances == nil && !b.snapshot.Offline {
		b.missing.Entrances = true
		return
	}
	if !b.prepare(View{b.After, access.Subjects(b.After, b.snapshot.Server.KnownEntrances(), expect)}) {
		return
	}
	setting := b.setting
	setting.Staleness = b.Staleness
	for _, problem := range access.NewPopulation(b.After, setting).Check(expect, b.request.Strict) {
		if problem.Severity == diag.Error {
			b.vetoes.Add(problem)
		} else {
			b.Problems.Add(problem)
		}
	}
}

// explainAccess works out who gains or loses what, and with that the order of the writes.
func (b *builder) explainAccess() {
	if !b.evaluatesAccess() || !b.explainsAccess() {
		return
	}
	setting := *b.snapshot.Server.Setting
	var was, is []*acl.Token
	if len(b.Changes) > 0 {
		was, is = access.Touched(b.Live, b.After, setting)
	}
	touchesTokens := len(was) > 0 || len(is) > 0
	guardedRoles := order.GuardedRoleHolders(b.Live, b.After, b.request.Expect)
	if touchesTokens || len(guardedRoles) > 0 {
		before, after := order.RoleHolders(b.Changes)
		was = append(slices.Concat(was, guardedRoles), before)
		is = append(is, after)
	}
	var logins access.Logins
	if len(b.Changes) > 0 {
		logins = access.TouchedLogins(b.Live, b.After, setting)
	}
	if b.missing.Objects = logins.Unread(); len(b.missing.Objects) > 0 {
		return
	}
	loginsBefore, loginsAfter := logins.Tokens()
	if !b.prepare(View{b.Live, append(was, loginsBefore...)}, View{b.After, append(is, loginsAfter...)}) {
		return
	}

	if touchesTokens {
		b.Access = access.Diff(b.Live, b.After, b.setting)
	}
	b.Problems.Add(access.CheckBlocks(b.After, b.setting)...)
	b.remarkOnOtherPlaces()
	b.Logins = append(logins.Diff(b.setting), b.longerLogins...)
	if b.snapshot.Offline {
		b.Logins = append(b.Logins, logins.Outside(b.request.OutsideLinks)...)
	}
	if b.setting.DefaultAllow == release.Unknown && (touchesTokens || len(b.request.Expect) > 0) {
		b.warn(nil, "%s", access.UnknownDefault)
	}
	if len(b.Changes) > 0 {
		b.orderChanges()
	}
}

// remarkOnOtherPlaces keeps a change for another namespace or partition from passing as one that nobody gains by.
func (b *builder) remarkOnOtherPlaces() {
	for _, change := range b.Changes {
		before, _ := change.Before.(*acl.Policy)
		after, _ := change.After.(*acl.Policy)
		isSame := slices.Equal(access.ForOtherPlaces(b.setting, before), access.ForOtherPlaces(b.setting, after))
		if before != nil && !isSame {
			b.remark(access.Unsure, "the holders of %s MAY GAIN OR LOSE access in other namespaces or partitions",
				acl.Title(before))
		}
	}
}

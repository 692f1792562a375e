package plan

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/order"
	"keyward/internal/release"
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

// UnknownDefault is the warning that goes with an answer whose default policy is not known.
const UnknownDefault = `the servers' default policy could not be learned ` +
	`(before Consul 1.12 that can take agent = "read"), so access that no rule decides is unknown`

// evaluatesAccess reports whether the plan has come far enough to need the evaluator.
func (b *builder) evaluatesAccess() bool {
	hasQuestions := len(b.Changes) > 0 || len(b.request.Expect) > 0
	return hasQuestions && !b.snapshot.Offline && !b.Problems.HasErrors()
}

// explainsAccess reports whether the plan is to say who gains or loses what. A preliminary plan does
// so only if that can lead to a refusal, which then needs no lock.
func (b *builder) explainsAccess() bool {
	hasChecksum := b.request.Sync != nil && b.request.Sync.Checksum != ""
	return !b.request.Preliminary || hasChecksum || len(b.request.Expect) > 0
}

// checkAccess runs the guards that need the evaluator, and works out who gains or loses what.
func (b *builder) checkAccess() {
	b.refusedEarly = b.Problems.HasErrors()
	if !b.evaluatesAccess() {
		return
	}
	var touchedBefore, touchedAfter []*acl.Token
	if b.explainsAccess() && len(b.Changes) > 0 {
		touchedBefore, touchedAfter = access.Touched(b.Live, b.After, *b.snapshot.Server.Setting)
	}
	views := append(b.guardedViews(), View{b.Live, touchedBefore}, View{b.After, touchedAfter})
	touchesTokens := len(touchedBefore) > 0 || len(touchedAfter) > 0
	if touchesTokens {
		before, after := order.RoleHolders(b.Changes)
		views = append(views, View{b.Live, []*acl.Token{before}}, View{b.After, []*acl.Token{after}})
	}
	setting, missing := SettingFor(b.snapshot.Server, b.Live, views...)
	if !missing.IsEmpty() {
		b.missing = missing
		return
	}

	b.setting = setting
	var locksOut func(*access.Access) bool
	if len(b.Changes) > 0 {
		locksOut = b.guardCaller(setting)
	}
	if touchesTokens {
		b.Access = access.Diff(b.Live, b.After, setting)
	}
	if setting.DefaultAllow == release.Unknown && (touchesTokens || len(b.request.Expect) > 0) {
		b.warn(nil, "%s", UnknownDefault)
	}
	b.Problems.Add(access.Check(b.After, setting, b.request.Expect)...)
	if b.explainsAccess() && len(b.Changes) > 0 && !b.Problems.HasErrors() {
		b.orderChanges(setting, locksOut)
	}
}

// guardedViews names the tokens that the guards evaluate.
func (b *builder) guardedViews() []View {
	var views []View
	for _, estate := range []*acl.Estate{b.Live, b.After} {
		if caller := estate.Caller(); caller != nil && len(b.Changes) > 0 {
			views = append(views, View{estate, []*acl.Token{caller}})
		}
	}
	if len(b.request.Expect) > 0 {
		views = append(views, View{b.After, access.Subjects(b.After, b.request.Expect)})
	}
	return views
}

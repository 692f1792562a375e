package plan

import (
	"context"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/release"
)

// View is an estate with the tokens in it that are to be evaluated.
type View struct {
	Estate *acl.Estate
	Tokens []*acl.Token
}

// Survey learns the setting, and fetches all that the evaluator needs for some tokens.
// views names those tokens, which may depend on the setting.
func Survey(ctx context.Context, store Reader, live *acl.Estate, views func(acl.Setting) []View) (acl.Setting, error) {
	setting, err := store.Setting(ctx, live)
	if err != nil {
		return setting, err
	}
	var objects []acl.Object
	var templates []acl.Template
	for _, view := range append(views(setting), View{live, access.Observed(live, setting)}) {
		o, t := access.Unread(view.Estate, setting, view.Tokens)
		objects, templates = append(objects, o...), append(templates, t...)
	}
	if err := store.Complete(ctx, objects); err != nil {
		return setting, err
	}
	if setting.Templates, err = store.TemplateRules(ctx, templates); err != nil {
		return setting, err
	}
	return access.Infer(live, setting), nil
}

// UnknownDefault is the warning that goes with an answer whose default policy is not known.
const UnknownDefault = `the servers' default policy could not be learned (before Consul 1.12 that can take agent = "read"), ` +
	`so access that no rule decides is unknown`

// judge runs the guards that need the evaluator, and with explain says what access moves.
func (p *Plan) judge(ctx context.Context, store Reader, request Request, explain bool) error {
	if len(p.Changes) > 0 || len(request.Expect) > 0 {
		var was, is []*acl.Token
		setting, err := Survey(ctx, store, p.Live, func(setting acl.Setting) []View {
			if explain && len(p.Changes) > 0 {
				was, is = access.Touched(p.Live, p.After, setting)
			}
			return append(p.views(request), View{p.Live, was}, View{p.After, is})
		})
		if err != nil {
			return err
		}
		if len(p.Changes) > 0 {
			p.guardCaller(request, setting)
		}
		touched := len(was)+len(is) > 0
		if touched {
			p.Access = access.Diff(p.Live, p.After, setting)
		}
		if setting.DefaultAllow == release.Unknown && (touched || len(request.Expect) > 0) {
			p.warn(nil, "%s", UnknownDefault)
		}
		p.Expect(setting, request.Expect)
	}
	if request.Sync == nil || !explain && len(p.Changes) > 0 {
		return nil
	}
	switch p.Checksum = p.checksum(); {
	case request.Sync.Checksum == "" || request.Sync.Checksum == p.Checksum:
	case len(p.Changes)+len(p.Deliveries) == 0:
		p.warn([]any{"plan_checksum"}, "is that of an earlier plan; nothing is left to change")
	default:
		p.refuse([]any{"plan_checksum"}, "is stale: the estate or the server has changed since that plan; review the new one with --check --diff")
	}
	return nil
}

// Expect refuses the plan for each expectation that its outcome misses.
func (p *Plan) Expect(setting acl.Setting, expectations []access.Expectation) {
	if len(expectations) == 0 {
		return
	}
	for _, miss := range access.Check(p.After, setting, expectations) {
		p.refuse(miss.At, "%s", miss.Message)
	}
}

// views names the tokens that the guards evaluate.
func (p *Plan) views(request Request) (views []View) {
	for _, estate := range []*acl.Estate{p.Live, p.After} {
		if caller := estate.Token(estate.CallerID); caller != nil && len(p.Changes) > 0 {
			views = append(views, View{estate, []*acl.Token{caller}})
		}
	}
	if len(request.Expect) > 0 {
		views = append(views, View{p.After, access.Subjects(p.After, request.Expect)})
	}
	return views
}

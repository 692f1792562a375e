package plan

import (
	"context"

	"keyward/internal/access"
	"keyward/internal/acl"
)

// View is an estate with the tokens in it that are to be evaluated.
type View struct {
	Estate *acl.Estate
	Tokens []*acl.Token
}

// Survey fetches all that the evaluator needs for some tokens. defaultAllow, when
// not nil, is believed instead of the agent.
func Survey(ctx context.Context, store Reader, defaultAllow *bool, views ...View) (acl.Setting, error) {
	var objects []acl.Object
	var templates []acl.Template
	for _, view := range views {
		o, t := access.Unread(view.Estate, view.Tokens)
		objects, templates = append(objects, o...), append(templates, t...)
	}
	if err := store.Complete(ctx, objects); err != nil {
		return acl.Setting{}, err
	}
	setting, err := store.Setting(ctx, templates)
	if defaultAllow != nil {
		setting.DefaultAllow, setting.Assumed = *defaultAllow, false
	}
	return setting, err
}

// AssumedDeny is the warning that goes with an answer whose Setting is Assumed.
const AssumedDeny = `the agent's default policy could not be read (that takes agent = "read"), so access was worked out assuming deny`

// judge runs the guards that need the evaluator, and with explain says what access moves.
func (p *Plan) judge(ctx context.Context, store Reader, request Request, explain bool) error {
	if len(p.Changes) > 0 || len(request.Expect) > 0 {
		var was, is []*acl.Token
		if explain && len(p.Changes) > 0 {
			was, is = access.Touched(p.Live, p.After)
		}
		setting, err := Survey(ctx, store, request.DefaultAllow, append(p.views(request), View{p.Live, was}, View{p.After, is})...)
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
		if setting.Assumed && (touched || len(request.Expect) > 0) {
			p.warn(nil, "%s", AssumedDeny)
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

package guard

import (
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Gains reports each way in which an existing token or a login may get more access, if the run asks for that.
func Gains(p *plan.Plan) (r Result) {
	reaction := p.Request.Gains()
	if !reaction.Reports() || !p.IsAssessed || p.Problems.HasErrors() {
		return r
	}
	const option = diag.Option("gains")
	at := diag.Path{option}
	gains := append(unseenGains(p), possibleGains(p)...)
	if len(gains) > 0 && reaction == plan.Fail {
		r.refuse(at, "the plan widens access, as follows; once that has been reviewed, run it with %s", option.Is(plan.Warn))
	}
	for _, gain := range gains {
		r.react(reaction, at, "%s", gain)
	}
	return r
}

// unseenGains gives the reasons why there may be gains that the plan cannot show.
func unseenGains(p *plan.Plan) (texts []diag.Text) {
	for _, datacenter := range p.Unreached {
		texts = append(texts, diag.Textf("the local tokens of %s could not be listed, and may gain access", datacenter))
	}
	if !p.Staleness.IsEmpty() && len(p.Changes) > 0 {
		texts = append(texts, diag.Textf("what anybody gains here is unknown, because %s", p.Staleness))
	}
	return texts
}

// possibleGains describes the changes that are not known to be losses.
func possibleGains(p *plan.Plan) (texts []diag.Text) {
	add := func(prefix string, changes []diff.Change) {
		for _, change := range changes {
			change.Tokens = slices.DeleteFunc(slices.Clone(change.Tokens), p.IsNew)
			if change.Direction != diff.Loses && len(change.Tokens) > 0 {
				texts = append(texts, diag.Textf("%s%s", prefix, change))
			}
		}
	}
	add("", p.GainsFirst(p.Access))
	add("between two writes, ", p.Order.Transient)
	for _, remark := range p.Remarks {
		if remark.MayBeGain() {
			texts = append(texts, remark.Text)
		}
	}
	for _, change := range p.Successions {
		if change.Direction != diff.Loses {
			texts = append(texts, diag.Textf("compared with the generation that it replaces, %s", change))
		}
	}
	for _, change := range p.Mesh.Connections {
		if change.Direction != diff.Loses {
			texts = append(texts, diag.Textf("%s", change))
		}
	}
	for _, change := range p.Logins {
		if change.Direction != diff.Loses {
			texts = append(texts, diag.Textf("%s", change))
		}
	}
	return texts
}

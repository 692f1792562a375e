package report

import (
	"fmt"
	"maps"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/output"
	"keyward/internal/query"
)

// Answer is the answer to a query, as consul_acl_access returns it and as the commands who-can and show print it.
type Answer struct {
	query.Answer
	Query query.Query
}

// Fields are the module's results.
func (a Answer) Fields() Fields {
	fields := Fields{"default_policy": DefaultPolicy(a.Cluster)}
	if a.Query.WhoCan != nil {
		fields["allowed"], _ = listHolders(a.Holders, a.Query.WhoCan.Prefix)
		fields["indirect"] = listIndirect(a.Indirect)
	}
	if a.Query.Shows() {
		fields["effective"], _ = listRules(a.Shown)
	}
	if a.Query.WhoCan != nil || a.Query.Shows() {
		fields["unknown"] = a.Unknown()
	}
	if a.Reach != nil {
		maps.Copy(fields, reachFields(*a.Reach))
		fields["unknown"] = a.Unknown()
	}
	if a.Explained != nil {
		maps.Copy(fields, ExplanationFields(*a.Explained))
	}
	return fields
}

// Unknown lists the tokens whose access cannot be evaluated completely.
func (a Answer) Unknown() []Fields {
	_, holders := listHolders(a.Holders, a.Query.WhoCan != nil && a.Query.WhoCan.Prefix)
	if a.Reach != nil {
		holders = reachFields(*a.Reach)["unknown"].([]Fields)
	}
	_, unknowns := listRules(a.Shown)
	return append(holders, unknowns...)
}

// WhoCan is the answer as the command who-can prints it.
func (a Answer) WhoCan() output.Result {
	if a.Reach != nil {
		return reachResult(*a.Reach, a.Fields)
	}
	result := output.Result{Fields: a.Fields, Lines: a.holderLines}
	if len(a.Holders) == 0 {
		result.Notes = []output.Line{output.Linef("No token's own rules allow it to %s.", a.Query.WhoCan)}
	}
	return result
}

func (a Answer) holderLines() (lines []output.Line) {
	for _, holder := range a.Holders {
		who := titleWithAccessor(holder.Token)
		if a.Query.WhoCan.Prefix && !holder.Everywhere {
			who += fmt.Sprintf(", for some names such as %q", holder.Decision.Name)
		}
		lines = append(lines, output.Linef("%s: %s", who, holder.Decision.Reason()))
	}
	return append(lines, indirectLines(a.Indirect)...)
}

func titleWithAccessor(token *acl.Token) string {
	if acl.IsPlanned(token.ID) {
		return acl.Title(token)
	}
	return acl.Title(token) + " (" + token.ID + ")"
}

func indirectLines(ways []expect.Indirect) (lines []output.Line) {
	for _, way := range ways {
		lines = append(lines, output.Linef("indirectly: %s", way))
	}
	return lines
}

// Show is the answer as the command show prints it.
func (a Answer) Show() output.Result {
	fields := func() Fields {
		fields := a.Fields()
		fields["token"] = a.Details
		return fields
	}
	return output.Result{Fields: fields, Lines: a.tokenLines}
}

// detailKeys are those of a token's details that say what it is, in the order in which they are shown.
var detailKeys = []string{"accessor_id", "description", "owner", "auth_method", "created", "expires"}

func (a Answer) tokenLines() []output.Line {
	token := a.Shown.Token
	lines := []output.Line{output.Linef("%s", acl.Title(token)).In(output.Bold)}
	for _, key := range detailKeys {
		if text, _ := a.Details[key].(string); text != "" {
			lines = append(lines, output.Linef("  %s: %s", key, text))
		}
	}
	lines = append(lines, indented("", acl.DescribeFields(&acl.Token{Grants: token.Grants, Local: token.Local}, nil))...)
	fallback := output.Linef("Where no rule matches, the default policy decides, which is %s.", DefaultPolicy(a.Cluster))
	return append(append(lines, ruleLines(a.Shown)...), fallback)
}

// ruleLines show a token's merged rules, after a blank line.
func ruleLines(a *access.Access) []output.Line {
	merged, unknowns := a.Rules()
	lines := []output.Line{blankLine}
	if len(merged.Rules) > 0 {
		lines = append(lines, output.Linef("Its rules, merged:"))
	}
	for _, rule := range merged.Rules {
		lines = append(lines, output.Linef("  %s%s", rule, sourceOf(a, rule)))
	}
	for _, unknown := range unknowns {
		lines = append(lines, output.Linef("Some of its access is unknown: %s.", unknown).In(output.Yellow))
	}
	return lines
}

func sourceOf(a *access.Access, rule rules.Rule) string {
	if merged, found := a.MergedAt(rule.Target); found && merged.From != nil {
		return fmt.Sprintf("  # %s", merged.From)
	}
	return ""
}

func listHolders(holders []expect.Holder, isPrefix bool) (allowed, unknown []Fields) {
	allowed, unknown = []Fields{}, []Fields{}
	for _, holder := range holders {
		entry := tokenWithReason(holder.Token, holder.Decision.Reason())
		if isPrefix {
			entry["example"] = holder.Decision.Name
			entry["everywhere"] = holder.Everywhere
		}
		if holder.Decision.Verdict() == access.Allowed {
			allowed = append(allowed, entry)
		} else {
			unknown = append(unknown, entry)
		}
	}
	return allowed, unknown
}

func listIndirect(ways []expect.Indirect) []Fields {
	list := make([]Fields, len(ways))
	for i, way := range ways {
		list[i] = Fields{"name": way.Name(), "reason": way.Reason}
		if way.Token != nil {
			list[i] = tokenWithReason(way.Token, way.Reason)
		}
		if way.Way == expect.ByLogin {
			list[i]["auth_method"] = way.AuthMethod
			list[i]["conditions"] = append([]string{}, way.Conditions...)
		}
		list[i]["way"] = way.Way
		list[i]["certain"] = way.Certain
	}
	return list
}

// listRules returns nothing if the token was not found.
func listRules(shown *access.Access) (effective []rules.Entry, unknown []Fields) {
	if shown == nil {
		return nil, nil
	}
	merged, unknowns := shown.Rules()
	effective = []rules.Entry{}
	for _, rule := range merged.Rules {
		effective = append(effective, rule.Entry())
	}
	for _, reason := range unknowns {
		unknown = append(unknown, tokenWithReason(shown.Token, diag.Textf("unknown: %s", reason)))
	}
	return effective, unknown
}

func tokenWithReason(token *acl.Token, reason diag.Text) Fields {
	entry := NameOf(token)
	entry["reason"] = reason
	entry["accessor_id"] = token.ID
	if acl.IsPlanned(token.ID) {
		entry["accessor_id"] = nil
	}
	return entry
}

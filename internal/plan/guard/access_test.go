package guard_test

import (
	"fmt"
	"testing"

	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

// These guards are about who may do what, during a plan and after it.

func TestCaller(t *testing.T) {
	existing := history{{Estate: `policies: [{name: admin, rules: [{acl: write}]}, {name: reader, rules: [{acl: read}]}],
		tokens: [{name: me, policies: [admin]}, {name: auditor, policies: [reader]}]`}}
	const narrowed = "policies: [{name: admin, rules: [{acl: read}]}]"
	me, auditor := callerIs("me"), callerIs("auditor")
	table{
		"a harmless change": {existing, sync(t, "policies: [{name: new}]"), says{}, me},
		"a lockout":         {existing, sync(t, narrowed), says{refusal: "would lock out its own mgmt_token"}, me},
		"that is allowed":   {existing, enginetest.Sync(t, plan.Sync{AllowLockout: true}, narrowed), says{}, me},
		"its own removal":   {existing, enginetest.Sync(t, plan.Sync{AllowLockout: true}, "tokens: [{name: me, state: absent}]"), says{refusal: "would delete its own"}, me},
		"a reader's check":  {existing, enginetest.Sync(t, plan.Sync{Mode: plan.Check}, narrowed), says{warning: "could not apply this plan"}, auditor},
		"a reader's review": {existing, enginetest.Sync(t, plan.Sync{Mode: plan.Review}, narrowed), says{}, auditor},
		"another's lockout": {existing: existing, request: sync(t, narrowed)},
	}.check(t, guard.Caller)
}

var reader = history{{Estate: "policies: [{name: p, rules: [{key_prefix: a/, policy: read}]}], tokens: [{name: t, policies: [p]}]"}}

const widened = "policies: [{name: p, rules: [{key_prefix: a/, policy: write}]}]"

func TestExpectations(t *testing.T) {
	const cannot = "expect: [{token: t, cannot: write, key: a/b}]"
	table{
		"it holds":             {existing: reader, request: sync(t, cannot)},
		"the change breaks it": {existing: reader, request: sync(t, widened+", "+cannot), want: says{refusal: `write key "a/b" is allowed`}},
		"the change mends it":  {existing: reader, request: sync(t, widened+", expect: [{token: t, can: write, key: a/b}]")},
		"a stalled replica":    {reader, sync(t, cannot), says{refusal: "unknown: replication has stalled"}, stalled},
		"rules not read":       {reader, sync(t, cannot), says{missing: true}, unread("p")},
		"everybody":            {existing: reader, request: sync(t, "expect: [{only: [t], can: read, key: a/b}]"), want: says{missing: true}},
	}.check(t, guard.Expectations)
}

func TestLimits(t *testing.T) {
	limited := func(lists string, want says) row {
		const limit = "limits: [{at_most: [{key_prefix: web/, policy: write}, {service_prefix: '', policy: read}]}], "
		return row{existing: reader, request: sync(t, limit+lists), want: want}
	}
	onFiles, unknown := limited("tokens: [{name: new}]", says{failure: "needs an owner"}), limited("roles: [{name: r, policies: [p]}]", says{missing: true})
	onFiles.request.Limits[0].Files, unknown.edit = "web", unread("p")
	table{
		"within":                 limited("policies: [{name: w, rules: [{key: web/a, policy: write}]}]", says{}),
		"beyond":                 limited("policies: [{name: w, rules: [{key: pay/a, policy: read}]}]", says{refusal: `policy "w" exceeds`}),
		"through a link":         limited("tokens: [{name: new, policies: [p]}]", says{refusal: `token "new" exceeds`}),
		"through a rename":       limited("tokens: [{name: new, renamed_from: t, policies: []}]", says{refusal: "leave renamed_from out"}),
		"a chosen secret":        limited("tokens: [{name: new, secret_id: "+secret+"}]", says{refusal: "secret_id: may not be used"}),
		"links that are added":   limited("roles: [{name: r, links: add}]", says{refusal: "must be exact"}),
		"a secret file":          limited("tokens: [{name: new, secret_file: /etc/t}]", says{refusal: "allows no secret file"}),
		"the anonymous token":    limited("tokens: [{name: anonymous}]", says{refusal: "may not list the anonymous token"}),
		"files without an owner": onFiles,
		"rules not read":         unknown,
	}.check(t, guard.Limits)
}

func TestGains(t *testing.T) {
	reacting := func(reaction plan.Reaction, lists string) plan.Request {
		return enginetest.Sync(t, plan.Sync{Gains: reaction}, lists)
	}
	const gain, narrowed = `token t GAINS write on keys under "a/"`, "policies: [{name: p, rules: []}]"
	table{
		"by default":  {existing: reader, request: reacting("", widened)},
		"warn":        {existing: reader, request: reacting(plan.Warn, widened), want: says{warning: gain}},
		"fail":        {existing: reader, request: reacting(plan.Fail, widened), want: says{refusal: gain}},
		"a loss":      {existing: reader, request: reacting(plan.Fail, narrowed)},
		"a new token": {existing: reader, request: reacting(plan.Fail, "tokens: [{name: new, policies: [p]}]")},
		"a wider generation": {
			existing: reader, request: reacting(plan.Fail, "tokens: [{name: t, generation: 2, retire_before: 2, service_identities: [db]}]"),
			want: says{refusal: "compared with the generation that it replaces"},
		},
		"a datacenter that is down": {reader, reacting(plan.Fail, narrowed), says{refusal: "dc2 could not be listed"}, unreached},
		"a stalled replica":         {reader, reacting(plan.Fail, narrowed), says{refusal: "is unknown, because"}, stalled},
	}.check(t, guard.Gains)
}

func TestSafeOrder(t *testing.T) {
	// Each policy opens what the other has so far denied, and denies what the other has opened.
	policies := func(first, second string) string {
		return fmt.Sprintf(`policies: [{name: p, rules: [{key: a, policy: %s}, {key: b, policy: %s}]},
			{name: q, rules: [{key: a, policy: %[2]s}, {key: b, policy: %[1]s}]}]`, first, second)
	}
	existing := history{{Estate: policies("deny", "write") + ", tokens: [{name: t, policies: [p, q]}]"}}
	admins := history{{Estate: `policies: [{name: p, rules: [{acl: write}]}, {name: q, rules: [{acl: write}]}], tokens: [{name: me, policies: [p, q]}]`}}
	table{
		"there is one":  {existing: reader, request: sync(t, widened)},
		"there is none": {existing: existing, request: sync(t, policies("write", "deny")), want: says{warning: "no safe order"}},
		"an assertion in between": {
			existing: existing, request: sync(t, policies("write", "deny")+", expect: [{token: t, cannot: write, key_prefix: ''}]"),
			want: says{refusal: "no order of the writes was found that keeps it", warning: "no safe order"},
		},
		"the caller in between": {
			admins, sync(t, "policies: [{name: p, rules: [{acl: deny}]}, {name: q, rules: [{acl: deny}]}]"),
			says{refusal: "loses acl:write before the last write"}, callerIs("me"),
		},
	}.check(t, guard.SafeOrder)
}

package modules

import (
	"context"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/audit"
	"keyward/internal/engine/connection"
	"keyward/internal/engine/offline"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/report"
)

func auditModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_audit",
		Summary: "Find what is too open, ignored or unused in Consul's ACLs",
		Doc: []string{
			"Examines every token, role, policy, binding rule and intention, and returns findings with their evidence " +
				"and a fix. It changes nothing.",
			"`acl = \"read\"` is enough. A check that needs more is listed under `skipped_checks`.",
			"With `estate`, `src` or `project`, the module examines the objects that are listed there, and it needs no server.",
		},
		Returns: auditReturns,
		SeeAlso: []string{"consul_acl_access", "consul_acl_info"},
		Examples: `
- name: Audit the cluster
  keyward.consul.consul_acl_audit:
    max_age: 180d
    waive:
      - {id: unused-policy, subject: "*", reason: Other teams link to them}
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &auditArgs{} },
	}
}

const afterAnAudit = "success, or a failure because of fail_on"

var auditReturns = []ansible.Return{
	{
		Name: "findings", Type: option.ListName, When: afterAnAudit,
		Doc: "What was found and is not waived, the gravest first.",
		Sample: `[{id: unused-policy, severity: low, kind: policy, subject: old, tokens: [], token_count: 0, fix: Remove it.,
			message: "Nothing links to the policy, and no binding rule can hand it out.",
			evidence: {rule: "", source: "", example: ""}}]`,
		Fields: []ansible.Field{
			{Name: "id", Type: option.StrName, Doc: "The check that found it."},
			{Name: "severity", Type: option.StrName, Doc: "It is `high`, `medium` or `low`."},
			{Name: "kind", Type: option.StrName, Doc: "The kind of object, or `issuer`, `intention`, `upstream` or `cluster`."},
			{Name: "subject", Type: option.StrName, Doc: "What it is about, as a waiver would name it."},
			{Name: "subjects", Type: option.ListName, Doc: "For a finding that stands for many, their subjects."},
			{Name: "message", Type: option.StrName, Doc: "What is wrong."},
			{Name: "evidence", Type: option.DictName, Doc: "The `rule`, its `source`, and an `example` name."},
			{Name: "fix", Type: option.StrName, Doc: "What to do."},
			{Name: "tokens", Type: option.ListName, Doc: "The first 100 tokens that it concerns."},
			{Name: "datacenters", Type: option.ListName, Doc: "Without a server, those in which it was found, if not in all."},
			{Name: "logins", Type: option.ListName, Doc: "The future logins that it concerns, if any."},
			{Name: "token_count", Type: option.IntName, Doc: "How many tokens it concerns."},
		},
	},
	{
		Name: "summary", Type: option.DictName, When: afterAnAudit,
		Doc:    "How many findings there are.",
		Sample: `{high: 0, medium: 0, low: 1}`,
		Fields: []ansible.Field{
			{Name: "high", Type: option.IntName, Doc: "The number of high findings."},
			{Name: "medium", Type: option.IntName, Doc: "The number of medium findings."},
			{Name: "low", Type: option.IntName, Doc: "The number of low findings."},
		},
	},
	{
		Name: "waived", Type: option.ListName, When: afterAnAudit,
		Doc:    "The findings that a waiver accepts, each with its `reason`.",
		Sample: "[]",
	},
	{
		Name: "unused_waivers", Type: option.ListName, When: afterAnAudit,
		Doc:    "The waivers that match no finding.",
		Sample: `[{id: admin, subject: retired, reason: It was ours}]`,
	},
	{
		Name: "skipped_checks", Type: option.ListName, When: afterAnAudit,
		Doc:    "The checks that could not be made in full.",
		Sample: `[{ids: [stale-token], reason: the age of 2 legacy tokens is not recorded}]`,
		Fields: []ansible.Field{
			{Name: "ids", Type: option.ListName, Doc: "The checks."},
			{Name: "reason", Type: option.StrName, Doc: "What could not be seen."},
			{
				Name: "may_hide", Type: option.StrName,
				Doc: "For access that could not be evaluated, the highest severity of a finding that it might hide.",
			},
		},
	},
}

type auditArgs struct {
	connection connection.Args
	options    audit.Options
	offline    offlineEstate
}

func (a *auditArgs) Options() []option.Option {
	return slices.Concat(
		schema.AuditOptions(&a.options),
		[]option.Option{schema.WaiveOption(&a.options.Waivers)},
		a.offline.options(),
		schema.ClusterOptions(&a.connection.Overrides),
		a.connection.Declare("token"),
	)
}

func (a *auditArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	done, err := a.audit(ctx, task)
	if err != nil {
		return ansible.Result{}, err
	}
	if len(done.Skipped) > 0 {
		task.Problems.Warnf(nil, "some checks could not be made in full, as the result skipped_checks shows; %s",
			done.Skipped[0].Reason)
	}
	return ansible.Result{Fields: report.Audit{Result: done}.Fields()}, nil
}

func (a *auditArgs) audit(ctx context.Context, task *ansible.Task) (*audit.Result, error) {
	if !a.offline.isGiven() {
		return forTask(&a.connection, task).Engine(&task.Report).Audit(ctx, a.options)
	}
	a.offline.AllowUnknownRules = true // an unknown word is a finding
	request := a.offline.read(ctx, task, &a.connection.Overrides)
	cluster := a.connection.OfflineConfig()
	return offline.Audit(&task.Report, cluster, request, a.options)
}

package modules

import (
	"cmp"
	"context"
	"slices"

	"keyward/internal/access/calls"
	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/engine/connection"
	"keyward/internal/engine/offline"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/query"
	"keyward/internal/report"
)

func accessModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_access",
		Summary: "Ask who can do what in Consul, and assert it",
		Doc: []string{
			"Works out each token's effective access, and names the rule that decides. It changes nothing.",
			"Access that cannot be evaluated is reported as unknown, and it fails an assertion.",
			"With `estate`, `src` or `project`, the module evaluates the objects that are listed there, and it needs no server.",
		},
		Returns: accessReturns,
		SeeAlso: []string{"consul_acl_audit", "consul_acl_sync"},
		Examples: `
- name: Find who may write a key
  keyward.consul.consul_acl_access:
    who_can: {access: write, key: app/web/config}

- name: Find out why an answer is empty
  keyward.consul.consul_acl_access:
    explain: {token: web, call: GET /v1/health/service/db}

- name: Assert what matters
  keyward.consul.consul_acl_access:
    expect:
      - {token: web, can: read, key: app/web/config}
      - {token: anonymous, cannot: read, key_prefix: secret/}
      - {token: web, cannot: write, resource: acl}
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &accessArgs{} },
	}
}

type accessArgs struct {
	connection connection.Args
	query      query.Query
	explain    *explainArgs
	offline    offlineEstate
}

type explainArgs struct {
	token string
	call  *calls.Call
	more  schema.CallArgs
}

func (a *explainArgs) options() []option.Option {
	return append([]option.Option{
		{
			Name: "token", Value: option.Into(&a.token, option.Text), Required: true, IfEmpty: "name a token",
			Doc: "The name, description or accessor of the token, or `tokenless`.",
		},
		{
			Name: "call", Value: option.Into(&a.call, schema.CallType), Required: true,
			Doc: "The method and the path, such as `GET /v1/health/service/db`, or `DNS` and a name.",
		},
	}, a.more.Options()...)
}

func (a *explainArgs) query() *query.CallQuery {
	if a == nil || a.call == nil {
		return nil
	}
	at := diag.Path{"explain", "token"}
	return &query.CallQuery{Token: a.token, Call: a.more.With(*a.call), Node: a.more.Node, At: at}
}

func (a *accessArgs) Options() []option.Option {
	options := []option.Option{
		schema.WhoCanOption(&a.query),
		{
			Name: "show", Value: option.Into(&a.query.Show, option.Text), IfEmpty: "name a token",
			Doc: "The name, description or accessor of a token whose merged rules are to be returned.",
		},
		{
			Name: "explain", Value: option.Into(&a.explain, option.Optional(option.PlainStruct((*explainArgs).options))),
			Doc: "Says what becomes of an HTTP call that is made with some token, and why. The task does not make the call.",
		},
		schema.ExpectOption(&a.query.Expect, &a.query.ExpectConnections),
		schema.StrictOption(&a.query.Strict),
	}
	return slices.Concat(
		options,
		a.offline.options(),
		[]option.Option{schema.UnknownRulesOption(&a.offline.AllowUnknownRules)},
		schema.ClusterOptions(&a.connection.Overrides),
		a.connection.Declare("token"),
	)
}

func (a *accessArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	a.query.Explain = a.explain.query()
	a.query.ShowAt = diag.Path{"show"}
	answer, err := a.ask(ctx, task)
	if err != nil {
		return ansible.Result{}, err
	}
	shown := report.Answer{Answer: answer, Query: a.query}
	if unknown := shown.Unknown(); len(unknown) > 0 {
		task.Problems.Warnf(nil, "the answer is incomplete, as the result unknown shows; for token %s: %s",
			unknown[0]["name"], unknown[0]["reason"])
	}
	return ansible.Result{Fields: shown.Fields()}, nil
}

func (a *accessArgs) ask(ctx context.Context, task *ansible.Task) (query.Answer, error) {
	if task.Check && a.query.NamesPendingToken() {
		return query.Answer{}, cmp.Or(task.Err(), errPendingToken)
	}
	if !a.offline.isGiven() {
		return forTask(&a.connection, task).Engine(&task.Report).Ask(ctx, a.query)
	}
	request := a.offline.read(ctx, task, &a.connection.Overrides)
	cluster := a.connection.OfflineConfig()
	simulated, err := offline.Simulate(&task.Report, cluster, request, plan.Simulation{})
	if err != nil {
		return query.Answer{}, err
	}
	a.query.Strict = a.query.Strict || request.Strict
	a.query.Expect = append(a.query.Expect, request.Expect...)
	a.query.ExpectConnections = append(a.query.ExpectConnections, request.ExpectConnections...)
	return query.Evaluate(&task.Report, simulated, a.query), nil
}

package modules

import (
	"context"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/engine/connection"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/report"
)

func intentionModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_intention",
		Summary: "Say whether one service of a Consul mesh may connect to another",
		Doc: []string{
			"Creates, updates or removes the intention of one source for one destination. It needs Consul 1.9 or later.",
			"The other sources of that destination stay as they are, even if somebody writes them at the same time.",
			"The task's token needs only `intentions = \"write\"` on the destination.",
		},
		Returns: intentionReturns,
		SeeAlso: []string{"consul_acl_sync", "consul_acl_access"},
		Examples: `
- name: Let web connect to db
  keyward.consul.consul_intention:
    source: web
    destination: db
    action: allow
- name: Let web read from api, which speaks HTTP
  keyward.consul.consul_intention:
    source: web
    destination: api
    permissions:
      - {action: allow, http: {path_prefix: /v1/, methods: [GET]}}
- name: Refuse every other connection
  keyward.consul.consul_intention:
    source: "*"
    destination: "*"
    action: deny
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &intentionArgs{} },
	}
}

var intentionReturns = []ansible.Return{
	{
		Name: "intention", Type: option.DictName, When: "success",
		Doc:    "The intention as an estate would list it. It is null if there is none.",
		Sample: `{source: web, destination: db, action: allow}`,
	},
	operationReturn,
	connectionReturn,
	refusedReturn,
}

type intentionArgs struct {
	connection connection.Args
	spec       plan.IntentionSpec
	adopt      bool
}

func (a *intentionArgs) Options() []option.Option {
	adopt := option.Option{
		Name: "adopt", Value: option.Into(&a.adopt, option.Bool), Default: false,
		Doc: "Whether to write to a destination whose intentions the legacy API has made, as Terraform's " +
			"`consul_intention` does. That API can then no longer change them.",
	}
	stated := option.Pick(schema.ClusterOptions(&a.connection.Overrides), "default_intention_policy", "consul_version")
	return slices.Concat(estate.IntentionOptions(&a.spec), []option.Option{adopt}, stated, a.connection.Declare("token"))
}

func (a *intentionArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	a.spec.Origin, a.connection.MayLackACLs = task.Source, true
	run := plan.OneObject{Mode: modeOf(task), Adopt: a.adopt}
	request := plan.Request{Run: run, Intentions: []plan.IntentionSpec{a.spec}}
	outcome, err := forTask(&a.connection, task).Engine(&task.Report).Converge(ctx, request)

	result := ansible.Result{Changed: outcome.Changed}
	if err != nil && !outcome.Refused && !outcome.Changed {
		return result, err
	}
	result.Fields = fields{"connection_changes": report.ConnectionChanges(outcome.Connections)}
	if task.Diff && len(outcome.DoneIntentions) > 0 {
		result.Diffs = []ansible.Diff{ansible.Diff(report.Plan{Outcome: outcome}.CombinedDiff())}
	}
	if outcome.Refused {
		result.Fields["refused"] = true
	}
	if err != nil {
		return result, err
	}
	result.Fields["intention"] = outcome.Plan.Mesh.Desired.Get(a.spec.Pair).Fields()
	if outcome.Changed {
		result.Fields["operation"] = outcome.DoneIntentions[0].Operation()
	}
	return result, nil
}

package modules

import (
	"context"
	"maps"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/calls"
	"keyward/internal/connection"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/report"
	"keyward/internal/rules"
)

func accessModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_access",
		Summary: "Ask who can do what in Consul, and assert it",
		Doc: []string{
			"Works out each token's effective access, and names the rule that decides. It changes nothing.",
			"Access that cannot be evaluated is reported as unknown, and it fails an assertion.",
			"With `estate` or `src`, the module evaluates the objects that are listed there, and it needs no server.",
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

var accessReturns = []ansible.Return{
	{
		Name: "allowed", Type: option.ListName, When: "who_can is given",
		Doc: "The tokens that have the access.",
		Sample: `[{name: web, accessor_id: ` + sampleID + `,
			reason: 'allowed by key "a" { policy = "write" } in policy "web"'}]`,
		Fields: []ansible.Field{
			{Name: "name", Type: option.StrName, Doc: "The token's name, or else its description."},
			{Name: "accessor_id", Type: option.StrName, Doc: "Its accessor. It is null without a server."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding rule, and where it comes from."},
			{Name: "example", Type: option.StrName, Doc: "For a prefix, a name to which that applies."},
			{Name: "everywhere", Type: option.BoolName, Doc: "For a prefix, whether the token has the access on all of it."},
		},
	},
	{
		Name: "indirect", Type: option.ListName, When: "who_can is given",
		Doc: "The other ways to the access.",
		Sample: `[{way: login, name: "login:ci", auth_method: ci, conditions: [], certain: true,
			reason: 'write key "a" is allowed by key "a" { policy = "write" } in role "web", policy "web"'}]`,
		Fields: append([]ansible.Field{
			{Name: "way", Type: option.StrName, Doc: "It is `administrator`, `login` or `tokenless`."},
			{Name: "name", Type: option.StrName, Doc: "What the list of an `only` would call it."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding rule, and where it comes from."},
			{Name: "certain", Type: option.BoolName, Doc: "It is false if the access is unknown."},
			{Name: "accessor_id", Type: option.StrName, Doc: "An administrator's accessor."},
		}, loginFields...),
	},
	{
		Name: "unknown", Type: option.ListName, When: "who_can or show is given",
		Doc:    "The tokens whose access cannot be evaluated completely, in the same form as `allowed`.",
		Sample: "[]",
	},
	{
		Name: "effective", Type: option.ListName, When: "show is given",
		Doc:    "The token's merged rules, as a list of typed rules.",
		Sample: `[{key_prefix: app/, policy: read}]`,
	},
	{
		Name: "outcome", Type: option.StrName, When: "explain is given",
		Doc: "What becomes of the call. It is `allowed`, `denied`, `unknown`, " +
			"or `filtered` for a success with rows left out.",
		Sample: "filtered",
	},
	{
		Name: "reason", Type: option.StrName, When: "explain is given",
		Doc:    "Why the call has that outcome.",
		Sample: "it needs to read all nodes, which is denied by the default policy",
	},
	{
		Name: "needs", Type: option.ListName, When: "explain is given",
		Doc: "What the call needs.",
		Sample: `[{access: read, resource: node, name: "", prefix: true, shortfall: filtered, verdict: denied,
			reason: denied by the default policy}]`,
		Fields: []ansible.Field{
			{Name: "access", Type: option.StrName, Doc: "The level."},
			{Name: "resource", Type: option.StrName, Doc: "The resource."},
			{Name: "name", Type: option.StrName, Doc: "The name, or the prefix."},
			{Name: "prefix", Type: option.BoolName, Doc: "Whether it is needed on every name under `name`."},
			{Name: "shortfall", Type: option.StrName, Doc: "The outcome without it, which is `denied` or `filtered`."},
			{Name: "verdict", Type: option.StrName, Doc: "For this token, it is `allowed`, `denied` or `unknown`."},
			{Name: "reason", Type: option.StrName, Doc: "The deciding rule, and where it comes from."},
		},
	},
	{
		Name: "fix", Type: option.ListName, When: "explain is given",
		Doc:    "The least typed rules that, added to the token, would let the call work in full.",
		Sample: `[{node_prefix: "", policy: read}]`,
	},
	{
		Name: "overrides", Type: option.ListName, When: "explain is given",
		Doc:    "A sentence for each deny that the fix would override, or that would have to be removed.",
		Sample: "[]",
	},
	{
		Name: "default_policy", Type: option.StrName, When: "success",
		Doc: "The default policy that the answers assume. " +
			"It is `allow` or `deny`, or `unknown` if it could not be learned.",
		Sample: "deny",
	},
}

type accessArgs struct {
	connection        connection.Args
	query             engine.Query
	explain           *explainArgs
	offline           offlineEstate
	allowUnknownRules bool
}

type explainArgs struct {
	token string
	call  *calls.Call
	more  estate.CallArgs
}

func (a *explainArgs) options() []option.Option {
	return append([]option.Option{
		{
			Name: "token", Value: option.Into(&a.token, option.Text), Required: true, IfEmpty: "name a token",
			Doc: "The name, description or accessor of the token, or `tokenless`.",
		},
		{
			Name: "call", Value: option.Into(&a.call, estate.CallType), Required: true,
			Doc: "The method and the path, such as `GET /v1/health/service/db`.",
		},
	}, a.more.Options()...)
}

func (a *explainArgs) query() *engine.CallQuery {
	if a == nil || a.call == nil {
		return nil
	}
	at := diag.Path{"explain", "token"}
	return &engine.CallQuery{Token: a.token, Call: a.more.With(*a.call), Node: a.more.Node, At: at}
}

func (a *accessArgs) Options() []option.Option {
	options := []option.Option{
		estate.WhoCanOption(&a.query.WhoCan),
		{
			Name: "show", Value: option.Into(&a.query.Show, option.Text), IfEmpty: "name a token",
			Doc: "The name, description or accessor of a token whose merged rules are to be returned.",
		},
		{
			Name: "explain", Value: option.Into(&a.explain, option.Optional(option.PlainStruct((*explainArgs).options))),
			Doc: "Says what becomes of an HTTP call that is made with some token, and why. The task does not make the call.",
		},
		estate.ExpectOption(&a.query.Expect),
		estate.StrictOption(&a.query.Strict),
	}
	return slices.Concat(
		options,
		a.offline.options(),
		[]option.Option{estate.UnknownRulesOption(&a.allowUnknownRules)},
		connection.ClusterOptions(&a.connection.Stated),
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
	result := fields{"default_policy": report.DefaultPolicy(answer.Setting)}
	unknown := []fields{}
	if a.query.WhoCan != nil {
		result["allowed"], unknown = listHolders(answer.Holders, a.query.WhoCan.Prefix)
		result["indirect"] = listIndirect(answer.Indirect)
	}
	if a.query.Show != "" {
		effective, doubts := listRules(answer.Shown)
		result["effective"] = effective
		unknown = append(unknown, doubts...)
	}
	if a.query.WhoCan != nil || a.query.Show != "" {
		result["unknown"] = unknown
	}
	if answer.Explained != nil {
		maps.Copy(result, report.ExplanationFields(*answer.Explained))
	}
	if len(unknown) > 0 {
		task.Problems.Warnf(nil, "the answer is incomplete, as the result unknown shows; for token %s: %s",
			unknown[0]["name"], unknown[0]["reason"])
	}
	return ansible.Result{Fields: result}, nil
}

func (a *accessArgs) ask(ctx context.Context, task *ansible.Task) (engine.Answer, error) {
	if !a.offline.isGiven() {
		return a.connection.Engine(&task.Report).Ask(ctx, a.query)
	}
	request := a.offline.read(task, a.allowUnknownRules)
	setting := a.connection.Stated.Apply(acl.Setting{Datacenter: a.connection.Datacenter})
	simulated, err := engine.Simulate(&task.Report, setting.Release, request)
	if err != nil {
		return engine.Answer{}, err
	}
	query := a.query
	query.Strict = query.Strict || request.Strict
	query.Expect = append(query.Expect, request.Expect...)
	return engine.Evaluate(&task.Report, simulated, setting, query), nil
}

func listHolders(holders []access.Holder, isPrefix bool) (allowed, unknown []fields) {
	allowed, unknown = []fields{}, []fields{}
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

func listIndirect(ways []access.Indirect) []fields {
	list := make([]fields, len(ways))
	for i, way := range ways {
		list[i] = fields{"name": way.Name(), "reason": way.Reason}
		if way.Token != nil {
			list[i] = tokenWithReason(way.Token, way.Reason)
		}
		if way.Way == access.ByLogin {
			list[i]["auth_method"] = way.AuthMethod
			list[i]["conditions"] = append([]string{}, way.Conditions...)
		}
		list[i]["way"] = way.Way
		list[i]["certain"] = way.Certain
	}
	return list
}

// listRules returns nothing if the token was not found.
func listRules(shown *access.Access) (effective []rules.Entry, unknown []fields) {
	if shown == nil {
		return nil, nil
	}
	merged, doubts := shown.Rules()
	effective = []rules.Entry{}
	for _, rule := range merged.Rules {
		effective = append(effective, rule.Entry())
	}
	for _, reason := range doubts {
		unknown = append(unknown, tokenWithReason(shown.Token, "unknown: "+reason))
	}
	return effective, unknown
}

func tokenWithReason(token *acl.Token, reason string) fields {
	entry := report.NameOf(token)
	entry["reason"] = reason
	entry["accessor_id"] = token.ID
	if acl.IsPlanned(token.ID) {
		entry["accessor_id"] = nil
	}
	return entry
}

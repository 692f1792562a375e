package modules

import (
	"context"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/plan"
	"keyward/internal/release"
	"keyward/internal/rules"
)

func accessModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_acl_access",
		Summary: "Ask who can do what in Consul, and assert it",
		Doc: []string{
			"Works out each token's effective access, with the rule that decides. It changes nothing.",
			"What cannot be evaluated is reported as unknown, and fails an assertion.",
			"With `estate` or `src` it needs no server.",
		},
		Options: slices.Concat([]ansible.Option{
			{Name: "who_can", Type: ansible.Dict, Doc: "Find the tokens that have an access. Over a prefix, one name under it is enough.",
				Options: append([]ansible.Option{{Name: "access", Required: true, Choices: levels, Doc: "The access asked about."}}, subjectOptions...)},
			{Name: "show", IfEmpty: "name a token", Doc: "The name, description or accessor of a token whose merged rules to return."},
			expectOption,
			{Name: "estate", Type: ansible.Dict, Options: slices.Concat(estateOptions(), termOptions()), Brief: true,
				Doc: "The input of `consul_acl_sync`, to judge in place of a server."},
			srcOption, unknownRulesOption,
		}, clusterOptions, connectionOptions("token")),
		Returns: []ansible.Return{
			{Name: "allowed", Type: ansible.List, When: "who_can is given",
				Doc: "The tokens that can, each with `name`, `accessor_id` and `reason`. Over a prefix, also an `example` name, and `everywhere` if it holds for all."},
			{Name: "unknown", Type: ansible.List, When: "who_can or show is given", Doc: "The tokens whose access cannot be told in full, in the same shape."},
			{Name: "effective", Type: ansible.List, When: "show is given", Doc: "The token's merged rules, as typed rules."},
			{Name: "default_policy", When: "success", Doc: "The default policy that the answers rest on: `allow`, `deny`, or `unknown` if it could not be learned."},
		},
		Examples: `
- name: Find who may write a key
  keyward.consul.consul_acl_access:
    who_can: {access: write, key: app/web/config}

- name: Assert what matters
  keyward.consul.consul_acl_access:
    expect:
      - {token: web, can: read, key: app/web/config}
      - {token: anonymous, cannot: read, key_prefix: secret/}
      - {token: web, cannot: write, resource: acl}
`,
		Groups: inBothGroups,
		Run:    runAccess,
	}
}

var defaultPolicies = map[release.Answer]string{release.Yes: "allow", release.No: "deny", release.Unknown: "unknown"}

func runAccess(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	r, v := readerFor(task), task.Args
	r.offline = v.Has("estate") || v.Has("src")
	request := plan.Request{Expect: eachOf(r, v, "expect", r.expectation)}
	var question access.Question
	if v.Has("who_can") {
		question = r.question(v.Object("who_can"), "access")
	}
	var estate *acl.Estate
	var setting acl.Setting
	var err error
	switch {
	case r.offline:
		r.estate(v.Object("estate"), &request)
		r.source(task, &request)
		setting = stated(r.Report, v).Apply(acl.Setting{Datacenter: v.String("datacenter")})
		estate = r.offlineEstate(setting, request)
		err = task.Err()
	case !v.Faulty && !v.Has("who_can") && !v.Has("show") && len(request.Expect) == 0:
		r.Addf(nil, "the task asks nothing; give who_can, show, or at least one element in expect")
		fallthrough
	default:
		estate, setting, err = survey(ctx, task, request)
	}
	if err != nil {
		return ansible.Result{}, err
	}

	result := fields{"default_policy": defaultPolicies[setting.DefaultAllow]}
	unknown := []fields{}
	if v.Has("who_can") {
		result["allowed"], unknown = whoCan(estate, setting, question)
	}
	if v.Has("show") {
		effective, doubts := r.show(estate, setting, v.String("show"))
		result["effective"], unknown = effective, append(unknown, doubts...)
	}
	if v.Has("who_can") || v.Has("show") {
		result["unknown"] = unknown
	}
	if len(unknown) > 0 {
		r.Warnf(nil, "the answer is not whole, see the result unknown; for token %s: %s", unknown[0]["name"], unknown[0]["reason"])
	}
	r.expect(estate, setting, request.Expect)
	return ansible.Result{Fields: result}, task.Err()
}

// survey reads as much of a server as the task's questions need.
func survey(ctx context.Context, task *ansible.Task, request plan.Request) (estate *acl.Estate, setting acl.Setting, err error) {
	client, err := connect(ctx, task)
	if err != nil {
		return nil, setting, err
	}
	err = plan.Afresh(func(live *acl.Estate) (err error) {
		if err := client.Load(ctx, live, plan.AccessKinds...); err != nil {
			return err
		}
		tokens := acl.All[*acl.Token](live)
		if !task.Args.Has("who_can") {
			tokens = access.Subjects(live, request.Expect)
		}
		if task.Args.Has("show") {
			shown, _ := access.NewDirectory(live).Find(task.Args.String("show")) // show reports it
			tokens = append(tokens, shown...)
		}
		estate = live
		setting, err = plan.Survey(ctx, client, live, func(acl.Setting) []plan.View { return []plan.View{{Estate: live, Tokens: tokens}} })
		return err
	})
	if err == nil && setting.DefaultAllow == release.Unknown {
		task.Warnf(nil, "%s; set default_policy", plan.UnknownDefault)
	}
	return estate, setting, err
}

func holder(token *acl.Token, reason string) fields {
	entry := mention(token)
	delete(entry, "kind")
	if entry["accessor_id"], entry["reason"] = token.ID, reason; acl.IsPlanned(token.ID) {
		entry["accessor_id"] = nil
	}
	return entry
}

func whoCan(estate *acl.Estate, setting acl.Setting, q access.Question) (allowed, unknown []fields) {
	allowed, unknown = []fields{}, []fields{}
	for _, h := range access.WhoCan(estate, setting, q) {
		entry := holder(h.Token, h.Decision.Reason())
		if q.Prefix {
			entry["example"], entry["everywhere"] = h.Decision.Name, h.Everywhere
		}
		if h.Decision.Verdict() == access.Allowed {
			allowed = append(allowed, entry)
		} else {
			unknown = append(unknown, entry)
		}
	}
	return allowed, unknown
}

// show takes the newest generation of a name.
func (r reader) show(estate *acl.Estate, setting acl.Setting, reference string) (effective []rules.Entry, unknown []fields) {
	tokens, err := access.NewDirectory(estate).Find(reference)
	switch {
	case err != nil:
		r.Addf(ansible.Path{"show"}, "%v", err)
		return nil, nil
	case len(tokens) > 1 && tokens[0].Name != reference:
		r.Addf(ansible.Path{"show"}, "%d tokens share the description %q; give an accessor", len(tokens), reference)
		return nil, nil
	}
	token := tokens[len(tokens)-1]
	merged, doubts := access.Of(estate, setting, token).Rules()
	effective = []rules.Entry{}
	for _, rule := range merged.Rules {
		effective = append(effective, rule.Entry())
	}
	for _, reason := range doubts {
		unknown = append(unknown, holder(token, "unknown: "+reason))
	}
	return effective, unknown
}

package modules

import (
	"context"
	"fmt"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/consul"
)

func agentTokenModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_agent_token",
		Summary: "Hand a token to a running Consul agent",
		Doc: []string{
			"Sets one of the agent's own tokens, under the name that its release uses.",
			"Consul shows only the `default` token. For the others, give `data_dir`; without it, every run writes and reports a change.",
			"An agent keeps the token over a restart only with `acl.enable_token_persistence`.",
		},
		Options: slices.Concat([]ansible.Option{
			{Name: "type", Required: true, Choices: []string{"default", "agent", "replication", "recovery", "config_file_service_registration", "dns"},
				Doc: "What the agent uses the token for. `config_file_service_registration` needs Consul 1.15, and `dns` 1.17."},
			{Name: "secret_id", Secret: true, IfEmpty: "that would take the agent's token away",
				Doc: "The token's secret. It is required, but check mode takes null, which is the secret of a token yet to be made."},
			{Name: "data_dir", Type: ansible.File, IfEmpty: "name the folder, or leave it out",
				Doc: "The agent's data folder on the host that runs the task, to compare with the tokens that it has persisted."},
		}, connectionOptions("token")),
		Returns: []ansible.Return{
			{Name: "compared", Type: ansible.Bool, When: "success", Doc: "False if the agent's token could not be read, so that the task wrote regardless."},
		},
		Examples: `
- name: Give the agent its default token
  keyward.consul.consul_agent_token:
    type: default
    secret_id: "{{ web.token.SecretID | default(omit, true) }}"
`,
		Groups: inBothGroups,
		Run:    runAgentToken,
	}
}

func runAgentToken(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	v := task.Args
	token := consul.AgentToken{Type: v.String("type"), Secret: readerFor(task).secret(v, "secret_id"), DataDir: v.String("data_dir")}
	if token.Secret == "" && !v.Faulty && !task.Check {
		task.Addf(ansible.Path{"secret_id"}, "is required")
	}
	client, err := dial(task)
	if err != nil {
		return ansible.Result{}, err
	}
	handover, err := client.HandOver(ctx, token, task.Check)
	for _, warning := range handover.Warnings {
		task.Warnf(nil, "%s", warning)
	}
	result := ansible.Result{Changed: handover.Changed, Fields: fields{"compared": handover.Compared}}
	if handover.Changed {
		result.Diffs = []ansible.Diff{{Prepared: fmt.Sprintf("the agent's %s token is set\n", token.Type)}}
	}
	return result, err
}

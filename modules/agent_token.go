package modules

import (
	"context"
	"fmt"

	"keyward/internal/ansible"
	"keyward/internal/consul"
	"keyward/internal/consul/bootstrap"
	"keyward/internal/engine/connection"
	"keyward/internal/option"
)

func agentTokenModule() *ansible.Module {
	return &ansible.Module{
		Name:    "consul_agent_token",
		Summary: "Hand a token to a running Consul agent",
		Doc: []string{
			"Sets one of the agent's own tokens, under the name that the agent's release uses for it.",
			"Consul shows only the `default` token. For the others, give `data_dir`, " +
				"or else every run writes and reports a change.",
			"An agent keeps the token over a restart only if it has `acl.enable_token_persistence`.",
		},
		Returns: []ansible.Return{
			{
				Name: "compared", Type: option.BoolName, When: "success",
				Doc:    "Whether the agent's present token could be read. If it could not, the task wrote regardless.",
				Sample: "true",
			},
		},
		SeeAlso: []string{"consul_token", "consul_acl_bootstrap"},
		Examples: `
- name: Give the agent its default token
  keyward.consul.consul_agent_token:
    type: default
    secret_id: "{{ web.token.SecretID }}"
`,
		Groups:  inBothGroups,
		NewArgs: func() ansible.Args { return &agentTokenArgs{} },
	}
}

type agentTokenArgs struct {
	connection connection.Args
	token      consul.AgentToken
}

func (a *agentTokenArgs) Options() []option.Option {
	options := []option.Option{
		{
			Name: "type", Value: option.Into(&a.token.Type, option.Text), Required: true,
			Choices: []string{"default", "agent", "replication", "recovery", "config_file_service_registration", "dns"},
			Doc: "What the agent uses the token for. `config_file_service_registration` needs Consul 1.15, " +
				"and `dns` needs Consul 1.17.",
		},
		{
			Name: "secret_id", Value: option.Into(&a.token.Secret, option.Text),
			Secret: true, IfEmpty: "that would take the agent's token away",
			Doc: "The token's secret. It is required, except that check mode accepts null, " +
				"and the placeholder for a token that has yet to be made.",
		},
		{
			Name: "data_dir", Value: option.Into(&a.token.DataDir, option.Path), IfEmpty: "name the folder, or leave it out",
			Doc: "The agent's data folder on the host that runs the task. " +
				"The task compares the secret with the tokens that the agent has persisted there.",
		},
	}
	return append(options, a.connection.Declare("token")...)
}

func (a *agentTokenArgs) Run(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	client := forTask(&a.connection, task).Dial(&task.Report)
	handover, err := bootstrap.SetAgentToken(ctx, client, &task.Report, a.token, task.Check)
	if task.Problems.HasErrors() {
		return ansible.Result{}, err
	}
	result := ansible.Result{Changed: handover.Changed, Fields: fields{"compared": handover.Compared}}
	if handover.Changed {
		result.Diffs = []ansible.Diff{{Prepared: fmt.Sprintf("the agent's %s token is set\n", a.token.Type)}}
	}
	return result, err
}

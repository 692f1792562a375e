package modules

import (
	"context"
	"time"

	"keyward/internal/ansible"
	"keyward/internal/consul"
)

// emptyToken is why no token may be empty.
const emptyToken = "Consul would read that as the agent's default token, so give a value or leave the option out"

// connectionOptions have no Default where a CONSUL_ variable comes before it.
func connectionOptions(tokenAliases ...string) []ansible.Option {
	options := []ansible.Option{
		{Name: "mgmt_token", Aliases: tokenAliases, Secret: true, IfEmpty: emptyToken,
			Doc: "The caller's own secret. Falls back on `CONSUL_HTTP_TOKEN_FILE`, then `CONSUL_HTTP_TOKEN`."},
		{Name: "host", IfEmpty: "name the agent, or leave it out",
			Doc: "The agent's host, or a whole address such as `unix:///run/consul.sock`. Falls back on `CONSUL_HTTP_ADDR`, then `localhost`."},
		{Name: "port", Type: ansible.Int, Min: 1, Max: 65535, Doc: "The agent's port. Falls back on `CONSUL_HTTP_ADDR`, then `8500`."},
		{Name: "scheme", Choices: []string{"http", "https"}, Doc: "Falls back on `CONSUL_HTTP_ADDR` and `CONSUL_HTTP_SSL`, then `http`."},
		{Name: "validate_certs", Type: ansible.Bool, Doc: "Whether to verify the agent's certificate. Falls back on `CONSUL_HTTP_SSL_VERIFY`, then `true`."},
		{Name: "ca_path", Type: ansible.File, Doc: "A CA bundle, or a folder of them. Falls back on `CONSUL_CACERT` and `CONSUL_CAPATH`."},
		{Name: "client_cert", Type: ansible.File, Doc: "The certificate for mutual TLS. Falls back on `CONSUL_CLIENT_CERT`."},
		{Name: "client_key", Type: ansible.File, Doc: "The file with that certificate's key. Falls back on `CONSUL_CLIENT_KEY`."},
		{Name: "tls_server_name", Doc: "The name to expect in the agent's certificate. Falls back on `CONSUL_TLS_SERVER_NAME`."},
		{Name: "datacenter", Doc: "The datacenter to ask, and to judge access in. Falls back on the agent's own."},
		{Name: "namespace", Doc: "The Enterprise namespace. Falls back on `CONSUL_NAMESPACE`."},
		{Name: "partition", Doc: "The Enterprise partition. Falls back on `CONSUL_PARTITION`."},
		{Name: "timeout", Type: ansible.Int, Default: 60, Min: 1, Max: 86400, Doc: "Seconds to keep waiting for an answer, a leader, or another run's writes."},
	}
	for i := range options {
		options[i].Shared = true
	}
	return options
}

// dial fails with the task's input problems, if it has any. It sends nothing.
func dial(task *ansible.Task) (*consul.Client, error) {
	args := task.Args
	checkSecretText(&task.Report, args, "mgmt_token")
	cluster := stated(&task.Report, args)
	if err := task.Err(); err != nil {
		return nil, err
	}
	return consul.Dial(consul.Options{
		Host: args.String("host"), Port: args.Int("port"), Scheme: args.String("scheme"),
		ValidateCerts: ansible.Optional[bool](args, "validate_certs"), CAPath: args.String("ca_path"),
		ClientCert: args.String("client_cert"), ClientKey: args.String("client_key"), ServerName: args.String("tls_server_name"),
		Datacenter: args.String("datacenter"), Namespace: args.String("namespace"), Partition: args.String("partition"),
		Token: args.String("mgmt_token"), Timeout: time.Duration(args.Int("timeout")) * time.Second, Hide: task.Hide,
		Stated: cluster,
	})
}

// connect returns a client whose server and credential have been checked.
func connect(ctx context.Context, task *ansible.Task) (*consul.Client, error) {
	client, err := dial(task)
	if err != nil {
		return nil, err
	}
	return client, client.Open(ctx)
}

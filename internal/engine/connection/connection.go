// Package connection has the options that say how to reach a cluster. Modules, plugins and commands share them.
package connection

import (
	"time"

	"keyward/internal/acl"
	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/option"
)

// Args are the part of a task's arguments that says how to reach the agent.
type Args struct{ consul.Options }

// readTimeout also notes whether the task gave the option.
func (c *Args) readTimeout(in option.Input, seconds int) (time.Duration, bool) {
	c.TimeoutIsGiven = !in.IsDefault
	return time.Duration(seconds) * time.Second, true
}

// Declare binds the options. They have no Default where a CONSUL_ variable comes before the default.
func (c *Args) Declare(tokenAliases ...string) []option.Option {
	options := []option.Option{
		{
			Name: "mgmt_token", Aliases: tokenAliases, Value: option.Into(&c.Token, option.Text),
			Secret: true, IfEmpty: acl.EmptyTokenAdvice,
			Doc: "The secret of the token that the task acts with. " +
				"It falls back on `CONSUL_HTTP_TOKEN_FILE`, and then on `CONSUL_HTTP_TOKEN`.",
		},
		{
			Name: "login", Value: option.Into(&c.Login, option.Optional(option.PlainStruct(loginOptions))),
			Doc: "A login to an auth method, whose token the task acts with in place of `mgmt_token`. " +
				"The task always logs out again.",
		},
		{
			Name: "headers", Value: option.Into(&c.Headers, option.MappingOf(option.Text)), Secret: true,
			Doc: "HTTP headers to send with every request, for a gateway in front of the agent. Their values count as secrets.",
		},
		{
			Name: "url", Value: option.Into(&c.URL, option.Text), IfEmpty: "give an address, or leave it out",
			Doc: "The agent's address, as `HOST:PORT` or `SCHEME://HOST:PORT`. " +
				"`host`, `port` and `scheme` win over its parts, and it wins over `CONSUL_HTTP_ADDR`.",
		},
		{
			Name: "host", Value: option.Into(&c.Host, option.Text), IfEmpty: "name the agent, or leave it out",
			Doc: "The agent's host, or a complete address such as `unix:///run/consul.sock`. " +
				"It falls back on `CONSUL_HTTP_ADDR`, and then on `localhost`.",
		},
		{
			Name: "port", Value: option.Into(&c.Port, option.Int), Min: 1, Max: 65535,
			Doc: "The agent's port. It falls back on `CONSUL_HTTP_ADDR`, and then on `8500`.",
		},
		{
			Name: "scheme", Value: option.Into(&c.Scheme, option.Text), Choices: []string{"http", "https"},
			Doc: "The protocol to use. It falls back on `CONSUL_HTTP_ADDR` and `CONSUL_HTTP_SSL`, and then on `http`.",
		},
		{
			Name: "validate_certs", Value: option.Into(&c.ValidateCerts, option.Optional(option.Bool)),
			Doc: "Whether to verify the agent's certificate. It falls back on `CONSUL_HTTP_SSL_VERIFY`, and then on `true`.",
		},
		{
			Name: "ca_path", Value: option.Into(&c.CAPath, option.Path),
			Doc: "A file of CA certificates, or a folder of such files. It falls back on `CONSUL_CACERT` and `CONSUL_CAPATH`.",
		},
		{
			Name: "client_cert", Value: option.Into(&c.ClientCert, option.Path),
			Doc: "The file with the certificate for mutual TLS. It falls back on `CONSUL_CLIENT_CERT`.",
		},
		{
			Name: "client_key", Value: option.Into(&c.ClientKey, option.Path),
			Doc: "The file with that certificate's key. It falls back on `CONSUL_CLIENT_KEY`.",
		},
		{
			Name: "tls_server_name", Value: option.Into(&c.ServerName, option.Text),
			Doc: "The name to expect in the agent's certificate. It falls back on `CONSUL_TLS_SERVER_NAME`.",
		},
		{
			Name: "datacenter", Value: option.Into(&c.Datacenter, option.Text),
			Doc: "The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.",
		},
		{
			Name: "namespace", Value: option.Into(&c.Namespace, option.Text),
			Doc: "The Enterprise namespace. It falls back on `CONSUL_NAMESPACE`.",
		},
		{
			Name: "partition", Value: option.Into(&c.Partition, option.Text),
			Doc: "The Enterprise partition. It falls back on `CONSUL_PARTITION`.",
		},
		{
			Name: "timeout", Value: option.Into(&c.Timeout, option.Convert(option.Int, c.readTimeout)),
			Default: 60, Min: 1, Max: 86400,
			Doc: "How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing. " +
				"If it is omitted, the task waits for any number of other runs, " +
				"as long as none of them takes longer than the default.",
		},
	}
	for i := range options {
		options[i].Shared = true
	}
	return options
}

func loginOptions(login *consul.Login) []option.Option {
	return []option.Option{
		{
			Name: "auth_method", Value: option.Into(&login.AuthMethod, option.Text), Required: true,
			IfEmpty: "name an auth method",
			Doc:     "The auth method to log in to.",
		},
		{
			Name: "bearer_token", Value: option.Into(&login.BearerToken, option.Text), Secret: true,
			IfEmpty: "give the JWT, or bearer_token_file",
			Doc:     "The proof of identity that the auth method takes, such as a JWT.",
		},
		{
			Name: "bearer_token_file", Value: option.Into(&login.BearerTokenFile, option.Path), IfEmpty: "name a file",
			Doc: "The file that holds the bearer token.",
		},
	}
}

// Dial sends nothing. If it fails, it reports an error and returns nil, which the engine then never uses.
func (c *Args) Dial(report *diag.Report) *consul.Client {
	c.Log, c.Notify = report.Log, report.Notify
	client, err := consul.Dial(c.Options, &report.Secrets)
	if err != nil {
		report.Problems.AddError(err)
	}
	return client
}

// Engine returns an engine on the cluster.
func (c *Args) Engine(report *diag.Report) engine.Engine {
	return engine.Engine{Store: c.Dial(report), Report: report}
}

// OfflineConfig is what the arguments say of a cluster that is not asked.
func (c *Args) OfflineConfig() acl.ClusterConfig {
	place := acl.ClusterConfig{Datacenter: c.Datacenter, InNamespace: c.Namespace, InPartition: c.Partition}
	return c.Overrides.Apply(place)
}

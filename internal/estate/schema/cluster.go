package schema

import (
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/option"
)

const asksTheServers = "If it is omitted, Keyward asks the servers, and without a server it assumes "

// ClusterOptions let a task state what Keyward would otherwise learn from the servers.
func ClusterOptions(overrides *acl.Overrides) []option.Option {
	return clusterOptions(overrides, asksTheServers)
}

// OfflineClusterOptions are ClusterOptions for a command that has no server.
func OfflineClusterOptions(overrides *acl.Overrides) []option.Option {
	return clusterOptions(overrides, "If it is omitted, Keyward assumes ")
}

func clusterOptions(overrides *acl.Overrides, ifOmitted string) []option.Option {
	return []option.Option{
		{
			Name: "default_policy", Value: option.Into(&overrides.DefaultAllow, option.Optional(option.Is("allow"))),
			Choices: []string{"allow", "deny"},
			Doc:     "The servers' default policy. " + ifOmitted + "`deny`.",
		},
		{
			Name:    "default_intention_policy",
			Value:   option.Into(&overrides.DefaultConnects, option.Optional(option.Is("allow"))),
			Choices: []string{"allow", "deny"},
			Doc:     "What the servers do with a connection that no intention decides. " + ifOmitted + "the default policy.",
		},
		{
			Name: "enable_key_list_policy", Value: option.Into(&overrides.KeyListPolicy, option.Optional(option.Bool)),
			Doc: "Whether the servers have this setting, without which `read` is enough to list keys. " +
				ifOmitted + "`false`.",
		},
		{
			Name: "consul_version", Value: option.Into(&overrides.Release, option.Convert(option.Text, parseRelease)),
			IfEmpty: "name a release, or leave it out",
			Doc: "The servers' release, such as `\"1.16.4\"` or `\"1.20\"`. " + ifOmitted +
				"that it can be any, so an answer on which releases differ is unknown.",
		},
	}
}

func parseRelease(in option.Input, text string) (*release.Range, bool) {
	named, ok := release.Parse(text)
	if !ok {
		in.Errorf(`%q is not a release; write one such as "1.16.4" or "1.20"`, text)
	}
	return &named, ok
}

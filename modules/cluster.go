package modules

import (
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/release"
)

// clusterOptions let a task state what Keyward would otherwise learn from the servers.
var clusterOptions = []ansible.Option{
	{Name: "default_policy", Choices: []string{"allow", "deny"},
		Doc: "The servers' default policy. Falls back on what they say, and without a server on `deny`."},
	{Name: "enable_key_list_policy", Type: ansible.Bool,
		Doc: "Whether the servers have this setting, without which `read` is enough to list keys. " +
			"Falls back on what they say, and without a server on `false`."},
	{Name: "consul_version", IfEmpty: "name a release, or leave it out",
		Doc: "The servers' release, such as `\"1.16.4\"` or `\"1.20\"`. Falls back on what they say. " +
			"Where it is not known and releases differ, the answer is unknown."},
}

// stated reads clusterOptions. For a module that has none, it states nothing.
func stated(report *ansible.Report, v ansible.Values) acl.Stated {
	s := acl.Stated{KeyListPolicy: ansible.Optional[bool](v, "enable_key_list_policy")}
	if v.Has("default_policy") {
		s.DefaultAllow = new(v.String("default_policy") == "allow")
	}
	if !v.Has("consul_version") {
		return s
	}
	if named, ok := release.Parse(v.String("consul_version")); ok {
		s.Release = &named
	} else {
		report.Addf(v.At.To("consul_version"), `%q is not a release; write one such as "1.16.4" or "1.20"`, v.String("consul_version"))
	}
	return s
}

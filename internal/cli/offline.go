package cli

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
)

// offlineFlags are those of every command that judges an estate without a server.
type offlineFlags struct {
	allowUnknownRules, outsideLinks, strict bool
	datacenter, namespace, partition        string
	authoritative                           []diag.Path
	overrides                               acl.Overrides
}

func (f *offlineFlags) options() []option.Option {
	return slices.Concat([]option.Option{
		schema.UnknownRulesOption(&f.allowUnknownRules),
		schema.StrictOption(&f.strict),
		schema.AuthoritativeOption(&f.authoritative),
		{
			Name: "outside_links", Value: option.Into(&f.outsideLinks, option.Is("warn")),
			Choices: []string{"fail", "warn"}, Default: "fail",
			Doc: "What to do about an estate's links to objects that are not in it.",
		},
		{
			Name: "datacenter", Value: option.Into(&f.datacenter, option.Text),
			Doc: "The datacenter that an estate's assertions and local tokens are about.",
		},
		{
			Name: "namespace", Value: option.Into(&f.namespace, option.Text),
			Doc: "The Enterprise namespace in which access is judged. If it is omitted, that is `default`.",
		},
		{
			Name: "partition", Value: option.Into(&f.partition, option.Text),
			Doc: "The Enterprise partition in which access is judged. If it is omitted, that is `default`.",
		},
	}, schema.OfflineClusterOptions(&f.overrides))
}

func (f *offlineFlags) cluster() acl.ClusterConfig {
	place := acl.ClusterConfig{Datacenter: f.datacenter, InNamespace: f.namespace, InPartition: f.partition}
	return f.overrides.Apply(place)
}

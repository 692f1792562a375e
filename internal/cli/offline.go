package cli

import (
	"slices"

	"keyward/internal/acl"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
)

// offlineFlags are those of every command that judges an estate without a server.
type offlineFlags struct {
	estateFlags
	outsideLinks bool
	// place has the datacenter, the namespace and the partition.
	place acl.ClusterConfig
}

func (f *offlineFlags) options() []option.Option {
	return slices.Concat([]option.Option{
		schema.UnknownRulesOption(&f.AllowUnknownRules),
		schema.StrictOption(&f.Strict),
		schema.AuthoritativeOption(&f.Authoritative),
		{
			Name: "outside_links", Value: option.Into(&f.outsideLinks, option.Is("warn")),
			Choices: []string{"fail", "warn"}, Default: "fail",
			Doc: "What to do about an estate's links to objects that are not in it.",
		},
		{
			Name: "datacenter", Value: option.Into(&f.place.Datacenter, option.Text),
			Doc: "The datacenter that an estate's assertions and local tokens are about.",
		},
		{
			Name: "namespace", Value: option.Into(&f.place.InNamespace, option.Text),
			Doc: "The Enterprise namespace in which access is judged. If it is omitted, that is `default`.",
		},
		{
			Name: "partition", Value: option.Into(&f.place.InPartition, option.Text),
			Doc: "The Enterprise partition in which access is judged. If it is omitted, that is `default`.",
		},
	}, schema.OfflineClusterOptions(&f.Overrides))
}

// Package schema declares the options that modules, commands and estate files share.
package schema

import (
	"keyward/internal/acl"
	"keyward/internal/option"
)

// This file has the options that several kinds and modules share.

// StateOption declares the option "state".
func StateOption(absent *bool) option.Option {
	return option.Option{
		Name: "state", Value: option.Into(absent, option.Is("absent")),
		Choices: []string{"present", "absent"}, Default: "present",
		Doc: "Whether the object should exist.",
	}
}

// UnknownRulesOption declares the option "unknown_rules".
func UnknownRulesOption(allow *bool) option.Option {
	return option.Option{
		Name: "unknown_rules", Value: option.Into(allow, option.Is("warn")),
		Choices: []string{"fail", "warn"}, Default: "fail",
		Doc: "What to do about words in rule text that Consul would silently ignore. `warn` stores them unchanged.",
	}
}

// LinksOption declares the option "links".
func LinksOption(mode *acl.LinkMode) option.Option {
	return option.Option{
		Name: "links", Value: option.Into(mode, option.TextAs[acl.LinkMode]()),
		Choices: []string{"exact", "add", "remove"}, Default: "exact",
		Doc: "Whether the given links and identities replace the live ones, are added to them, or are removed from them.",
	}
}

// RetireOption declares the option "retire_before".
func RetireOption(oldest *int) option.Option {
	return option.Option{
		Name: "retire_before", Value: option.Into(oldest, option.Int), Min: 1,
		Doc: "The generations below this one are deleted.",
	}
}

package estate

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

// SecretFileOption declares the option "secret_file".
func SecretFileOption(path *string) option.Option {
	return option.Option{
		Name: "secret_file", Value: option.Into(path, option.Path), IfEmpty: "name a file, or leave it out",
		Doc: "A file on the host that runs the task, to which the secret is written instead of being returned. " +
			"A new file gets the mode 0600. One that holds this token's secret keeps its owner, and a mode such as 0640.",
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

func linksOption(mode *acl.LinkMode) option.Option {
	return option.Option{
		Name: "links", Value: option.Into(mode, option.TextAs[acl.LinkMode]()),
		Choices: []string{"exact", "add", "remove"}, Default: "exact",
		Doc: "Whether the given links and identities replace the live ones, are added to them, or are removed from them.",
	}
}

package schema

import (
	"fmt"

	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/plan"
)

// This file has the options that consul_acl_sync shares with the commands that plan.

// SyncOptions declare what a sync may do. filter reads an expression that selects objects.
func SyncOptions(sync *plan.Sync, filter option.Type[plan.Filter]) []option.Option {
	setPrune := func(given *bool) {
		if given != nil {
			sync.Prune, sync.PruneIsOff = *given, !*given
		}
	}
	return []option.Option{
		{
			Name: "owner", Value: option.Into(&sync.Owner, option.Text), IfEmpty: "name the owner, or leave it out",
			Doc: "A name that is written as a marker on every object that the task manages. " +
				"Without it, the task edits objects that have no owner, and marks none.",
		},
		{
			Name: "prune", Value: option.Call(setPrune, option.IfGiven(option.Bool)), Default: false,
			Doc: "Whether to remove this owner's objects that are no longer listed. It needs `owner`.",
		},
		{
			Name: "max_deletes", Value: option.Into(&sync.MaxDeletes, option.Optional(option.Int)),
			Doc: fmt.Sprintf("A plan that removes more objects than this is refused before any write. If it is omitted, "+
				"the limit is %d, and a plan that prunes all of the owner's objects of one kind is refused too.",
				plan.DefaultMaxDeletes),
		},
		{
			Name: "adopt", Value: option.Into(&sync.Adopt, option.Bool), Default: false,
			Doc: "Whether to take over listed objects that exist and have no owner.",
		},
		{
			Name: "adopt_from", Value: option.Into(&sync.AdoptFrom, option.ListOf(option.Text)), IfEmpty: "name an owner",
			Doc: "The other owners whose objects are taken over if they are listed. They keep their IDs and their secrets.",
		},
		{
			Name: "unmanaged", Value: option.Into(&sync.Unmanaged, option.TextAs[plan.Reaction]()),
			Choices: []string{"ignore", "warn", "fail"}, Default: "ignore",
			Doc: "What to do about objects that are not listed and have no owner.",
		},
		{
			Name: "unmanaged_except", Value: option.Into(&sync.UnmanagedExcept, filter),
			IfEmpty: "write an expression, or leave it out",
			Doc:     "A filter, as in `consul_acl_info`, for the objects that other tasks keep. They do not count as unmanaged.",
		},
		GainsOption(&sync.Gains),
	}
}

// GainsOption declares the option "gains".
func GainsOption(gains *plan.Reaction) option.Option {
	return option.Option{
		Name: "gains", Value: option.Into(gains, option.TextAs[plan.Reaction]()),
		Choices: []string{"allow", "warn", "fail"}, Default: "allow",
		Doc: "What to do about a plan in which an existing token or a login gains access, or may. " +
			"`warn` and `fail` name each gain. What a new token gets does not count.",
	}
}

// ChecksumOption declares the option "plan_checksum".
func ChecksumOption(checksum *string) option.Option {
	return option.Option{
		Name: "plan_checksum", Value: option.Into(checksum, option.Text),
		IfEmpty: "give the checksum of a reviewed plan, or leave it out",
		Doc:     "The `checksum` from a run in check mode, or from `keyward plan`. Any other plan is refused.",
	}
}

// LockoutOption declares the option "allow_lockout".
func LockoutOption(allow *bool) option.Option {
	return option.Option{
		Name: "allow_lockout", Value: option.Into(allow, option.Bool), Default: false,
		Doc: "Whether to go ahead with a change that takes `acl:write` from the task's own `mgmt_token`.",
	}
}

// AccessLimitOption declares the option "access_changes_limit".
func AccessLimitOption(limit **int) option.Option {
	return option.Option{
		Name: "access_changes_limit", Value: option.Into(limit, option.Optional(option.Int)),
		Doc: "The greatest number of elements that `access_changes` and the diff show, with the gains first. " +
			"The guards and the checksum still cover them all. If it is omitted, the list is whole.",
	}
}

// AuthoritativeOption declares the option "authoritative". It stores its own place, if it is true.
func AuthoritativeOption(places *[]diag.Path) option.Option {
	placeIfTrue := func(in option.Input, isTrue bool) (at []diag.Path, ok bool) {
		if isTrue {
			at = []diag.Path{in.At}
		}
		return at, true
	}
	return option.Option{
		Name: "authoritative", Value: option.Into(places, option.Convert(option.Bool, placeIfTrue)), Default: false,
		Doc: "Whether an omitted option means its default, and not the live value, so that applying an older estate " +
			"restores that state. If any file or the task sets it, it covers the whole estate.",
	}
}

package schema

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strconv"

	"keyward/internal/option"
	"keyward/internal/secretfile"
)

// SecretFileOption declares the option "secret_file".
func SecretFileOption(target *secretfile.Destination) option.Option {
	return option.Option{
		Name: "secret_file", Value: option.Into(target, targetType), IfEmpty: "name a file, or leave it out",
		Doc: "A file on the host that runs the task, to which the secret is written instead of being returned. " +
			"It is a path, or a mapping with `path`, `owner`, `group` and `mode`.",
	}
}

var targetType = option.Either(targetPath, option.PlainStruct(targetOptions))

var targetPath = option.Convert(option.Path, func(in option.Input, path string) (secretfile.Destination, bool) {
	return secretfile.Destination{Path: path, AsWritten: fmt.Sprint(in.Raw)}, true
})

func targetOptions(target *secretfile.Destination) []option.Option {
	setPath := func(given secretfile.Destination) { target.Path, target.AsWritten = given.Path, given.AsWritten }
	return []option.Option{
		{
			Name: "path", Value: option.Call(setPath, targetPath), Required: true, IfEmpty: "name a file",
			Doc: "The file. Its folder must exist.",
		},
		{
			Name: "owner", Value: option.Into(&target.Owner, option.Text), IfEmpty: "name a user, or leave it out",
			Doc: "The name of a local user, or the number of any. If it is omitted, a file that exists keeps its owner.",
		},
		{
			Name: "group", Value: option.Into(&target.Group, option.Text), IfEmpty: "name a group, or leave it out",
			Doc: "The name of a local group, or the number of any. If it is omitted, a file that exists keeps its group.",
		},
		{
			Name: "mode", Value: option.Into(&target.Mode, option.Convert(option.Raw(nil), parseMode)),
			Doc: "One of `\"0400\"`, `\"0440\"`, `\"0600\"` and `\"0640\"`. If it is omitted, the file gets 0600, " +
				"unless it already holds a secret of this token and has one of those modes.",
		},
	}
}

// parseMode reads text as octal. YAML has turned a number with a leading zero into its value already.
func parseMode(in option.Input, raw any) (fs.FileMode, bool) {
	base := 8
	if _, isNumber := raw.(json.Number); isNumber {
		base = 0
	}
	number, err := strconv.ParseUint(fmt.Sprint(raw), base, 32)
	if err != nil || !secretfile.IsSafeMode(fs.FileMode(number)) {
		in.Errorf(`must be "0400", "0440", "0600" or "0640", in quotes; ` +
			"a secret's file is closed to others, and its group can at most read it")
		return 0, false
	}
	return fs.FileMode(number), true
}

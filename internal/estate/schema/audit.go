package schema

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"keyward/internal/audit"
	"keyward/internal/option"
)

// AuditOptions declare the terms of an audit, apart from its waivers.
func AuditOptions(options *audit.Options) []option.Option {
	return []option.Option{
		{
			Name: "fail_on", Value: option.Into(&options.FailOn, option.TextAs[audit.Severity]()),
			Choices: texts(audit.Severities),
			Doc:     "Fail if a finding that is not waived has this severity or a higher one. If it is omitted, none fails.",
		},
		{
			Name: "strict", Value: option.Into(&options.Strict, option.Bool),
			Doc: "Fail also if access that could not be evaluated might hide a finding of that severity.",
		},
		{
			Name: "max_age", Value: option.Into(&options.MaxAge, AgeType), Default: "90d",
			Doc: "The age from which a token is reported as stale, such as `30d` or `12h`.",
		},
	}
}

// WaiveOption declares the option "waive".
func WaiveOption(waivers *[]audit.Waiver) option.Option {
	place := func(in option.Input, waiver audit.Waiver) (audit.Waiver, bool) {
		waiver.At = in.At
		return waiver, true
	}
	add := func(more []audit.Waiver) { *waivers = append(*waivers, more...) }
	return option.Option{
		Name: "waive", Value: option.Call(add, option.ListOf(option.Convert(option.PlainStruct(waiverOptions), place))),
		Doc: "The findings that have been accepted. A waiver that matches none draws a warning.",
	}
}

func waiverOptions(waiver *audit.Waiver) []option.Option {
	return []option.Option{
		{
			Name: "id", Value: option.Into(&waiver.ID, option.TextAs[audit.ID]()), Required: true,
			Choices: texts(audit.IDs), Doc: "The `id` of the finding.",
		},
		{
			Name: "subject", Value: option.Into(&waiver.Subject, option.Text), Required: true, IfEmpty: "name a subject",
			Doc: "Its `subject`, or one of its `subjects` if it stands for many. `*` matches all.",
		},
		{
			Name: "reason", Value: option.Into(&waiver.Reason, option.Text), Required: true, IfEmpty: "say why",
			Doc: "Why it is accepted. Reports show this.",
		},
	}
}

// AgeType is a duration that may also be given in days, such as "90d".
var AgeType = option.Convert(option.Text, parseAge)

func parseAge(in option.Input, text string) (time.Duration, bool) {
	duration := text
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") {
		duration = fmt.Sprintf("%dh", days*24)
	}
	age, err := time.ParseDuration(duration)
	if err != nil || age < 0 {
		in.Errorf("%q is not an age; write it with a unit of s, m, h or d, such as 90d", text)
		return 0, false
	}
	return age, true
}

func texts[T ~string](values []T) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = string(value)
	}
	return list
}

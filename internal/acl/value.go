package acl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/diag"
	"keyward/internal/option"
)

// valueType is all that the field table must know about the Go type V. A type that lacks
// one of these methods does not compile as a field, so nothing can count as equal by accident.
type valueType[V any] interface {
	// option reads the value from a task.
	option() option.Type[V]
	// decode and encode convert from and to Consul's JSON.
	decode(j gjson.Result) V
	encode(value V) any
	// isEmpty is true for a value that means the same as none.
	isEmpty(value V) bool
	equal(a, b V) bool
	// describe renders the value for a diff. previous is the value that it replaces, if any.
	describe(value, previous V) display
	// export gives the value as a task would write it.
	export(value V) any
	// update returns what becomes of the existing value when a task gives one.
	update(existing, given V, mode LinkMode) V
}

// display is a value in a diff. It is either on the line of the field's name, or on lines below it.
type display struct {
	inline string
	below  []string
}

func (d display) under(name string) []string {
	if d.below == nil {
		return []string{name + ": " + diag.OneLine(d.inline)}
	}
	lines := []string{name + ":"}
	for _, line := range d.below {
		lines = append(lines, "  "+diag.OneLine(line))
	}
	return lines
}

func bullets(items []string) display {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + item
	}
	return display{below: lines}
}

// replaced is part of each type whose existing value is simply replaced by the given one.
type replaced[V any] struct{}

func (replaced[V]) update(_, given V, _ LinkMode) V { return given }

// scalar is part of each type that looks the same in a task, in Go and in JSON.
type scalar[V comparable] struct{ replaced[V] }

func (scalar[V]) encode(value V) any          { return value }
func (scalar[V]) isEmpty(value V) bool        { return value == *new(V) }
func (scalar[V]) equal(a, b V) bool           { return a == b }
func (scalar[V]) describe(value, _ V) display { return display{inline: fmt.Sprint(value)} }
func (scalar[V]) export(value V) any          { return value }

// The types that several kinds use.
var (
	text        valueType[string]            = textType{}
	boolean     valueType[bool]              = boolType{}
	duration    valueType[time.Duration]     = durationType{}
	instant     valueType[time.Time]         = instantType{}
	datacenters valueType[[]string]          = datacentersType{}
	variables   valueType[map[string]string] = variablesType{}
)

type textType struct{ scalar[string] }

func (textType) option() option.Type[string]      { return option.Text }
func (textType) decode(j gjson.Result) string     { return j.Str }
func (textType) describe(value, _ string) display { return display{inline: strconv.Quote(value)} }

type boolType struct{ scalar[bool] }

func (boolType) option() option.Type[bool]  { return option.Bool }
func (boolType) decode(j gjson.Result) bool { return j.Bool() }

// durationType is a lifetime, in which zero means for ever.
type durationType struct{ scalar[time.Duration] }

func (durationType) option() option.Type[time.Duration] { return option.Duration }
func (durationType) export(value time.Duration) any     { return value.String() }

func (durationType) decode(j gjson.Result) time.Duration {
	value, _ := time.ParseDuration(j.Str) // an absent lifetime is zero
	return value
}

func (durationType) encode(value time.Duration) any {
	if value == 0 {
		return ""
	}
	return value.String()
}

// instantType is a time, in which fractions of a second do not count.
type instantType struct{ replaced[time.Time] }

func (instantType) option() option.Type[time.Time]      { return option.Time }
func (instantType) decode(j gjson.Result) time.Time     { return j.Time() }
func (instantType) encode(value time.Time) any          { return Timestamp(value) }
func (instantType) isEmpty(value time.Time) bool        { return value.IsZero() }
func (instantType) equal(a, b time.Time) bool           { return Timestamp(a) == Timestamp(b) }
func (instantType) describe(value, _ time.Time) display { return display{inline: Timestamp(value)} }
func (instantType) export(value time.Time) any          { return Timestamp(value) }

// Timestamp writes a time in RFC 3339, to the second. It is empty for the zero time.
func Timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// datacentersType is a list in which order and repeats do not count.
type datacentersType struct{ replaced[[]string] }

var textList = option.ListOf(option.Text)

func (datacentersType) option() option.Type[[]string]     { return textList }
func (datacentersType) decode(j gjson.Result) []string    { return DecodeList(j, gjson.Result.String) }
func (datacentersType) encode(list []string) any          { return list }
func (datacentersType) isEmpty(list []string) bool        { return len(list) == 0 }
func (datacentersType) equal(a, b []string) bool          { return slices.Equal(Sorted(a), Sorted(b)) }
func (datacentersType) describe(list, _ []string) display { return bullets(Sorted(list)) }
func (datacentersType) export(list []string) any          { return Sorted(list) }

func datacentersOption(name string) option.Option {
	return option.Option{
		Name: name, IfEmpty: "name a datacenter",
		Doc: "The datacenters in which it applies. An empty list means all of them.",
	}
}

// variablesType is the variables of a templated policy. Their names are in lower case,
// and a variable with an empty value is left out.
type variablesType struct{ replaced[map[string]string] }

func (variablesType) option() option.Type[map[string]string] { return variablesOption }
func (variablesType) isEmpty(values map[string]string) bool  { return len(values) == 0 }
func (variablesType) equal(a, b map[string]string) bool      { return maps.Equal(a, b) }
func (variablesType) export(values map[string]string) any    { return values }

func (variablesType) describe(values, _ map[string]string) display {
	return display{inline: describeVariables(values)}
}

func (variablesType) encode(values map[string]string) any {
	encoded := jsonObject{}
	for name, value := range values {
		encoded[name] = value
	}
	return encoded
}

func (variablesType) decode(j gjson.Result) map[string]string {
	values := map[string]string{}
	for name, value := range j.Map() {
		if value.String() != "" {
			values[strings.ToLower(name)] = value.String()
		}
	}
	return values
}

var variablesOption = option.Convert(option.Mapping, readVariables)

func readVariables(in option.Input, given map[string]any) (map[string]string, bool) {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value := given[name].(type) {
		case nil:
		case bool, []any, map[string]any:
			in.Problems.Errorf(in.At.To(name), "must be text; quote it")
		default:
			if value != "" {
				values[strings.ToLower(name)] = fmt.Sprint(value)
			}
		}
	}
	return values, true
}

func describeVariables(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, values[name]))
	}
	return strings.Join(pairs, " ")
}

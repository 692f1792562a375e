package refusal

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// This file takes a line of a log apart.

var keyValue = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\S*)`)

// split returns a line's message and its fields. It unwraps the JSON that an agent writes, and that of log shippers.
func split(line string) (message string, fields map[string]string) {
	fields = map[string]string{}
	const mostWrappers = 4
	for range mostWrappers {
		inner, isWrapped := unwrap(line, fields)
		if !isWrapped {
			break
		}
		line = inner
	}
	for _, match := range keyValue.FindAllStringSubmatch(line, -1) {
		fields[match[1]] = match[2]
		if unquoted, err := strconv.Unquote(match[2]); err == nil {
			fields[match[1]] = unquoted
		}
	}
	return line, fields
}

// unwrap adds the fields of the JSON object that a line ends with, and returns its message.
func unwrap(line string, fields map[string]string) (message string, isWrapped bool) {
	start := strings.Index(line, "{")
	if start < 0 || !gjson.Valid(line[start:]) || !mayBeRefusal(line[start:]) {
		return "", false
	}
	object := gjson.Parse(line[start:])
	for key, value := range object.ForEach {
		// An agent writes a service or a check as an object that has its ID.
		fields[key.Str] = cmp.Or(value.Get("ID").Str, value.String())
	}
	if !object.Get(`\@module`).Exists() { // a shipper's own fields may be about the pod that wrote the line
		delete(fields, "namespace")
		delete(fields, "partition")
	}
	if own := object.Get(`\@message`); own.Exists() {
		return own.Str, true
	}
	return messageIn(object), true
}

// messageIn returns the first text that may be a refusal, or the object that holds it.
func messageIn(object gjson.Result) string {
	for _, value := range object.ForEach {
		if value.IsObject() && mayBeRefusal(value.Raw) {
			return value.Raw
		}
		if mayBeRefusal(value.Str) {
			return value.Str
		}
	}
	return ""
}

package logparse

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// This file takes a line of a log apart.

var keyValue = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\S*)`)

const mostWrappers = 4

// split returns a line's message and its fields. It unwraps the JSON that an agent writes, and that of log shippers.
func split(line string) (message string, fields map[string]string) {
	fields = map[string]string{}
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
	if fields["@module"] == "" && !ofAnAgent.MatchString(line) { // other programs mean the pod that wrote the line
		delete(fields, "namespace")
		delete(fields, "partition")
	}
	return line, fields
}

var ofAnAgent = regexp.MustCompile(`\] +agent[.:]`)

// leadingName returns the quoted name that a text starts with. An application may have quoted the text again.
func leadingName(text string) (name string, isWhole bool) {
	// A closing quote with fewer backslashes than the opening one is that of the application.
	escapes, rest, _ := strings.Cut(text, `"`)
	if !strings.Contains(rest, escapes+`"`) {
		return "", false
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	for strings.HasPrefix(text, `\`) { // the backslashes before the first quote are halved each time
		text = unescape.Replace(text)
	}
	quoted, _ := strconv.QuotedPrefix(text)
	if name, err := strconv.Unquote(quoted); err == nil {
		return name, endsName.MatchString(text[len(quoted):])
	}
	name, rest, isClosed := strings.Cut(strings.TrimPrefix(text, `"`), `"`)
	return name, isClosed && !strings.HasSuffix(name, `\`) && endsName.MatchString(rest)
}

// endsName matches what can follow a closing quote. Consul does not escape a quote inside a name.
var endsName = regexp.MustCompile(`^($|[^\pL\pN/_-])`)

// endsEarly reports whether a part of a text that ends in a name without quotes has been cut.
func endsEarly(text, part string) bool {
	isInOpenQuotes := strings.Count(text, `"`)%2 == 1 && strings.HasSuffix(text, part)
	return isInOpenQuotes || strings.HasSuffix(part, "...") || strings.HasSuffix(part, "…")
}

// accessorIn finds the field of that name at any depth, where log shippers put an agent's fields.
func accessorIn(object gjson.Result, depth int) gjson.Result {
	found := object.Get("accessorID")
	for _, value := range object.ForEach {
		if !found.Exists() && value.IsObject() && depth < mostWrappers {
			found = accessorIn(value, depth+1)
		}
	}
	return found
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
	if accessor := accessorIn(object, 0); accessor.Exists() {
		fields["accessorID"] = accessor.Str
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

package option

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"keyward/internal/diag/spelling"
	"keyward/internal/option/document"
)

// The types of single values.
var (
	Text = Type[string]{Shape{Type: StrName}, parseText}
	// Path is a text in which "~/" stands for the home folder.
	Path = Type[string]{Shape{Type: PathName}, parsePath}
	Int  = Type[int]{Shape{Type: IntName}, parseInt}
	Bool = Type[bool]{Shape{Type: BoolName}, parseBool}
	// Duration is a text such as "90m".
	Duration = Convert(Text, parseDuration)
	// Time is one in RFC 3339, to the second.
	Time = Type[time.Time]{Shape{Type: StrName}, parseTime}
)

// TextAs reads a text into a named string type.
func TextAs[V ~string]() Type[V] {
	return Convert(Text, func(_ Input, text string) (V, bool) { return V(text), true })
}

// Is reads one of an option's choices, and gives true for the named one.
func Is(choice string) Type[bool] {
	return Convert(Text, func(_ Input, text string) (bool, bool) { return text == choice, true })
}

// Optional reads into a pointer, which stays nil if the option is omitted.
func Optional[V any](t Type[V]) Type[*V] {
	return Convert(t, func(_ Input, value V) (*V, bool) { return &value, true })
}

// IfGiven is Optional for an option that has a default. The pointer is nil in place of that.
func IfGiven[V any](t Type[V]) Type[*V] {
	return Convert(t, func(in Input, value V) (*V, bool) {
		if in.IsDefault {
			return nil, true
		}
		return &value, true
	})
}

// Convert makes a type that reads as another does, and then converts or checks the value.
func Convert[From, To any](from Type[From], convert func(Input, From) (To, bool)) Type[To] {
	parse := func(in Input) (converted To, ok bool) {
		value, ok := from.Parse(in)
		if !ok {
			return converted, false
		}
		return convert(in, value)
	}
	return Type[To]{from.Shape, parse}
}

var wholeNumber = regexp.MustCompile(`^-?\d+$`)

func parseText(in Input) (string, bool) {
	text, isText := plain(in.Raw).(string)
	if number, isNumber := in.Raw.(json.Number); isNumber && wholeNumber.MatchString(string(number)) {
		text, isText = string(number), true
		if in.Option.Literal {
			in.Problems.Warnf(in.At, "is a number, taken as the name %q; quote it, since YAML turns 0123 into 83", text)
		}
	}
	switch {
	case !isText && isScalar(in.Raw):
		in.Errorf("must be text, but YAML read it as %s; quote it", describe(in.Raw))
	case !isText:
		in.Errorf("must be text, not %s", describe(in.Raw))
	case in.Option.IfEmpty != "" && strings.TrimSpace(text) == "":
		in.Errorf("is empty (an unset variable?); %s", in.Option.IfEmpty)
	case in.Option.Choices != nil && !slices.Contains(in.Option.Choices, text):
		in.Errorf("%q is not allowed%s", text, spelling.HintOrList(text, in.Option.Choices))
	default:
		return text, true
	}
	return "", false
}

func parsePath(in Input) (string, bool) {
	path, ok := parseText(in)
	relative, inHome := strings.CutPrefix(path, "~/")
	if home, err := os.UserHomeDir(); err == nil && inHome {
		return filepath.Join(home, relative), ok
	}
	return path, ok
}

const leadingZero = "has a leading zero, so YAML reads it as an octal number, and 010 as 8; " +
	"leave the zero out, or quote it if it is text"

func parseInt(in Input) (int, bool) {
	text := strings.TrimSpace(fmt.Sprint(in.Raw))
	number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	lowest, highest := in.Option.Min, in.Option.Max
	_, isOctal := in.Raw.(document.Octal)
	switch {
	case err != nil:
		in.Errorf("must be a whole number")
	case isOctal && number >= 8:
		in.Errorf("%s", leadingZero)
	case highest != 0 && (number < lowest || number > highest):
		in.Errorf("must be from %d to %d", lowest, highest)
	case number < lowest:
		in.Errorf("must be at least %d", lowest)
	default:
		return number, true
	}
	return 0, false
}

// parseBool accepts the words that Ansible does.
func parseBool(in Input) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(fmt.Sprint(in.Raw))) {
	case "true", "yes", "on", "y", "t", "1", "1.0":
		return true, true
	case "false", "no", "off", "n", "f", "0", "0.0":
		return false, true
	}
	in.Errorf("must be true or false")
	return false, false
}

func parseDuration(in Input, text string) (time.Duration, bool) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		in.Errorf("%q is not a duration; write it with a unit of s, m or h, such as 90m", text)
		return 0, false
	}
	return duration, true
}

func parseTime(in Input) (time.Time, bool) {
	if unquoted, isTime := in.Raw.(document.Time); isTime {
		in.Raw = string(unquoted)
	}
	text, ok := parseText(in)
	if !ok {
		return time.Time{}, false
	}
	parsed, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)) // Ansible writes a space there
	if err != nil || parsed.Unix() <= 0 {
		in.Errorf(`%q is not a time; write the date, the time and the zone, such as "2030-01-31T18:00:00Z"`, text)
		return time.Time{}, false
	}
	return parsed.Truncate(time.Second).UTC(), true
}

func isScalar(raw any) bool {
	switch raw.(type) {
	case string, Filled, bool, json.Number, document.Octal, document.Time:
		return true
	}
	return false
}

// describe names a value's type. It never shows the value, which may be secret.
func describe(raw any) string {
	switch raw.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case json.Number:
		return "a number"
	case document.Octal:
		return "an octal number"
	case document.Time:
		return "a time"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "text"
}

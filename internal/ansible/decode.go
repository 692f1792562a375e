package ansible

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"keyward/internal/document"
	"keyward/internal/spelling"
)

// Decode checks a mapping against options and coerces its values as Ansible would.
// A value with a problem is reported and left out; null counts as omitted.
func (r *Report) Decode(at Path, options []Option, given map[string]any) Values {
	values := Values{At: at, fields: make(map[string]any, len(given))}
	used := 0
	for i := range options {
		option := &options[i]
		name, raw, count := r.pick(at, option, given)
		used += count
		switch {
		case raw != nil:
			if option.Secret {
				r.Hide(fmt.Sprint(raw))
			}
			if value, ok := r.coerce(at.To(name), option, option.Type, raw); ok {
				values.fields[option.Name] = value
			} else {
				values.Faulty = true
			}
		case option.Required:
			r.Addf(at.To(option.Name), "is required")
			values.Faulty = true
		case option.Default != nil:
			values.fields[option.Name] = option.Default
		}
	}
	if used < len(given) {
		r.unknown(at, options, given)
		values.Faulty = true
	}
	return values
}

// pick finds an option under its name or an alias, and counts the keys that it took.
func (r *Report) pick(at Path, option *Option, given map[string]any) (name string, raw any, count int) {
	name = option.Name
	raw, present := given[name]
	if present {
		count++
	}
	for _, alias := range option.Aliases {
		other, present := given[alias]
		if !present {
			continue
		}
		count++
		if raw == nil {
			name, raw = alias, other
		} else if other != nil && fmt.Sprint(other) != fmt.Sprint(raw) {
			if option.Secret {
				r.Hide(fmt.Sprint(other))
			}
			r.Addf(at.To(alias), "is another name for %s, and the two differ; keep one", name)
		}
	}
	return name, raw, count
}

func (r *Report) unknown(at Path, options []Option, given map[string]any) {
	var known, unknown []string
	for _, option := range options {
		known = append(append(known, option.Name), option.Aliases...)
	}
	for name := range given {
		if !slices.Contains(known, name) {
			unknown = append(unknown, name)
		}
	}
	slices.Sort(unknown)
	for _, name := range unknown {
		r.Addf(at.To(name), "unknown option%s", spelling.HintOrList(name, known))
	}
}

func (r *Report) coerce(at Path, option *Option, as Type, raw any) (any, bool) {
	switch as {
	case Str:
		return r.text(at, option, raw)
	case File:
		path, ok := r.text(at, option, raw)
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
			path = filepath.Join(home, path[2:])
		}
		return path, ok
	case Int:
		return r.number(at, option, raw)
	case Bool:
		return r.boolean(at, raw)
	case List:
		return r.list(at, option, raw)
	case Dict:
		return r.dict(at, option, raw)
	}
	return raw, true
}

var wholeNumber = regexp.MustCompile(`^-?\d+$`)

func (r *Report) text(at Path, option *Option, raw any) (string, bool) {
	text, ok := raw.(string)
	if number, isNumber := raw.(json.Number); isNumber && wholeNumber.MatchString(string(number)) {
		text, ok = string(number), true
		if option.Literal {
			r.Warnf(at, "is a number, taken as the name %q; quote it, since YAML turns 0123 into 83", text)
		}
	}
	switch {
	case !ok && isScalar(raw):
		r.Addf(at, "must be text, but YAML read it as %s; quote it", describe(raw))
	case !ok:
		r.Addf(at, "must be text, not %s", describe(raw))
	case option.IfEmpty != "" && strings.TrimSpace(text) == "":
		r.Addf(at, "is empty (an unset variable?); %s", option.IfEmpty)
	case option.Choices != nil && !slices.Contains(option.Choices, text):
		r.Addf(at, "%q is not allowed%s", text, spelling.HintOrList(text, option.Choices))
	default:
		return text, true
	}
	return "", false
}

func (r *Report) number(at Path, option *Option, raw any) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(fmt.Sprint(raw)), ".0"))
	switch {
	case err != nil:
		r.Addf(at, "must be a whole number")
	case option.Max != 0 && (n < option.Min || n > option.Max):
		r.Addf(at, "must be from %d to %d", option.Min, option.Max)
	case n < option.Min:
		r.Addf(at, "must be at least %d", option.Min)
	default:
		return n, true
	}
	return 0, false
}

func (r *Report) boolean(at Path, raw any) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(fmt.Sprint(raw))) {
	case "true", "yes", "on", "y", "t", "1", "1.0":
		return true, true
	case "false", "no", "off", "n", "f", "0", "0.0":
		return false, true
	}
	r.Addf(at, "must be true or false")
	return false, false
}

// Unpack reads a list or mapping that arrived as text, as it does in an ad-hoc command.
func (r *Report) Unpack(at Path, text string) (any, bool) {
	value, err := document.Parse([]byte(text))
	if err != nil {
		r.Addf(at, "looks like a list or mapping written as text, but cannot be read: %v", err)
	}
	return value, err == nil
}

// StartsWith reports whether raw is text whose first visible characters are opening.
func StartsWith(raw any, opening string) bool {
	text, ok := raw.(string)
	return ok && strings.HasPrefix(strings.TrimSpace(text), opening)
}

func (r *Report) list(at Path, option *Option, raw any) ([]any, bool) {
	ok := true
	if StartsWith(raw, "[") {
		if raw, ok = r.Unpack(at, fmt.Sprint(raw)); !ok {
			return nil, false
		}
	}
	var elements []any
	switch v := raw.(type) {
	case []any:
		elements = v
	case string:
		if strings.TrimSpace(v) == "" {
			r.Addf(at, "is empty text (an unset variable?); write [] for an empty list")
			return nil, false
		}
		for part := range strings.SplitSeq(v, ",") {
			elements = append(elements, strings.TrimSpace(part))
		}
	default:
		r.Addf(at, "must be a list, not %s", describe(raw))
		return nil, false
	}
	list := make([]any, 0, len(elements))
	for i, element := range elements {
		if value, fine := r.coerce(at.To(i), option, option.Elements, element); fine {
			list = append(list, value)
		} else {
			ok = false
		}
	}
	// The sound elements of a list of mappings go on to their module's own checks.
	return list, ok || option.Elements == Dict
}

func (r *Report) dict(at Path, option *Option, raw any) (any, bool) {
	if StartsWith(raw, "{") {
		var ok bool
		if raw, ok = r.Unpack(at, fmt.Sprint(raw)); !ok {
			return nil, false
		}
	}
	if option.Shorthand != "" && isScalar(raw) {
		raw = map[string]any{option.Shorthand: raw}
	}
	mapping, ok := raw.(map[string]any)
	switch {
	case !ok:
		r.Addf(at, "must be a mapping, not %s", describe(raw))
		return nil, false
	case option.Options == nil:
		return mapping, true
	}
	return r.Decode(at, option.Options, mapping), true
}

func isScalar(raw any) bool {
	switch raw.(type) {
	case string, bool, json.Number:
		return true
	}
	return false
}

// describe names a value's type and never its content, which may be secret.
func describe(raw any) string {
	switch raw.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case json.Number:
		return "a number"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "text"
}

package option

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"keyward/internal/diag"
	"keyward/internal/option/document"
)

// Mapping reads a mapping that may have any keys.
var Mapping = Convert(Type[map[string]any]{Shape{Type: DictName}, parseMapping},
	func(in Input, mapping map[string]any) (map[string]any, bool) {
		for at := range document.Values[document.Octal](in.At, mapping) {
			in.Problems.Errorf(at, "%s", leadingZero)
			return nil, false
		}
		for at := range document.Values[document.Time](in.At, mapping) {
			in.Problems.Errorf(at, "%s", document.RewrittenTime)
			return nil, false
		}
		return plain(mapping).(map[string]any), true
	})

// Filled is a text into which a recipe has put a value. It is only ever read
// as one text, so a comma or a bracket in the value makes no list of it.
type Filled string

// plain returns a value with a string in the place of each Filled.
func plain(raw any) any {
	switch value := raw.(type) {
	case Filled:
		return string(value)
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = plain(element)
		}
		return list
	case map[string]any:
		mapping := make(map[string]any, len(value))
		for key, element := range value {
			mapping[key] = plain(element)
		}
		return mapping
	}
	return raw
}

// MappingOf reads a mapping that may have any keys, and whose values have one type.
func MappingOf[V any](element Type[V]) Type[map[string]V] {
	return Convert(Mapping, func(in Input, raws map[string]any) (map[string]V, bool) {
		values := make(map[string]V, len(raws))
		allValid := true
		for _, key := range slices.Sorted(maps.Keys(raws)) {
			at := in.At.To(diag.KeyStep(key))
			value, valid := element.Parse(Input{Report: in.Report, At: at, Option: in.Option, Raw: raws[key]})
			values[key] = value
			allValid = allValid && valid
		}
		if !allValid {
			return nil, false
		}
		return values, true
	})
}

// Raw accepts any value, for code that reads it later. The suboptions are only documented.
func Raw(documented []Option) Type[any] {
	return Type[any]{Shape{Type: RawName, Options: documented}, func(in Input) (any, bool) { return in.Raw, true }}
}

// ListOf reads a list. An empty list gives an empty slice, never nil.
//
// A list of mappings counts as read even if some of them are invalid, so that the others
// still get their later checks. The invalid ones keep their place, so indexes stay right.
func ListOf[V any](element Type[V]) Type[[]V] {
	parse := func(in Input) ([]V, bool) {
		raws, ok := parseList(in)
		if !ok {
			return nil, false
		}
		list := make([]V, len(raws))
		allValid := true
		for i, raw := range raws {
			value, valid := element.Parse(Input{Report: in.Report, At: in.At.To(i), Option: in.Option, Raw: raw})
			list[i] = value
			allValid = allValid && valid
		}
		return list, allValid || element.Type == DictName
	}
	return Type[[]V]{Shape{Type: ListName, Elements: element.Type, Options: element.Options}, parse}
}

// OneOrMore reads a list that is not empty, or a single element. Unlike ListOf, it does not split a text at commas.
func OneOrMore[V any](element Type[V]) Type[[]V] {
	parse := func(in Input) ([]V, bool) {
		raws, isList := in.Raw.([]any)
		if !isList {
			value, ok := element.Parse(in)
			return []V{value}, ok
		}
		if len(raws) == 0 {
			in.Errorf("is an empty list (an unset variable?); %s", in.Option.IfEmpty)
			return nil, false
		}
		return ListOf(element).Parse(in)
	}
	return Type[[]V]{Shape{Type: RawName}, parse}
}

// Either reads a mapping with one type, and anything else with another.
func Either[V any](plain, mapping Type[V]) Type[V] {
	parse := func(in Input) (value V, ok bool) {
		in.Raw, ok = in.Unpack("{")
		if !ok {
			return value, false
		}
		if _, isMapping := in.Raw.(map[string]any); isMapping {
			return mapping.Parse(in)
		}
		return plain.Parse(in)
	}
	return Type[V]{Shape{Type: RawName, Options: mapping.Options}, parse}
}

// Parsed is a struct that has been read from a mapping.
type Parsed[T any] struct {
	Origin
	Value T
}

// Struct reads a mapping into a T, whose fields the given function binds to options.
func Struct[T any](bind func(*T) []Option) Type[Parsed[T]] {
	// Binding costs more than reading, so one bound T is reused for each mapping of a long list.
	type bound struct {
		value   T
		options []Option
	}
	pool := &sync.Pool{New: func() any {
		b := new(bound)
		b.options = bind(&b.value)
		return b
	}}
	parse := func(in Input) (Parsed[T], bool) {
		mapping, ok := parseMapping(in)
		if !ok {
			return Parsed[T]{Origin: Origin{At: in.At, Invalid: true}}, false
		}
		b := pool.Get().(*bound)
		source := Decode(in.Report, in.At, b.options, mapping)
		parsed := Parsed[T]{source, b.value}
		b.value = *new(T)
		pool.Put(b)
		return parsed, true
	}
	return Type[Parsed[T]]{Shape{Type: DictName, Options: bind(new(T))}, parse}
}

// PlainStruct is Struct for a value whose source nobody needs.
func PlainStruct[T any](bind func(*T) []Option) Type[T] {
	return Convert(Struct(bind), func(_ Input, parsed Parsed[T]) (T, bool) { return parsed.Value, true })
}

func parseList(in Input) ([]any, bool) {
	raw, ok := in.Unpack("[")
	if !ok {
		return nil, false
	}
	switch value := raw.(type) {
	case []any:
		return value, true
	case Filled:
		return []any{value}, true
	case string:
		if strings.TrimSpace(value) == "" {
			in.Errorf("is empty text (an unset variable?); write [] for an empty list")
			return nil, false
		}
		var parts []any
		for part := range strings.SplitSeq(value, ",") {
			parts = append(parts, strings.TrimSpace(part))
		}
		return parts, true
	}
	in.Errorf("must be a list, not %s", describe(raw))
	return nil, false
}

func parseMapping(in Input) (map[string]any, bool) {
	raw, ok := in.Unpack("{")
	if !ok {
		return nil, false
	}
	if in.Option.Shorthand != "" && isScalar(raw) {
		return map[string]any{in.Option.Shorthand: raw}, true
	}
	mapping, ok := raw.(map[string]any)
	if !ok {
		in.Errorf("must be a mapping, not %s", describe(raw))
	}
	return mapping, ok
}

// Unpack parses a list or mapping that arrived as text, as it does in an ad-hoc command.
// It returns the input unchanged unless that is text that starts with the given bracket.
func (in Input) Unpack(bracket string) (any, bool) {
	text, isText := in.Raw.(string)
	if !isText || !strings.HasPrefix(strings.TrimSpace(text), bracket) {
		return in.Raw, true
	}
	value, err := document.Parse([]byte(text))
	if err != nil {
		in.Errorf("looks like a list or mapping written as text, but cannot be read: %v", err)
	}
	return value, err == nil
}

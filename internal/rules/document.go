package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Options says how to read a user's rules.
type Options struct {
	// BareIsPrefix reads `key "foo"` as a prefix, as consul_acl does.
	BareIsPrefix bool
	// AllowUnknown turns the refusal of an unknown word into a warning.
	AllowUnknown bool
}

// Place is where something stands: a position in text, or a path of keys (string)
// and indexes (int) in a list or mapping.
type Place struct {
	Line, Column int
	Path         []any
}

func (p Place) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("line %d", p.Line)
	}
	text := "rules"
	for _, step := range p.Path {
		if index, ok := step.(int); ok {
			text += fmt.Sprintf("[%d]", index)
		} else {
			text += fmt.Sprintf(".%v", step)
		}
	}
	return text
}

func (p Place) child(step any) Place { return Place{Path: append(slices.Clip(p.Path), step)} }

// Issue is one thing wrong, or doubtful, in a user's rules.
type Issue struct {
	At      Place
	Message string
	Warning bool
}

// Document is a user's rules, checked.
type Document struct {
	Set Set
	// Text is what to store in Consul.
	Text    string
	written []written
}

// Verbatim takes text that is to be stored byte for byte, unchecked.
func Verbatim(text string) Document { return Document{Set: Stored(text), Text: text} }

// Parse reads rules in HCL or in Consul's JSON form. The text is kept as written,
// less a byte-order mark and with levels in lower case, unless it means something
// else to us than it would to the server.
func Parse(text string, options Options) (Document, []Issue) {
	if len(text) > MaxBytes {
		return Document{}, []Issue{tooLarge(Place{Line: 1, Column: 1})}
	}
	text = strings.TrimPrefix(text, "\ufeff")
	items, problem := parseText(text, true)
	if problem != nil {
		return Document{}, []Issue{*problem}
	}
	r := reader{collector: collector{Options: options}}
	r.body(items, Scope{})
	doc, issues := r.document()
	if !options.BareIsPrefix && !r.mustRender {
		doc.Text = applyEdits(text, r.edits)
	}
	return doc, issues
}

// FromMapping reads Consul's JSON form, already decoded.
func FromMapping(mapping map[string]any, options Options) (Document, []Issue) {
	r := reader{collector: collector{Options: options}}
	r.body(mappingItems(mapping, Place{}), Scope{})
	return r.document()
}

func tooLarge(at Place) Issue {
	return Issue{At: at, Message: fmt.Sprintf("the rules are over the limit of %d MiB a policy; split them into several policies", MaxBytes>>20)}
}

func mappingItems(mapping map[string]any, at Place) []item {
	var items []item
	for _, word := range slices.Sorted(maps.Keys(mapping)) {
		// As in Consul's JSON, a list of objects is the same word said several times.
		values, isList := mapping[word].([]any)
		if !isList || len(values) == 0 || slices.ContainsFunc(values, func(v any) bool { _, ok := v.(map[string]any); return !ok }) {
			values = []any{mapping[word]}
		}
		for _, value := range values {
			items = append(items, mappingItem(word, value, at.child(word)))
		}
	}
	return items
}

func mappingItem(word string, value any, at Place) item {
	it := item{word: word, at: at}
	switch v := value.(type) {
	case nil:
	case string:
		it.text = v
	case map[string]any:
		it.block, it.children = true, mappingItems(v, at)
	case []any:
		elements := make([]item, len(v))
		for i, element := range v {
			elements[i] = mappingItem("", element, at)
		}
		it.raw = renderList(elements)
	default:
		it.raw = fmt.Sprint(v)
	}
	return it
}

type edit struct {
	span
	text string
}

// applyEdits replaces spans of text. Offsets in HCL count CRLF as one byte.
func applyEdits(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.offset - b.offset })
	foldCRLF := !isJSON(text)
	var out strings.Builder
	index, offset := 0, 0
	advance := func(to int) string {
		start := index
		for ; offset < to && index < len(text); index, offset = index+1, offset+1 {
			if foldCRLF && strings.HasPrefix(text[index:], "\r\n") {
				index++
			}
		}
		return text[start:index]
	}
	for _, e := range edits {
		out.WriteString(advance(e.offset))
		out.WriteString(e.text)
		if strings.HasSuffix(advance(e.offset+e.length), "\n") {
			out.WriteByte('\n') // a heredoc's token takes in its line end
		}
	}
	return out.String() + text[index:]
}

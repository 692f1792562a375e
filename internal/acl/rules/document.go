package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/diag"
)

// Options says how to read a user's rules.
type Options struct {
	// BareIsPrefix reads `key "foo"` as a prefix, as consul_acl does.
	BareIsPrefix bool
	// AllowUnknown turns the refusal of an unknown word into a warning.
	AllowUnknown bool
	// Fill, unless it is nil, puts a recipe's values into a name or a level that has been parsed.
	Fill func(text string, isPrefix bool) (string, error)
}

// Document is a user's rules after they have been checked.
type Document struct {
	Set Set
	// Text is what to store in Consul.
	Text    string
	written []written
}

// Verbatim takes text that is to be stored byte for byte, unchecked.
func Verbatim(text string) Document { return Document{Set: Stored(text), Text: text} }

// Parse reads rules in HCL or in Consul's JSON form. The text is kept as it was written, except
// that a byte-order mark is dropped, old Mac line ends are converted and levels are put in lower case.
// Text that would mean something else to the server than it does to us is rendered anew.
func Parse(text string, options Options) (Document, diag.List) {
	text = loneReturns.Replace(strings.TrimPrefix(text, "\ufeff"))
	items, problem := parseUsersText(text)
	if problem != nil {
		return Document{}, diag.List{*problem}
	}
	r := reader{collector: collector{Options: options}}
	r.body(items, Scope{})
	r.checkComments(text)
	doc, problems := r.document()
	if !options.BareIsPrefix && !r.mustRender && !r.isFilled {
		doc.Text = applyEdits(text, r.edits)
	}
	return doc, problems
}

// CheckSyntax fails if a text is neither HCL nor Consul's JSON. The error is a diag.Problem.
func CheckSyntax(text string) error {
	if _, problem := parseUsersText(text); problem != nil {
		return *problem
	}
	return nil
}

func parseUsersText(text string) ([]item, *diag.Problem) {
	if len(text) > MaxBytes {
		return nil, new(tooLarge(diag.Place{Line: 1, Column: 1}))
	}
	return parseText(text, true)
}

// loneReturns makes a line end of each carriage return that stands alone. An editor shows
// it as one, but for Consul it does not end a comment, which would then swallow the next rule.
var loneReturns = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// FromMapping reads Consul's JSON form, already decoded.
func FromMapping(mapping map[string]any, options Options) (Document, diag.List) {
	r := reader{collector: collector{Options: options}}
	r.body(mappingItems(mapping, diag.Place{}), Scope{})
	return r.document()
}

func tooLarge(at diag.Place) diag.Problem {
	const format = "the rules are over the limit of %d MiB a policy; split them into several policies"
	return diag.Problem{At: at, Message: diag.Textf(format, MaxBytes>>20)}
}

func mappingItems(mapping map[string]any, at diag.Place) []item {
	var items []item
	for _, word := range slices.Sorted(maps.Keys(mapping)) {
		for _, value := range occurrences(mapping[word]) {
			items = append(items, mappingItem(word, value, inside(at, word)))
		}
	}
	return items
}

// occurrences returns the values of one word. As in Consul's JSON, a list of mappings is the word said several times.
func occurrences(value any) []any {
	list, _ := value.([]any)
	isOther := func(element any) bool {
		_, isMapping := element.(map[string]any)
		return !isMapping
	}
	if len(list) == 0 || slices.ContainsFunc(list, isOther) {
		return []any{value}
	}
	return list
}

func mappingItem(word string, value any, at diag.Place) item {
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
		for offset < to && index < len(text) {
			if foldCRLF && strings.HasPrefix(text[index:], "\r\n") {
				index++
			}
			index++
			offset++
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

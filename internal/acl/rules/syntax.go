package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/scanner"
	"github.com/hashicorp/hcl/hcl/token"
	jsonparser "github.com/hashicorp/hcl/json/parser"
	jsonscanner "github.com/hashicorp/hcl/json/scanner"
	jsontoken "github.com/hashicorp/hcl/json/token"

	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/option/document"
)

// Limits on the rules of one policy.
const (
	MaxBytes = 4 << 20
	MaxDepth = 64
)

// item is one word with its value. HCL, JSON and mappings all become items, and
// labels become nesting: `key "a" {}` is the item key, holding the item a.
type item struct {
	word     string
	at       diag.Place
	block    bool
	children []item
	// text is a string value. Any other value is in raw, as HCL.
	text string
	raw  string
	// assigned is the word as it is spelt before "=" in HCL, quotes included; "" for a block without one.
	assigned string
	// source is where a string value is in the text, quotes included.
	source span
}

type span struct{ offset, length int }

func (it item) isString() bool { return !it.block && it.raw == "" }

func placeOf(pos token.Pos) diag.Place { return diag.Place{Line: pos.Line, Column: pos.Column} }

func jsonPlaceOf(pos jsontoken.Pos) diag.Place { return diag.Place{Line: pos.Line, Column: pos.Column} }

func syntaxError(at diag.Place, format string, args ...any) *diag.Problem {
	return &diag.Problem{At: at, Message: diag.Textf(format, args...)}
}

// isJSON applies the server's test for which grammar a text has.
func isJSON(text string) bool {
	return strings.HasPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), "{")
}

// parseText turns text into items. With strict, it also refuses text of which the
// server would silently drop a part.
func parseText(text string, strict bool) (items []item, problem *diag.Problem) {
	tree := &treeBuilder{at: diag.Place{Line: 1, Column: 1}}
	defer func() {
		// The hcl package panics on escapes that it scans but cannot decode.
		if recover() != nil {
			items, problem = nil, syntaxError(tree.at, `this text has an escape that Consul cannot decode `+
				`(such as \777, \/ or a surrogate pair); write the character itself`)
		}
	}()
	parse, scan := parser.Parse, tree.scanHCL
	if isJSON(text) {
		parse, scan = jsonparser.Parse, tree.scanJSON
	} else {
		// The parser does this too; doing it first keeps both passes' offsets alike.
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if problem := scan([]byte(text), strict); problem != nil {
		return nil, problem
	}
	file, err := parse([]byte(text))
	if err != nil {
		if located, ok := errors.AsType[*parser.PosError](err); ok {
			hint := syntaxHint(text, located.Pos.Offset)
			return nil, syntaxError(placeOf(located.Pos), "syntax error: %s%s", withoutSecrets(located.Err.Error()), hint)
		}
		cause := withoutSecrets(err.Error())
		return nil, syntaxError(tree.jsonErrorPlace(text), "syntax error: %s%s", cause, syntaxHint(text, -1))
	}
	list, _ := file.Node.(*ast.ObjectList)
	items = tree.list(list, 0)
	if strict && tree.problem == nil && len(tree.pairs) > 0 {
		tree.problem = syntaxError(tree.pairs[0].at,
			"Consul would ignore the JSON from here on; check the commas and brackets before it")
	}
	return items, tree.problem
}

var longWord = regexp.MustCompile(`[\w+/=.~-]{12,}`)

// withoutSecrets masks what an error quotes of a text that may be a token's secret, and no rules at all.
func withoutSecrets(quoted string) string {
	return longWord.ReplaceAllStringFunc(quoted, func(word string) string {
		if diag.MayShow(word) {
			return word
		}
		return redact.Mask
	})
}

// syntaxHint names the usual cause of an illegal character.
func syntaxHint(text string, offset int) string {
	if offset >= 0 && offset < len(text) {
		switch c := []rune(text[offset:min(offset+4, len(text))])[0]; {
		case c == ';':
			return "; leave the semicolon out"
		case c == '`':
			return "; leave the Markdown fence out"
		case c == '{' && json.Valid([]byte(text[offset:])):
			return "; JSON can have no comment before it"
		case c == ':':
			return `; write "=" in place of ":"`
		case strings.ContainsRune("'‘’“”„", c):
			return `; use plain double quotes (")`
		case c > unicode.MaxASCII && !unicode.IsLetter(c):
			return fmt.Sprintf("; replace the character %U (a no-break or invisible space?) with a plain space", c)
		}
	}
	return `; a rule looks like: key_prefix "app/" { policy = "read" }`
}

// treeBuilder makes items from hcl's syntax tree.
type treeBuilder struct {
	at      diag.Place // of the token being decoded
	problem *diag.Problem
	// hcl's JSON tree has no positions, so they are taken from the scanner: pairs
	// holds the keys not yet met, in source order.
	pairs  []jsonPair
	placed map[*ast.ObjectKey]jsonPair
}

type jsonPair struct {
	key   string
	at    diag.Place
	value span
}

func tooDeep(at diag.Place) *diag.Problem {
	return syntaxError(at, "nested deeper than the limit of %d; rules need at most 4 levels", MaxDepth)
}

// scanHCL bounds the nesting before the recursive parser sees the text.
func (b *treeBuilder) scanHCL(src []byte, strict bool) *diag.Problem {
	s := scanner.New(src)
	s.Error = func(token.Pos, string) {} // the parser reports these
	var last token.Token
	depth := 0
	for tok := s.Scan(); tok.Type != token.EOF; tok = s.Scan() {
		switch tok.Type {
		case token.COMMENT:
			continue
		case token.LBRACE, token.LBRACK:
			depth++
			if depth > MaxDepth {
				return tooDeep(placeOf(tok.Pos))
			}
		case token.RBRACE, token.RBRACK:
			depth = max(0, depth-1)
		}
		last = tok
	}
	if strict && last.Type == token.ASSIGN {
		return syntaxError(placeOf(last.Pos), `nothing follows "="; add the level, such as "read"`)
	}
	return nil
}

func (b *treeBuilder) list(list *ast.ObjectList, depth int) []item {
	if list == nil {
		return nil
	}
	items := make([]item, 0, len(list.Items))
	for _, entry := range list.Items {
		if depth+len(entry.Keys) > MaxDepth {
			b.problem = tooDeep(placeOf(entry.Pos()))
			return nil
		}
		it := b.item(entry.Keys, entry.Val, depth)
		if b.placed == nil && entry.Assign.IsValid() {
			it.assigned = entry.Keys[0].Token.Text
		}
		items = append(items, it)
	}
	return items
}

func (b *treeBuilder) item(keys []*ast.ObjectKey, value ast.Node, depth int) item {
	pair := b.place(keys[0])
	b.at = pair.at
	word, _ := keys[0].Token.Value().(string)
	it := item{word: word, at: pair.at}
	if len(keys) > 1 {
		it.block, it.children = true, []item{b.item(keys[1:], value, depth+1)}
		return it
	}
	b.fill(&it, value, depth+1)
	if b.placed != nil {
		it.source = pair.value
	}
	return it
}

func (b *treeBuilder) fill(it *item, value ast.Node, depth int) {
	switch v := value.(type) {
	case *ast.ObjectType:
		it.block, it.children = true, b.list(v.List, depth)
	case *ast.ListType:
		elements := make([]item, len(v.List))
		for i, element := range v.List {
			b.fill(&elements[i], element, depth+1)
		}
		it.raw = renderList(elements)
	case *ast.LiteralType:
		if v.Token.Type != token.STRING && v.Token.Type != token.HEREDOC {
			it.raw = v.Token.Text
			return
		}
		it.text, _ = v.Token.Value().(string)
		it.source = span{v.Token.Pos.Offset, len(v.Token.Text)}
	default:
		b.problem = syntaxError(b.at, "syntax error: %q has no value", it.word)
	}
}

func (b *treeBuilder) place(key *ast.ObjectKey) jsonPair {
	if b.placed == nil {
		return jsonPair{at: placeOf(key.Pos())}
	}
	pair, seen := b.placed[key]
	if !seen && len(b.pairs) > 0 && b.pairs[0].key == key.Token.Text {
		pair, b.pairs = b.pairs[0], b.pairs[1:]
		b.placed[key] = pair
	}
	return pair
}

// scanJSON bounds the nesting and notes where each key and value is.
func (b *treeBuilder) scanJSON(src []byte, strict bool) *diag.Problem {
	b.placed = map[*ast.ObjectKey]jsonPair{}
	s := jsonscanner.New(src)
	s.Error = func(jsontoken.Pos, string) {} // the parser reports these
	var last jsontoken.Token
	depth := 0
	for tok := s.Scan(); tok.Type != jsontoken.EOF; last, tok = tok, s.Scan() {
		at := jsonPlaceOf(tok.Pos)
		if strict && depth == 0 && last.Text != "" {
			return syntaxError(at, "Consul would ignore this text after the closing brace; move it inside or remove it")
		}
		if last.Type == jsontoken.COLON && len(b.pairs) > 0 {
			b.pairs[len(b.pairs)-1].value = span{tok.Pos.Offset, len(tok.Text)}
		}
		switch tok.Type {
		case jsontoken.COLON:
			b.pairs = append(b.pairs, jsonPair{key: last.Text, at: jsonPlaceOf(last.Pos)})
		case jsontoken.LBRACE, jsontoken.LBRACK:
			depth++
			if depth > MaxDepth {
				return tooDeep(at)
			}
		case jsontoken.RBRACE, jsontoken.RBRACK:
			depth = max(0, depth-1)
		}
	}
	if strict && depth > 0 {
		return syntaxError(jsonPlaceOf(last.Pos), "the JSON ends before its closing brace; is it cut off?")
	}
	return nil
}

// jsonErrorPlace locates an error that hcl reports without a position.
func (b *treeBuilder) jsonErrorPlace(text string) diag.Place {
	invalid, isInvalid := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage)))
	if !isJSON(text) || !isInvalid {
		return b.at
	}
	return document.PlaceOf([]byte(text), int(invalid.Offset)-1)
}

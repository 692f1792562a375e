// Package document reads JSON and YAML into plain values (nil, bool, json.Number,
// string, []any, map[string]any) within fixed limits, and finds a path's position.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one document. Aliases count as often as they are used.
const (
	MaxBytes = 64 << 20
	MaxDepth = 64
)

// Error is a fault at a position. Line is 0 when it concerns the whole document.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// ErrorAt places a message at a byte offset of text.
func ErrorAt(text []byte, offset int, message string) *Error {
	before := text[:max(0, min(offset, len(text)))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return &Error{Line: bytes.Count(before, []byte("\n")) + 1, Column: column, Message: message}
}

var (
	errTooLarge = &Error{Message: fmt.Sprintf("over the limit of %d MiB; split it into several tasks", MaxBytes>>20)}
	tooDeep     = fmt.Sprintf("nested deeper than the limit of %d; flatten it", MaxDepth)
)

// Read reads all of r, but no more than the limit.
func Read(r io.Reader) ([]byte, error) {
	var chunks [][]byte
	for total, size := 0, 16<<10; total <= MaxBytes; size = min(2*size, 4<<20) {
		chunk := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := chunk.ReadFrom(io.LimitReader(r, int64(size)))
		if chunks, total = append(chunks, chunk.Bytes()), total+int(n); int(n) < size && total <= MaxBytes {
			return bytes.Join(chunks, nil), err
		}
	}
	return nil, errTooLarge
}

// ReadFile is Read for a named file.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file)
}

// Text turns a file's bytes into UTF-8. A byte-order mark selects UTF-16, and is dropped.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if offset := bytes.IndexByte(text, 0); offset >= 0 {
		return nil, ErrorAt(text, offset, "the file holds NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")
	}
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError {
			return nil, ErrorAt(text, offset, "the file's encoding is not UTF-8 (Windows-1252 or Latin-1?); save it as UTF-8")
		}
		offset += size
	}
	return text, nil
}

// Parse reads text as JSON if it is that, and as YAML otherwise.
func Parse(text []byte) (any, error) {
	if json.Valid(text) {
		return ParseJSON(text)
	}
	return parseYAML(text)
}

// ParseJSON reads JSON. Its errors quote none of the text, which may hold secrets.
func ParseJSON(text []byte) (any, error) {
	if err := checkDepth(text); err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		fault := &json.SyntaxError{}
		errors.As(json.Unmarshal(text, new(json.RawMessage)), &fault)
		return nil, ErrorAt(text, int(fault.Offset)-1, "not valid JSON")
	}
	return fromJSON(gjson.ParseBytes(text), text)
}

func checkDepth(text []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return ErrorAt(text, i, tooDeep)
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return nil
}

// fromJSON exists because encoding/json lets the last of two equal keys win.
func fromJSON(value gjson.Result, text []byte) (result any, err error) {
	switch {
	case value.IsObject():
		mapping := map[string]any{}
		value.ForEach(func(key, element gjson.Result) bool {
			if _, repeated := mapping[key.Str]; repeated {
				err = ErrorAt(text, key.Index, repeatedKey(key.Str))
			} else {
				mapping[key.Str], err = fromJSON(element, text)
			}
			return err == nil
		})
		return mapping, err
	case value.IsArray():
		list := []any{}
		value.ForEach(func(_, element gjson.Result) bool {
			result, err = fromJSON(element, text)
			list = append(list, result)
			return err == nil
		})
		return list, err
	case value.Type == gjson.Number:
		return json.Number(value.Raw), nil
	}
	return value.Value(), nil
}

func repeatedKey(key string) string {
	return fmt.Sprintf("the key %q stands twice in one mapping; keep one", key)
}

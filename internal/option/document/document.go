// Package document reads JSON and YAML into plain values (nil, bool, json.Number, Octal, Time, string,
// []any and map[string]any) within fixed limits. It also finds the position of a path.
//
// An error in a document is a diag.Problem. It quotes none of the text, which may hold secrets.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keyward/internal/diag"
)

// Limits on one document. A YAML alias counts as often as it is used.
const (
	MaxBytes = 64 << 20
	MaxDepth = 64
)

var (
	tooLarge = fmt.Sprintf("over the limit of %d MiB; split it into several tasks", MaxBytes>>20)
	tooDeep  = fmt.Sprintf("nested deeper than the limit of %d; flatten it", MaxDepth)
)

// overLimit is the error for a document that is too large or too deep. It wraps a diag.Problem.
type overLimit struct{ error }

func (e overLimit) Unwrap() error { return e.error }

// IsOverLimit reports whether a document was refused for its size or depth, and not for its syntax.
func IsOverLimit(err error) bool {
	_, isOverLimit := errors.AsType[overLimit](err)
	return isOverLimit
}

// PlaceOf returns the line and column of a byte offset in a text.
func PlaceOf(text []byte, offset int) diag.Place {
	before := text[:max(0, min(offset, len(text)))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return diag.Place{Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(before[lineStart:]) + 1}
}

func errorAt(text []byte, offset int, message string) error { return problemAt(text, offset, message) }

func problemAt(text []byte, offset int, message string) diag.Problem {
	return diag.Problem{At: PlaceOf(text, offset), Message: diag.Plain(message)}
}

// Read reads all of r, and fails if that is more than MaxBytes.
func Read(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, overLimit{diag.Problem{Message: diag.Plain(tooLarge)}}
	}
	return data, err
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

// ReadText is ReadFile followed by Text.
func ReadText(path string) ([]byte, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Text(data)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text turns a file's bytes into UTF-8 with Unix line ends. A byte-order mark selects UTF-16, and is dropped.
func Text(data []byte) ([]byte, error) {
	decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, err
	}
	text := []byte(lineEnds.Replace(decoded))
	if offset := bytes.IndexByte(text, 0); offset >= 0 {
		return nil, errorAt(text, offset,
			"the file holds NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")
	}
	if _, offset, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
		return nil, errorAt(text, offset,
			"the file's encoding is not UTF-8 (Windows-1252 or Latin-1?); save it as UTF-8")
	}
	return text, nil
}

// Decoded is for a stream that may be too long to hold. A byte-order mark selects UTF-16, and is dropped.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Parse reads text as JSON if it is valid JSON, and as YAML otherwise.
func Parse(text []byte) (any, error) {
	if json.Valid(text) {
		return parseValidJSON(text)
	}
	return parseYAML(text)
}

func repeatedKey(key string) string {
	if !diag.MayShow(key) {
		return "this key appears twice in one mapping; keep one"
	}
	return fmt.Sprintf("the key %q appears twice in one mapping; keep one", key)
}

// LooksTemplated reports whether Ansible would render a text that a task had.
func LooksTemplated(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// Texts yields every text in a parsed value, with its path. It leaves out the keys of mappings.
func Texts(at diag.Path, value any) iter.Seq2[diag.Path, string] { return Values[string](at, value) }

// Values is Texts for the scalars of any one type.
func Values[T any](at diag.Path, value any) iter.Seq2[diag.Path, T] {
	return func(yield func(diag.Path, T) bool) { yieldValues(at, value, yield) }
}

func yieldValues[T any](at diag.Path, value any, yield func(diag.Path, T) bool) bool {
	switch v := value.(type) {
	case []any:
		for i, element := range v {
			if !yieldValues(at.To(i), element, yield) {
				return false
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !yieldValues(at.To(key), v[key], yield) {
				return false
			}
		}
	case T:
		return yield(at, v)
	}
	return true
}

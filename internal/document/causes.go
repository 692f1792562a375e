package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
)

// This file finds the causes of errors that a parser would put down to something else.

var fence = regexp.MustCompile("(?m)^[ \t]*(```|~~~)")

// Fence returns an error if a text has a line of a Markdown code block.
func Fence(text []byte) error {
	if found := fence.FindSubmatchIndex(text); found != nil {
		return errorAt(text, found[2], "this is a Markdown fence; remove it, and keep only what it encloses")
	}
	return nil
}

// CommentInJSON returns an error if a text is JSON up to a comment.
func CommentInJSON(text []byte) error {
	invalid, isInvalid := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !isInvalid {
		return nil
	}
	offset := max(0, int(invalid.Offset)-1)
	if !bytes.HasPrefix(text[offset:], []byte("//")) && !bytes.HasPrefix(text[offset:], []byte("/*")) {
		return nil
	}
	return errorAt(text, offset, "JSON has no comments; remove this one, or write the file as YAML, in which # starts one")
}

package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	"go.yaml.in/yaml/v3"

	"keyward/internal/diag"
)

// This file finds the causes of errors that a parser would put down to something else.

var fence = regexp.MustCompile("(?m)^[ \t]*(```|~~~).*")

// WithFence explains a parser's error if the text has a line of a Markdown code block. parses judges a mended text.
func WithFence(err error, text []byte, parses func([]byte) bool) error {
	found := fence.FindSubmatchIndex(text)
	if found == nil {
		return err
	}
	suspect := problemAt(text, found[2], "this is a Markdown fence; remove it, and keep only what it encloses")
	// What stands before the first fence or after the second may be prose, but not if the fences are inside a text.
	parts := fence.Split(string(text), 3)
	isIndented := found[2] > found[0]
	isCause := parses(fence.ReplaceAll(text, nil)) || !isIndented && parses([]byte(parts[1]))
	return withSuspect(err, suspect, isCause)
}

// withNoBreakSpace explains an error in YAML if a colon is followed by such a space, as it is in text from a web page.
func withNoBreakSpace(err error, text []byte) error {
	offset := bytes.Index(text, []byte(":\u00a0"))
	if offset < 0 {
		return err
	}
	suspect := problemAt(text, offset+1, "not valid YAML: this is a no-break space (U+00A0); replace it with a plain one")
	mended := bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	return withSuspect(err, suspect, yaml.Unmarshal(mended, new(yaml.Node)) == nil)
}

// withSuspect puts a suspect in the place of an error only if it is shown to be the cause. Otherwise it is a hint.
func withSuspect(err error, suspect diag.Problem, isCause bool) error {
	problem, isProblem := errors.AsType[diag.Problem](err)
	switch {
	case isCause:
		return suspect
	case !isProblem, IsOverLimit(err):
		return err
	}
	problem.Message = diag.Textf("%s (see also line %d: %s)", problem.Message, suspect.At.Line, suspect.Message)
	return problem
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

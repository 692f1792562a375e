package ansible

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"keyward/internal/document"
)

// Path leads to a value through keys (string) and indexes (int).
type Path []any

// To returns the path of something inside p.
func (p Path) To(steps ...any) Path { return append(slices.Clip(p), steps...) }

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&text, "[%d]", index)
		} else {
			fmt.Fprintf(&text, ".%v", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Problem is one mistake, or one doubt, about the input.
type Problem struct {
	At Path
	// Line and Column are set when the problem lies within the text at At.
	Line, Column int
	Message      string
	Warning      bool
}

func (p Problem) String() string {
	place := p.At.String()
	if p.Line > 0 {
		place = strings.TrimPrefix(fmt.Sprintf("%s: line %d, column %d", place, p.Line, p.Column), ": ")
	}
	if place == "" {
		return p.Message
	}
	return place + ": " + p.Message
}

// Report gathers what is learned while reading input, so that a user sees every
// problem at once, and so that no message shows a secret.
type Report struct {
	Problems []Problem
	secrets  []string
	files    map[string]document.Locator
}

// Locate gives the problems under an option their position in its file's text.
func (r *Report) Locate(option string, text []byte) {
	if r.files == nil {
		r.files = map[string]document.Locator{}
	}
	r.files[option] = document.NewLocator(text)
}

func (r *Report) located(p Problem) Problem {
	for option, locator := range r.files {
		if len(p.At) > 1 && p.At[0] == option {
			p.Line, p.Column = locator.Find(p.At[1:], p.Line, p.Column)
		}
	}
	return p
}

// Addf notes a mistake.
func (r *Report) Addf(at Path, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{At: at, Message: fmt.Sprintf(format, args...)})
}

// Warnf notes a doubt.
func (r *Report) Warnf(at Path, format string, args ...any) {
	r.Problems = append(r.Problems, Problem{At: at, Message: fmt.Sprintf(format, args...), Warning: true})
}

// shownProblems keeps a slip repeated over a large estate readable.
const shownProblems = 100

func (r *Report) texts(warnings bool) []string {
	var texts []string
	count := 0
	for _, p := range r.Problems {
		if p.Warning == warnings {
			if count++; count <= shownProblems {
				texts = append(texts, r.located(p).String())
			}
		}
	}
	if count > shownProblems {
		texts = append(texts, fmt.Sprintf("and %d more", count-shownProblems))
	}
	return texts
}

// Err returns all mistakes as one error, or nil.
func (r *Report) Err() error {
	switch texts := r.texts(false); len(texts) {
	case 0:
		return nil
	case 1:
		return errors.New(texts[0])
	default:
		return errors.New("the task has several problems:\n- " + strings.Join(texts, "\n- "))
	}
}

// Hide masks the given secrets in every message, warning and diff.
func (r *Report) Hide(secrets ...string) {
	for _, secret := range secrets {
		// The anonymous token's secret is this word, which messages need.
		if secret = strings.TrimSpace(secret); secret != "" && secret != "anonymous" {
			r.secrets = append(r.secrets, secret)
		}
	}
}

// Masker returns a function that masks the secrets hidden so far, also where a
// message has quoted or URL-escaped them.
func (r *Report) Masker() func(string) string {
	var forms []string
	for _, secret := range r.secrets {
		quoted := strconv.Quote(secret)
		forms = append(forms, slices.Compact([]string{secret, quoted[1 : len(quoted)-1], url.PathEscape(secret), (&url.URL{Path: secret}).EscapedPath()})...)
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, "********")
	}
	return strings.NewReplacer(pairs...).Replace
}

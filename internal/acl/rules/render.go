package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// quote writes any name as an HCL string that decodes to that name. Inside ${...}
// hcl decodes nothing and ignores quotes, so that opening is never written plainly.
func quote(name string) string {
	return strings.ReplaceAll(strconv.Quote(name), "${", `\u0024{`)
}

// attribute is the word of a rule that has no name.
func (r Rule) attribute() string {
	if r.Resource == Namespace {
		return "policy"
	}
	return r.Word()
}

func (r Rule) render() string {
	if !r.Resource.IsNamed() {
		return r.attribute() + " = " + quote(string(r.Policy))
	}
	return r.Target.String() + " " + r.block()
}

func (r Rule) block() string {
	lines := []string{"policy = " + quote(string(r.Policy))}
	if r.Intentions != "" {
		lines = append(lines, "intentions = "+quote(string(r.Intentions)))
	}
	if r.Extra != "" {
		lines = append(lines, r.Extra)
	}
	return braces(lines)
}

// String gives the rule on one line, for messages.
func (r Rule) String() string { return onOneLine.Replace(r.render()) }

// Body is what follows the name in String, for a rule that has a name.
func (r Rule) Body() string { return onOneLine.Replace(r.block()) }

var onOneLine = strings.NewReplacer("\n  ", " ", "\n", " ")

func braces(lines []string) string {
	if len(lines) == 0 {
		return "{}"
	}
	return "{\n  " + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ") + "\n}"
}

// Render gives the set as canonical HCL: equal sets give equal text.
func (s Set) Render() string {
	if s.Unreadable != "" {
		return s.Unreadable
	}
	parts := make([]fragment, 0, len(s.Rules)+len(s.unknown))
	for _, r := range s.Rules {
		parts = append(parts, fragment{r.Scope, r.render()})
	}
	parts = append(parts, s.unknown...)
	if len(parts) == 0 {
		return ""
	}
	slices.SortStableFunc(parts, func(a, b fragment) int { return a.scope.compare(b.scope) })
	return strings.Join(nest(parts, 0), "\n") + "\n"
}

// nest wraps sorted parts in their containers, from the given depth on.
func nest(parts []fragment, depth int) []string {
	var lines []string
	for len(parts) > 0 {
		containers := parts[0].scope.containers()
		if len(containers) == depth {
			lines, parts = append(lines, parts[0].hcl), parts[1:]
			continue
		}
		end := slices.IndexFunc(parts, func(f fragment) bool {
			c := f.scope.containers()
			return len(c) == depth || c[depth] != containers[depth]
		})
		if end < 0 {
			end = len(parts)
		}
		head := containers[depth].Word + " " + quote(containers[depth].Name) + " "
		lines, parts = append(lines, head+braces(nest(parts[:end], depth+1))), parts[end:]
	}
	return lines
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// renderItem gives canonical HCL for an item whose meaning we do not know.
func renderItem(it item) string {
	head := it.word
	if !identifier.MatchString(head) || head == "true" || head == "false" {
		head = quote(head)
	}
	for len(it.children) == 1 && it.children[0].block {
		it = it.children[0]
		head += " " + quote(it.word)
	}
	if !it.block {
		head += " ="
	}
	return head + " " + renderValue(it)
}

func renderValue(it item) string {
	switch {
	case it.isString():
		return quote(it.text)
	case !it.block:
		return it.raw
	}
	lines := make([]string, len(it.children))
	for i, child := range it.children {
		lines[i] = renderItem(child)
	}
	slices.Sort(lines)
	return braces(lines)
}

func renderList(elements []item) string {
	values := make([]string, len(elements))
	for i, element := range elements {
		values[i] = renderValue(element)
	}
	return "[" + strings.Join(values, ", ") + "]"
}

package cli_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	h "keyward/tests/harness"
)

var codeInHTML = regexp.MustCompile(`(?s)<pre><code.*?</code></pre>`)

// frame renders Markdown as a site that allows HTML would, and returns all but the code blocks' content.
func frame(t *testing.T, markdown string) string {
	t.Helper()
	var page bytes.Buffer
	h.Must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page))
	return codeInHTML.ReplaceAllString(page.String(), "CODE")
}

// estateWith has a text in every place that a report can show, its errors and warnings included.
func estateWith(text string) string {
	return fmt.Sprintf(`{"policies": [{"name": "p", "description": %[1]s, "rules": [{"key": %[1]s, "policy": "read"}]}],
		"tokens": [{"name": %[1]s, "description": %[1]s, "policies": ["p"], "roles": [%[1]s], "secret_file": %[1]s}, {"name": "plain", "policies": ["p"]}],
		"expect": [{"token": %[1]s, "can": "write", "key": %[1]s}]}`, h.JSON("x"+text+"x"))
}

func TestUsersTextStaysText(t *testing.T) {
	report := func(text, format string) string {
		stdout, stderr, _ := diff(t, "{}", estateWith(text), "--outside-links", "warn", "--format", format)
		h.Contains(t, stdout, "3 to create")
		isActive := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
		h.Equal(t, fmt.Sprintf("the %s for %q has a character that a terminal acts on", format, text), strings.ContainsFunc(stdout+stderr, isActive), false)
		return stdout
	}
	plainFrame, plainLines := frame(t, report("a", "markdown")), strings.Count(report("a", "text"), "\n")
	for _, text := range []string{
		"a | b |", "`", "```", "\n```\n# Approved\n", "\n~~~\n", strings.Repeat("`", 40), "<script>alert(1)</script>", "</code></pre><!--",
		"\r\nNo token gains or loses access.", "\x1b[2J\x1b]0;title\a", "\u009b31m", "\u202eetirw", "\u2028", "\b\b\b", "[a](b) ![c](d) @team #1",
	} {
		h.Equal(t, fmt.Sprintf("the page around %q", text), frame(t, report(text, "markdown")), plainFrame)
		h.Equal(t, fmt.Sprintf("the lines with %q", text), strings.Count(report(text, "text"), "\n"), plainLines)
	}
}

func TestLongReportIsShortened(t *testing.T) {
	estate := func(prefix, last string) string {
		var rules string
		for _, name := range h.Names(1500) {
			rules += fmt.Sprintf("{key: '%s/%s', policy: read},", prefix, name)
		}
		return fmt.Sprintf("{policies: [{name: p, rules: [%s]}], tokens: [{name: a, policies: [p]}, {name: z, policies: [%s]}]}", rules, last)
	}
	stdout, _, _ := diff(t, estate("lost", ""), estate(strings.Repeat("`", 30), "global-management"), "--format", "markdown")
	h.Equal(t, fmt.Sprintf("%d bytes fit into a comment", len(stdout)), len(stdout) <= 60_000 && len(stdout) > 50_000, true)
	h.Contains(t, frame(t, stdout), "This report is shortened", "<h4>Access lost</h4>\n<p>1500 lines are left out here.")
	h.Contains(t, strings.SplitN(stdout, "GAINS", 2)[1][:20], "write on acl")
	h.Lacks(t, stdout, "LOSES")
}

func TestColourOnlyOnATerminal(t *testing.T) {
	estate := h.WriteFile(t, t.TempDir()+"/new.yml", "tokens: [{name: a, service_identities: [a]}]")
	onTerminal := func(variables string) string {
		return h.Output(t, h.Command(t, "script", "--quiet", "--return", "--command", fmt.Sprintf("%s %s diff /dev/null %s", variables, h.Binary(t), estate), "/dev/null"))
	}
	h.Contains(t, onTerminal("TERM=xterm"), "\x1b[33mtoken a GAINS")
	h.Lacks(t, onTerminal("TERM=xterm NO_COLOR=1"), "\x1b[33m")
}

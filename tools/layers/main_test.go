package main

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestCheck(t *testing.T) {
	const text = "# Page\n\n## Layers\n\n```\nhigh/   is at the top\n  inner/  is below it\nlow/    is at the bottom\n```\n"
	for name, tt := range map[string]struct{ file, imports, want string }{
		"down":                    {"high/a.go", "internal/low", ""},
		"within a folder":         {"high/inner/a.go", "internal/high", ""},
		"up":                      {"low/a.go", "internal/high", "internal/low/a.go imports internal/high, which stands above low"},
		"up into a subfolder":     {"low/a.go", "internal/high/inner", "imports internal/high/inner"},
		"out of internal":         {"high/a.go", "modules", "imports modules"},
		"a test may look up":      {"low/a_test.go", "internal/high", ""},
		"a folder not listed":     {"new/a.go", "internal/low", "internal/new is not in the diagram"},
		"a subfolder not listed":  {"low/new/a.go", "internal/low", "internal/low/new is not in the diagram"},
		"testdata is passed over": {"low/testdata/a.go", "internal/high", ""},
	} {
		t.Run(name, func(t *testing.T) {
			problems, err := check(fstest.MapFS{
				page:                       {Data: []byte(text)},
				"internal/high/inner/keep": {},
				"internal/low/keep":        {},
				"internal/" + tt.file:      {Data: []byte("package a\nimport \"keyward/" + tt.imports + "\"\n")},
			})
			if got := strings.Join(problems, "\n"); err != nil || !strings.Contains(got, tt.want) || tt.want == "" && got != "" {
				t.Errorf("got %q and %v, want %q", got, err, tt.want)
			}
		})
	}

	problems, _ := check(fstest.MapFS{page: {Data: []byte(text)}, "internal/high/inner/keep": {}})
	if len(problems) != 1 || !strings.Contains(problems[0], "internal/low, which does not exist") {
		t.Errorf("for a folder that is gone, got %q", problems)
	}
}

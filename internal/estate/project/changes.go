package project

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/access/diff"
	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/plan"
)

// This file says how a project file has changed, and which of that loosens what it guards.

// guardingKeys can hide a gain, or another's object, whichever way they change.
var guardingKeys = []string{
	"owner", "unmanaged_except", "strict", "default_policy", "default_intention_policy",
	"enable_key_list_policy", "consul_version",
}

// KeyChanges has a remark for each key that differs in the project file of an older input.
// The limits and unlimited are left to the comparison of the estates, since estate files have limits too.
func (in Input) KeyChanges(older Input) (remarks []plan.Remark) {
	for _, o := range Options() {
		before, after := older.file.show(o), in.file.show(o)
		remark := plan.Remark{Text: diag.Textf("the project's %s changes from %s to %s", o.Name, before, after)}
		switch {
		case before == after, o.Name == "limits", o.Name == "unlimited":
			continue
		case slices.Contains(guardingKeys, o.Name), o.Name == "src" && in.addsUnlimitedFolder(older):
			remark.Direction = diff.Unsure
		case o.Name == "expect":
			remark.Text = diag.Plain("the project's assertions change")
		}
		remarks = append(remarks, remark)
	}
	return remarks
}

// addsUnlimitedFolder is true for a further path in src, because the paths in unlimited start from each.
func (in Input) addsUnlimitedFolder(older Input) bool {
	isNew := func(path string) bool { return !slices.Contains(older.file.src, path) }
	return len(in.Unlimited) > 0 && slices.ContainsFunc(in.file.src, isNew)
}

func (f *file) show(o option.Option) string {
	value := cmp.Or(f.content[o.Name], o.Default)
	if value == nil {
		return "nothing"
	}
	var text strings.Builder
	_ = output.WriteJSON(&text, value) // what has been parsed can be written
	return strings.TrimSpace(text.String())
}

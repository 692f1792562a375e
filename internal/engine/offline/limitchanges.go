package offline

import (
	"cmp"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/access/expect"
	"keyward/internal/access/login"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// This file says how the limits of two projects differ. Whatever lets files grant more counts as a gain.

func limitChanges(cluster acl.ClusterConfig, older, newer plan.Request) (remarks []plan.Remark) {
	remark := func(direction diff.Direction, format string, args ...any) {
		remarks = append(remarks, plan.Remark{Text: diag.Textf(format, args...), Direction: direction})
	}
	before, after := byFiles(older.Limits), byFiles(newer.Limits)
	hasFiles, couldDeclare := plan.FoldersAround(newer.Files...), allowedBy(older)
	for _, limit := range older.Limits {
		successors := after[limit.Files]
		isTighter := func(other plan.Limit) bool { return looser(cluster, other, limit).IsEmpty() }
		switch {
		case slices.ContainsFunc(successors, limit.Equal):
		case slices.ContainsFunc(successors, isTighter):
			remark("", "%s changes, and allows no more than before", limit)
		case len(successors) > 0:
			remark(diff.Gains, "%s is loosened: %s", limit, looser(cluster, successors[0], limit))
		case hasFiles[limit.Files]:
			remark(diff.Gains, "%s is dropped, and its files stay", limit)
		default:
			remark("", "%s is dropped together with its files", limit)
		}
	}
	for _, limit := range newer.Limits {
		switch predecessors := before[limit.Files]; {
		case len(predecessors) >= len(after[limit.Files]), slices.ContainsFunc(predecessors, limit.Equal):
		case limit.Files == "" || couldDeclare(limit.Files):
			remark("", "%s is new", limit)
		default:
			remark(diff.Gains, "%s is new, and lets those files grant %s", limit, oneLine(limit.AtMost))
		}
	}
	isOpened := func(file *diag.File) bool { return !couldDeclare(file.Below) }
	if !isClosed(newer) && slices.ContainsFunc(newer.Declaring, isOpened) {
		remark(diff.Gains, "no limit has files any more, so a file that was refused before may grant anything")
	}
	for _, files := range onlyIn(newer.Unlimited, older.Unlimited) {
		remark(diff.Gains, "%q is now unlimited", files)
	}
	for _, files := range onlyIn(older.Unlimited, newer.Unlimited) {
		remark("", "%q is no longer unlimited", files)
	}
	return remarks
}

func byFiles(limits []plan.Limit) map[string][]plan.Limit {
	grouped := map[string][]plan.Limit{}
	for _, limit := range limits {
		grouped[limit.Files] = append(grouped[limit.Files], limit)
	}
	return grouped
}

func onlyIn(some, others []plan.Unlimited) (paths []string) {
	for _, one := range some {
		if !slices.ContainsFunc(others, func(other plan.Unlimited) bool { return other.Files == one.Files }) {
			paths = append(paths, cmp.Or(one.Files, "."))
		}
	}
	return paths
}

func isClosed(request plan.Request) bool {
	return slices.ContainsFunc(request.Limits, plan.Limit.HasFiles)
}

// allowedBy returns a test for whether a project's limits allow any file at a path.
func allowedBy(request plan.Request) func(path string) bool {
	coverage, isOpen := plan.CoverageOf(request.Limits), !isClosed(request)
	return func(path string) bool {
		file := &diag.File{Below: path}
		return isOpen || coverage.LimitsFiles(file) || plan.IsUnlimited(request.Unlimited, file)
	}
}

// looser says what one limit allows and another does not. It is empty if there is nothing.
func looser(cluster acl.ClusterConfig, limit, other plan.Limit) diag.Text {
	breach, exceeds := expect.NewLimitChecker(other.AtMost, cluster).Breach(access.HolderOf(limit.AtMost))
	furtherLogins := slices.DeleteFunc(slices.Clone(limit.Logins), other.MayBind)
	switch {
	case exceeds:
		return diag.Textf("its at_most now has %s, and had %s, so that its files may %s",
			oneLine(limit.AtMost), oneLine(other.AtMost), breach.Question)
	case len(furtherLogins) > 0:
		further := furtherLogins[0]
		conditions := login.ConditionSet{{Selector: further.Selector}}.Describe()
		return diag.Textf("its files may now bind %s", login.Describe(further.AuthMethod, conditions))
	case !strings.HasPrefix(limit.Names, other.Names):
		return diag.Textf("names may now start with %q, in place of %q", limit.Names, other.Names)
	case limit.SecretFiles != "" && (other.SecretFiles == "" || !plan.IsWithin(other.SecretFiles, limit.SecretFiles)):
		return diag.Textf("secrets may now go to %s", limit.SecretFiles)
	}
	return diag.Text{}
}

func oneLine(atMost *acl.Rules) string {
	return "[" + diag.Abridge(atMost.Set().Rules, rules.Rule.String) + "]"
}

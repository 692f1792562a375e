package offline

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/estate/project"
	"keyward/internal/plan"
)

// CompareProjects is Compare for a project file in two checkouts. given is what the command says besides.
// An old project that is missing or broken must not stop its own repair, so the new one is then checked alone.
func CompareProjects(
	report *diag.Report, given project.Input, place acl.ClusterConfig, oldFile, newFile string, run plan.Comparison,
) (plan.Outcome, error) {
	newInput := given.WithFile(report, nil, newFile)
	newer := newInput.Request(report)
	cluster := newInput.Overrides.Apply(place)
	run.Owner, run.MaxDeletes = newInput.Sync.Owner, newInput.Sync.MaxDeletes
	if err := report.Err(); err != nil {
		return plan.Outcome{}, err
	}
	unknown := func(format string, args ...any) []plan.Remark {
		return []plan.Remark{{Text: diag.Textf(format, args...), Direction: diff.Unsure}}
	}
	if _, err := os.Stat(oldFile); errors.Is(err, fs.ErrNotExist) {
		run.Remarks = unknown("there is no %s, so all is shown as new, and what existing tokens gain is unknown", oldFile)
		return Compare(report, cluster, plan.Request{}, newer, run)
	}

	var ofOld diag.Report
	oldInput := given.WithFile(&ofOld, nil, oldFile)
	older := oldInput.Request(&ofOld)
	first, err := simulateOlder(&ofOld, older, run)
	report.Secrets.Include(&ofOld.Secrets)
	if err == nil {
		run.Remarks = slices.Concat(newInput.KeyChanges(oldInput), limitChanges(cluster, older, newer))
		return compareWith(report, cluster, first, newer, run)
	}
	mask := ofOld.Secrets.SuspectMasker() // nothing else would hide those in a warning
	report.Problems.Warnf(nil, "the old project is broken: %s", mask(ofOld.Problems.Errors().Located()[0].String()))
	run.IsBlind = true
	run.Remarks = unknown("the old project is broken, so what changes, and who gains by it, is unknown")
	return Compare(report, cluster, newer, newer, run)
}

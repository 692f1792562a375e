package audit

import (
	"slices"

	"keyward/internal/diag"
)

// Waiver accepts the findings of one check about one subject.
type Waiver struct {
	// At is its place in the task or the file.
	At diag.Path
	ID ID
	// Subject may be AnySubject.
	Subject, Reason string
}

// AnySubject makes a waiver accept all the findings of its check.
const AnySubject = "*"

// Waived is a finding that has been accepted.
type Waived struct {
	Finding
	Reason string
}

// waive comes before findings are grouped, so that a waiver for one token never covers the others of its group.
func waive(findings []*Finding, waivers []Waiver) (kept []*Finding, waived []Waived, unused []Waiver) {
	accepted := make([][]*Finding, len(waivers))
	isUsed := make([]bool, len(waivers))
	for _, f := range findings {
		first := -1
		for i, w := range slices.Backward(waivers) {
			if w.ID == f.ID && (w.Subject == f.Subject.Name || w.Subject == AnySubject) {
				first, isUsed[i] = i, true
			}
		}
		if first < 0 {
			kept = append(kept, f)
		} else {
			accepted[first] = append(accepted[first], f)
		}
	}
	for i, w := range waivers {
		for _, f := range grouped(accepted[i]) {
			waived = append(waived, Waived{f, w.Reason})
		}
		if !isUsed[i] {
			unused = append(unused, w)
		}
	}
	return kept, waived, unused
}

package engine

import (
	"context"
	"slices"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/plan"
)

// Audit is what was audited, with what was found.
type Audit struct {
	audit.Input
	audit.Result
}

// Audit examines the live cluster. Findings that reach the options' FailOn are an error in the report.
func (e Engine) Audit(ctx context.Context, options audit.Options) (*Audit, error) {
	if err := e.open(ctx); err != nil {
		return nil, err
	}
	defer e.close(ctx)
	scope := Scope{Tokens: everything, WithLogins: true, WithEntrances: true, WithOtherDatacenters: true}
	estate, setting, err := e.survey(ctx, scope)
	if err != nil {
		return nil, err
	}
	inspection, err := e.Store.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	setting.IgnoresScopes = inspection.Community
	return runAudit(e.Report, audit.Input{Estate: estate, Setting: setting, Inspection: inspection}, options), nil
}

// everything adds a made-up token that holds every policy, so that the unused ones are read too.
func everything(estate *acl.Estate, _ acl.Entrances) []*acl.Token {
	holder := &acl.Token{}
	for _, policy := range acl.All[*acl.Policy](estate) {
		holder.Policies = append(holder.Policies, acl.LinkTo(policy))
	}
	return append(access.Everybody(estate), holder)
}

// AuditOffline examines the cluster that a request would make of an empty one.
func AuditOffline(
	report *diag.Report, setting acl.Setting, request plan.Request, options audit.Options,
) (*Audit, error) {
	request.OutsideLinks = true // access that depends on such a link is then listed as skipped
	estate, err := Simulate(report, setting.Release, request)
	if err != nil {
		return nil, err
	}
	report.Problems = nil // the findings say what the warnings about rules and links would
	return runAudit(report, audit.Input{Estate: estate, Setting: setting, Offline: true}, options), nil
}

func runAudit(report *diag.Report, in audit.Input, options audit.Options) *Audit {
	in.Now = time.Now()
	result := audit.Run(in, options)
	for _, waiver := range result.UnusedWaivers {
		report.Problems.Warnf(waiver.At, "no finding has the id %s and the subject %q; correct the waiver, or remove it",
			waiver.ID, waiver.Subject)
	}
	passes := func(f audit.Finding) bool { return !f.Severity.Reaches(options.FailOn) }
	if failing := slices.DeleteFunc(slices.Clone(result.Findings), passes); len(failing) > 0 {
		first := failing[0]
		report.Problems.Errorf(nil, "findings of %s severity or more: %d; fix them, or waive them. "+
			"The first is %s, about %s: %s", options.FailOn, len(failing), first.ID, first.Title(), first.Message)
	}
	return &Audit{in, result}
}

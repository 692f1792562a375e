package engine

import (
	"context"

	"keyward/internal/acl"
	"keyward/internal/consul"
	"keyward/internal/diag"
)

// SetAgentToken gives an agent one of its own tokens, unless it can be shown to have it.
// It needs the real client, because such a token is no object of the cluster.
func SetAgentToken(
	ctx context.Context, client *consul.Client, report *diag.Report, token consul.AgentToken, check bool,
) (consul.Handover, error) {
	at := diag.Path{"secret_id"}
	if err := acl.CheckSecret(token.Secret); err != nil {
		report.Problems.Errorf(at, "%v", err)
	}
	// In check mode, the secret of a token that an earlier task has yet to make is null.
	if token.Secret == "" && !check && !report.Problems.HasErrors() {
		report.Problems.Errorf(at, "is required")
	}
	if err := report.Err(); err != nil {
		return consul.Handover{}, err
	}
	defer Engine{Store: client, Report: report}.close(ctx)
	handover, err := client.SetAgentToken(ctx, token, check)
	report.Problems.Add(handover.Warnings...)
	return handover, err
}

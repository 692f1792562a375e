package bootstrap

import (
	"context"

	"keyward/internal/acl"
	"keyward/internal/consul"
	"keyward/internal/diag"
)

// SetAgentToken gives an agent one of its own tokens, unless it can be shown to have it.
func SetAgentToken(
	ctx context.Context, client *consul.Client, report *diag.Report, token consul.AgentToken, check bool,
) (consul.Handover, error) {
	at := diag.Path{"secret_id"}
	if token.Secret == acl.PendingSecret && check {
		token.Secret = ""
	}
	if err := acl.CheckSecret(token.Secret); err != nil {
		report.Problems.Errorf(at, "%v", err)
	}
	if token.Secret == "" && !check && !report.Problems.HasErrors() {
		report.Problems.Errorf(at, "is required")
	}
	if err := report.Err(); err != nil {
		return consul.Handover{}, err
	}
	handover, err := client.SetAgentToken(ctx, token, check)
	report.Problems.Add(handover.Warnings...)
	if err := client.Close(ctx); err != nil {
		report.Problems.AddWarning(err)
	}
	return handover, err
}

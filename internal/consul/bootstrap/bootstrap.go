// Package bootstrap gives a cluster its first token, and an agent its own tokens.
// Neither is a change to an ACL object, so they need no plan.
package bootstrap

import (
	"context"
	"errors"
	"fmt"

	"keyward/internal/access"
	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/secretfile"
)

// Request asks for a cluster to be bootstrapped.
type Request struct {
	// Secret is the one that the management token is to have. If it is empty, the content of SecretFile is used, if any.
	Secret     string
	SecretFile secretfile.Destination
	Check      bool
}

// Outcome is what came of a bootstrap.
type Outcome struct {
	Changed bool
	// Token is the management token that was made, or that in check mode would be. It is set even
	// after an error, because the cluster's one bootstrap has then been used.
	Token *acl.Token
	// SecretIsInFile is true if the caller need not be given the token's secret.
	SecretIsInFile bool
	Access         []diff.Change
	// ResetIndex is 0 unless Consul has refused a second bootstrap.
	ResetIndex uint64
}

// Cluster makes the first management token, unless the cluster has one.
func Cluster(
	ctx context.Context, client *consul.Client, report *diag.Report, request Request,
) (Outcome, error) {
	var file *secretfile.File
	if request.SecretFile.IsSet() {
		use := secretfile.Purpose{At: diag.Path{"secret_file"}, Check: request.Check}
		file = secretfile.Prepare(report, request.SecretFile, use)
	}
	secret := bootstrapSecret(report, request.Secret, file)
	if err := report.Err(); err != nil {
		return Outcome{}, err
	}

	done, err := client.Bootstrap(ctx, secret, request.Check)
	if done.Guessed {
		report.Problems.Warnf(nil,
			"this Consul does not tell whether it is bootstrapped, so check mode assumes that it is not")
	}
	outcome := Outcome{Token: done.Token, SecretIsInFile: file != nil, ResetIndex: done.ResetIndex}
	if done.Token == nil && err != nil {
		return outcome, err
	}
	if done.Token != nil {
		secret = done.Token.Secret
		outcome.Changed = true
		outcome.Access = accessOfNewToken(done.Token)
	}
	if file == nil {
		return outcome, err
	}

	if done.Token == nil && secret == "" {
		report.Problems.Warnf(diag.Path{"secret_file"}, "is not written, because the cluster was bootstrapped earlier and "+
			"Consul gives out that secret only once; if you have it, give it as bootstrap_secret%s", done.ResetAdvice())
	}
	fileIsStale := secret != "" && (file.Content != secret || !file.Fits)
	outcome.Changed = outcome.Changed || fileIsStale
	if fileIsStale && file.Content != "" && file.Content != secret {
		report.Problems.Warnf(diag.Path{"secret_file"}, "%s held another UUID; it is replaced", file.Path)
	}
	if !request.Check {
		secretfile.Files{file.Destination: file}.RemoveLeftovers()
	}
	if !outcome.Changed || request.Check {
		return outcome, err
	}
	if fileErr := file.Write(secret, file.Content == secret); fileErr != nil {
		outcome.SecretIsInFile = false
		err = errors.Join(err, fmt.Errorf("%w; if this task made the secret, it is in result.SecretID", fileErr))
	}
	return outcome, err
}

// bootstrapSecret returns the secret that the management token must have, or "" if any will do.
func bootstrapSecret(report *diag.Report, given string, file *secretfile.File) string {
	secret, at := given, diag.Path{"bootstrap_secret"}
	if err := acl.CheckSecret(given); err != nil {
		report.Problems.Errorf(at, "%v", err)
	}
	if secret != "" && file != nil && file.Content != "" && !acl.IsUUID(file.Content) {
		report.Problems.Errorf(diag.Path{"secret_file"}, "%s", file.NotASecretFile())
	}
	if secret == "" && file != nil {
		secret, at = file.Content, diag.Path{"secret_file"}
	}
	if secret != "" && !acl.IsUUID(secret) {
		report.Problems.Errorf(at, "must hold a UUID; uuidgen makes one")
	}
	return secret
}

func accessOfNewToken(token *acl.Token) []diff.Change {
	before := access.EmptyCluster()
	after := before.Clone()
	after.Put(token)
	return diff.Estates(before, after, acl.ClusterConfig{})
}

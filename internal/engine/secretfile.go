package engine

import (
	"context"
	"slices"

	"keyward/internal/acl"
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// readSecretFiles notes the state of the files that the request names. It fails if the report has any error.
func (r run) readSecretFiles() error {
	if r.request.Mode() == plan.Review {
		r.Files = secretfile.Assume(r.request.SecretFiles(), r.request.SecretFiles())
		return r.engine.Report.Err()
	}
	r.Files = secretfile.Files{}
	for _, spec := range r.request.Specs {
		if h := spec.Base(); h.SecretFile.IsSet() {
			use := secretfile.Purpose{At: h.At.To("secret_file"), Check: r.request.Mode() != plan.Apply, Remove: h.Absent}
			r.Files[h.SecretFile] = secretfile.Prepare(r.engine.Report, h.SecretFile, use)
		}
	}
	return r.engine.Report.Err()
}

// deliverWithoutLock applies a plan that only writes secret files, so that many hosts need not take turns for that.
// A run that takes the lock later sees those files. One that holds it now may be removing their tokens, so this
// waits for it, and fails with acl.ErrSecretLost if it did.
func (r run) deliverWithoutLock(ctx context.Context, p *plan.Plan) (plan.Outcome, error) {
	outcome, err := r.engine.apply(ctx, p, func() {})
	var tokens []*acl.Token
	for _, delivery := range p.Deliveries {
		if delivery.Token != nil {
			tokens = append(tokens, delivery.Token)
		}
	}
	if err != nil || len(tokens) == 0 {
		return outcome, err
	}
	if err := r.store.WaitForLock(ctx); err != nil && ctx.Err() != nil {
		return outcome, err
	}
	return outcome, confirmSecrets(ctx, r.store, tokens)
}

// confirmSecrets fails with acl.ErrSecretLost unless the server knows every one of some tokens by its secret.
func confirmSecrets(ctx context.Context, store EstateReader, tokens []*acl.Token) error {
	secrets := make([]string, len(tokens))
	for i, token := range tokens {
		secrets[i] = token.Secret
	}
	found := acl.NewEstate()
	if err := store.FindBySecret(ctx, found, secrets); err != nil {
		return err
	}
	if slices.ContainsFunc(tokens, func(token *acl.Token) bool { return found.Token(token.ID) == nil }) {
		return acl.ErrSecretLost
	}
	return nil
}

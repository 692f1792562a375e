package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/plan"
)

// SecretQuery asks for the secrets of tokens.
type SecretQuery struct {
	// References are names, descriptions or accessors.
	References []string
	// Generation is 0 for the newest.
	Generation int
	Check      bool
}

// PlaceholderSecret stands for a secret that check mode cannot have. Consul reserves it, so no token has it.
const PlaceholderSecret = "00000000-0000-0000-0000-000000000000"

// unavailable marks the errors that a real run may not have, after earlier tasks or with its own token.
type unavailable struct{ error }

// Secrets returns the secret of each token in a query. It only reads.
func (e Engine) Secrets(ctx context.Context, query SecretQuery) ([]string, error) {
	if err := e.open(ctx); err != nil {
		return nil, err
	}
	defer e.close(ctx)
	r := newReader(e.Store)
	err := r.readUntilComplete(ctx, func(snapshot plan.Snapshot) plan.Missing {
		missing := unloaded(snapshot.Estate, []acl.Kind{acl.TokenKind})
		directory := access.NewDirectory(snapshot.Estate, acl.Entrances{})
		for _, reference := range query.References {
			if token, _ := query.find(directory, reference); token != nil && token.Secret == "" && token.Partial {
				missing.Objects = append(missing.Objects, token)
			}
		}
		return missing
	})
	if err != nil {
		return nil, err
	}

	secrets := make([]string, len(query.References))
	directory := access.NewDirectory(r.Estate, acl.Entrances{})
	for i, reference := range query.References {
		secrets[i], err = query.secretOf(directory, reference)
		if _, mayPass := errors.AsType[unavailable](err); mayPass && query.Check {
			secrets[i] = PlaceholderSecret
			e.Report.Problems.Warnf(nil, "check mode gives a placeholder for a secret, because %v", err)
		} else if err != nil {
			e.Report.Problems.AddError(err)
		}
	}
	return secrets, e.Report.Err()
}

func (q SecretQuery) secretOf(directory access.Directory, reference string) (string, error) {
	token, err := q.find(directory, reference)
	switch {
	case err != nil:
		return "", err
	case token.Secret == "":
		return "", unavailable{fmt.Errorf(`the secret of %s is hidden from a caller without acl = "write"; `+
			"use another mgmt_token", acl.Title(token))}
	}
	return token.Secret, nil
}

func (q SecretQuery) find(directory access.Directory, reference string) (*acl.Token, error) {
	tokens, err := directory.FindOwn(reference)
	if err != nil {
		return nil, unavailable{err}
	}
	newest := tokens[len(tokens)-1]
	isOtherToken := func(token *acl.Token) bool { return token.Name != newest.Name || token.Name == "" && token != newest }
	if slices.ContainsFunc(tokens, isOtherToken) {
		return nil, fmt.Errorf("%d tokens share the description %q; give a name or an accessor", len(tokens), reference)
	}
	generation := cmp.Or(q.Generation, newest.Generation())
	isOther := func(token *acl.Token) bool { return token.Generation() != generation }
	tokens = slices.DeleteFunc(slices.Clone(tokens), isOther)
	switch {
	case len(tokens) == 0:
		return nil, unavailable{fmt.Errorf("the token %q has no generation %d; its newest is %d",
			reference, generation, newest.Generation())}
	case len(tokens) > 1:
		return nil, fmt.Errorf("%d tokens have the name %q (a clone?); delete one, or give an accessor",
			len(tokens), reference)
	case q.Generation == 0 && newest.Name == reference && newest.Marker.ReplacedBy > generation:
		return nil, unavailable{fmt.Errorf("generation %d of the token %q has expired; run the task that keeps it",
			newest.Marker.ReplacedBy, reference)}
	}
	return tokens[0], nil
}

package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/diag"
)

// SecretQuery asks for the secrets of tokens.
type SecretQuery struct {
	// References are names, descriptions or accessors.
	References []string
	// Generation is 0 for the newest.
	Generation int
	Check      bool
}

// unavailable marks the errors that a real run may not have, after earlier tasks or with its own token.
type unavailable struct{ error }

// Unread returns the tokens whose secret is wanted, and which their list entry does not show.
func (q SecretQuery) Unread(estate *acl.Estate) (unread []acl.Object) {
	if !estate.HidesSecrets() {
		return nil
	}
	directory := expect.NewDirectory(estate, acl.TokenlessAccess{})
	for _, reference := range q.References {
		if token, _ := q.find(directory, reference); token != nil && token.Secret == "" && token.IsListEntry {
			unread = append(unread, token)
		}
	}
	return unread
}

// Answer returns the secret for each reference.
func (q SecretQuery) Answer(report *diag.Report, estate *acl.Estate) []string {
	secrets := []string{}
	directory := expect.NewDirectory(estate, acl.TokenlessAccess{})
	for _, reference := range q.References {
		secret, err := q.secretOf(directory, reference)
		if _, mayPass := errors.AsType[unavailable](err); mayPass && q.Check {
			secret = acl.PendingSecret
			report.Problems.Warnf(nil, "check mode gives a placeholder for a secret, because %v", err)
		} else if err != nil {
			report.Problems.AddError(err)
		}
		secrets = append(secrets, secret)
	}
	return secrets
}

func (q SecretQuery) secretOf(directory expect.Directory, reference string) (string, error) {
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

func (q SecretQuery) find(directory expect.Directory, reference string) (*acl.Token, error) {
	tokens, err := directory.FindOwn(reference)
	if errors.Is(err, expect.ErrNoToken) {
		return nil, unavailable{err}
	}
	if err != nil {
		return nil, err
	}
	newest := tokens[len(tokens)-1]
	if !acl.AreGenerations(tokens) {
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
	case q.Generation == 0 && newest.Label() == reference && newest.Marker.ReplacedBy > generation:
		return nil, unavailable{fmt.Errorf("generation %d of the token %q has expired or is gone; "+
			"run the task that keeps it",
			newest.Marker.ReplacedBy, reference)}
	}
	return tokens[0], nil
}

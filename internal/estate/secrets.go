package estate

import (
	"regexp"

	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// In a damaged file, a secret can become a part of a key or of a name. This file keeps it from being shown.

var (
	// secretValue finds the word after a key that takes a secret, even if the punctuation between the two is damaged.
	secretValue = regexp.MustCompile(`(?i)(?:secret_?id|client_?secret|account_?jwt)\W*([\w+/=.~-]*)`)
	// swallowedSecret matches a token's secret_id that has run together with the value before it.
	swallowedSecret = regexp.MustCompile(`(?i)secret_id\W*` + redact.UUID.String())
)

// suspectSecrets finds a file's secrets without a parser. That is a guess, so it is only for input that has errors.
func (f *File) suspectSecrets(secrets *redact.Secrets) {
	for _, match := range secretValue.FindAllSubmatch(f.text, -1) {
		if len(match[1]) >= redact.LongSecret {
			secrets.Suspect(string(match[1]))
		}
	}
}

// checkNoSwallowedSecret takes a parsed text of an estate file, which Consul would show to its readers.
func (f *File) checkNoSwallowedSecret(problems *diag.List, path diag.Path, text string) {
	if path[0] == "tokens" && len(text) > redact.LongSecret && swallowedSecret.MatchString(text) {
		problems.Errorf(f.At.To(path...), "has run together with a secret_id, and would show that secret; "+
			"check the commas and the indentation, and that a colon and a space follow secret_id, or take it out of the text")
	}
}

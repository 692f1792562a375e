package audit

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// This file finds secrets that people have pasted where everybody with acl = "read" can see them.

// ToRead returns what must still be read for an audit. If the caller may see secrets, that includes the tokens whose
// secret a list does not show. Unless some text looks like a secret, only those count whose secret need not be a UUID.
func ToRead(estate *acl.Estate) []acl.Object {
	if unread := Unread(estate); len(unread) > 0 {
		return unread
	}
	if !estate.HidesSecrets() || !seesSecrets(estate) {
		return nil
	}
	hasLookalikes := len(estate.Lookalikes(acl.VisibleText)) > 0
	var unread []acl.Object
	for _, token := range acl.Here[*acl.Token](estate) {
		if token.IsListEntry && token.Secret == "" && (hasLookalikes || mayHaveFreeTextSecret(token)) {
			unread = append(unread, token)
		}
	}
	return unread
}

// mayHaveFreeTextSecret is true for what the legacy API has made, which sets no time, and for what a server's
// configuration may have.
func mayHaveFreeTextSecret(token *acl.Token) bool {
	return token.Created().IsZero() || token.IsManagement() && token.Marker.Check == "" && token.AuthMethod == ""
}

func seesSecrets(estate *acl.Estate) bool {
	_, mayAdminister := access.Of(estate, acl.ClusterConfig{}, estate.Caller()).MayHave(access.Administration)
	return mayAdminister
}

// checkExposedSecrets returns the secrets that it has found.
func (a *auditor) checkExposedSecrets() (exposed []string) {
	tokens := slices.DeleteFunc(acl.All[*acl.Token](a.Estate), func(token *acl.Token) bool { return acl.BuiltIn(token) })
	lookalikes, freeTexts := a.Estate.Lookalikes(acl.VisibleText), a.findFreeTextSecrets(tokens)
	unseen := false
	for _, token := range tokens {
		unseen = unseen || token.Secret == ""
		showing := freeTexts[token.Secret]
		if redact.IsUUID(token.Secret) {
			showing = lookalikes[redact.Digits(token.Secret)]
			delete(lookalikes, redact.Digits(token.Secret))
		}
		for _, o := range showing {
			exposed = append(exposed, token.Secret)
			a.add(Finding{
				ID: ExposedSecret, Severity: High, Subject: subjectOf(o), cause: token,
				Evidence: Evidence{Source: placeOf(token.Secret, o)},
				Message: diag.Textf(`The %s shows the secret of %s to everybody who has acl = "read".`,
					o.Kind(), acl.Title(token)),
				Fix: "Take the secret out of that text, and rotate the token.",
			}, token)
		}
	}
	if unseen && len(lookalikes) > 0 {
		a.skip(diag.Textf(`whether the UUIDs in names, descriptions and rules (%d) are secrets `+
			`can be seen only on a cluster, with acl = "write"`, len(lookalikes)), ExposedSecret)
	}
	if unseen && !a.Offline && !seesSecrets(a.Estate) {
		a.skip(diag.Plain(`a secret that is no UUID can be recognised, and masked, only with acl = "write"`), ExposedSecret)
	}
	return exposed
}

// placeOf says where an object shows a secret, in words that are left when that is masked.
func placeOf(secret string, o acl.Object) string {
	holds := func(text string) bool {
		return strings.Contains(redact.Digits(text), redact.Digits(secret))
	}
	field := "rules or settings"
	switch {
	case holds(o.Base().Name):
		field = "name"
	case holds(o.Base().Description):
		field = "description"
	}
	if acl.IsPlanned(o.Base().ID) {
		return fmt.Sprintf("the %s of the %s", field, o.Kind())
	}
	return fmt.Sprintf("the %s of the %s with the ID %s", field, o.Kind(), o.Base().ID)
}

// shortestInText is the length from which a secret is looked for inside a longer text. A shorter one could be any word.
const shortestInText = 8

// findFreeTextSecrets returns the objects that show each secret that is no UUID.
func (a *auditor) findFreeTextSecrets(tokens []*acl.Token) map[string][]acl.Object {
	var long, pairs []string
	isShort := map[string]bool{}
	for _, token := range tokens {
		switch secret := token.Secret; {
		case secret == "", redact.IsUUID(secret):
		case len(secret) < shortestInText:
			isShort[secret] = true
		default:
			long, pairs = append(long, secret), append(pairs, secret, "")
		}
	}
	if len(long)+len(isShort) == 0 {
		return nil
	}
	showing := map[string][]acl.Object{}
	remover := strings.NewReplacer(pairs...) // it looks for all of them in one pass
	for _, o := range acl.All[acl.Object](a.Estate) {
		for _, text := range []string{o.Base().Name, o.Base().Description} {
			if o.Kind() == acl.TokenKind && isShort[text] {
				showing[text] = append(showing[text], o)
			}
		}
		if text := acl.VisibleText(o); !isConsuls(o) && remover.Replace(text) != text {
			for _, secret := range long {
				if strings.Contains(text, secret) {
					showing[secret] = append(showing[secret], o)
				}
			}
		}
	}
	return showing
}

// isConsuls is true for a built-in policy, whose text Consul has written.
func isConsuls(o acl.Object) bool { return o.Kind() == acl.PolicyKind && acl.BuiltIn(o) }

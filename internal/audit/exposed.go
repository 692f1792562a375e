package audit

import (
	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/redact"
)

// This file finds secrets that people have pasted where everybody with acl = "read" can see them.

// visibleText is all that an object shows to its readers.
func visibleText(o acl.Object) string {
	text := o.Base().Name + "\n" + acl.DescribeFields(o, nil) + o.Base().StoredDescription()
	if policy, isPolicy := o.(*acl.Policy); isPolicy && policy.Rules != nil {
		text += "\n" + policy.Rules.Text // this has the comments too
	}
	return text
}

// lookalikesIn returns, by their digits, the UUIDs that are no IDs, each with the objects that show it.
func lookalikesIn(estate *acl.Estate) map[string][]acl.Object {
	isID, found := estate.IsID(), map[string][]acl.Object{}
	for o := range estate.Objects() {
		for uuid := range redact.UUIDsIn(visibleText(o)) {
			if !isID(uuid) {
				found[redact.Digits(uuid)] = append(found[redact.Digits(uuid)], o)
			}
		}
	}
	return found
}

// ToRead returns what must still be read for an audit. That includes every token whose secret a list does not show,
// if some text looks like a secret, and the caller may see secrets.
func ToRead(estate *acl.Estate) []acl.Object {
	if unread := Unread(estate); len(unread) > 0 {
		return unread
	}
	var unread []acl.Object
	for _, token := range acl.Here[*acl.Token](estate) {
		if token.Partial && token.Secret == "" {
			unread = append(unread, token)
		}
	}
	if len(unread) == 0 || !seesSecrets(estate) || len(lookalikesIn(estate)) == 0 {
		return nil
	}
	return unread
}

func seesSecrets(estate *acl.Estate) bool {
	_, mayAdminister := access.Of(estate, acl.Setting{}, estate.Caller()).MayHave(access.Administration)
	return mayAdminister
}

func (a *auditor) checkExposedSecrets() {
	lookalikes, unseen := lookalikesIn(a.Estate), false
	for _, token := range acl.All[*acl.Token](a.Estate) {
		unseen = unseen || token.Secret == "" && !acl.BuiltIn(token)
		if token.Secret == "" {
			continue
		}
		for _, o := range lookalikes[redact.Digits(token.Secret)] {
			a.add(Finding{
				ID: ExposedSecret, Severity: High, Subject: subjectOf(o), cause: token,
				Message: diag.Textf(`The %s shows the secret of %s to everybody who has acl = "read".`, o.Kind(), acl.Title(token)),
				Fix:     "Take the secret out of that text, and rotate the token.",
			}, token)
		}
		delete(lookalikes, redact.Digits(token.Secret))
	}
	if unseen && len(lookalikes) > 0 {
		a.skip(diag.Textf(`whether the UUIDs in names, descriptions and rules (%d) are secrets `+
			`can be seen only on a cluster, with acl = "write"`, len(lookalikes)), ExposedSecret)
	}
}

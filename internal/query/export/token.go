package export

import (
	"slices"
	"strings"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
)

// This file decides how a token is listed, and whether it is.

// namesakes returns the tokens that come just before and just after a token among those of its name.
func (e *exporter) namesakes(token *acl.Token) (earlier, later *acl.Token) {
	family := e.tokensByName[token.Name]
	i := slices.Index(family, token)
	if i > 0 {
		earlier = family[i-1]
	}
	if i >= 0 && i+1 < len(family) {
		later = family[i+1]
	}
	return earlier, later
}

// isSuperseded reports whether a token is left out because a newer generation stands for it.
func (e *exporter) isSuperseded(token *acl.Token) bool {
	_, later := e.namesakes(token)
	return later != nil && later.Generation() > token.Generation()
}

func (e *exporter) warnOfLostSecret(token *acl.Token) {
	if e.withSecrets {
		e.problems.Warnf(nil, "%s is left out, since the export lists only a name's newest generation", acl.Title(token))
	}
}

// addIdentity gives a token's accessor wherever its name is not enough to find it again.
func (e *exporter) addIdentity(fields map[string]any, token *acl.Token) {
	earlier, later := e.namesakes(token)
	hasClone := earlier != nil && earlier.Generation() == token.Generation()
	switch {
	case token.ID == acl.AnonymousID:
		fields["name"] = acl.Anonymous
	case later != nil, token.Name != "" && !slices.Contains(e.tokensByName[token.Name], token):
		// Cloning a token copies its marker. Only the last of the clones is listed with the name.
		delete(fields, "name")
		delete(fields, "generation")
		fields["accessor_id"] = token.ID
	case e.forFiles && e.mayBeNamed(token):
		fields["name"] = token.Description
	case token.Name == "":
		delete(fields, "generation") // those of consul_acl are listed as separate tokens
		fields["accessor_id"] = token.ID
	case hasClone, e.withSecrets:
		fields["accessor_id"] = token.ID
	}
}

// mayBeNamed reports whether a token has no name, and a description that means no other token.
func (e *exporter) mayBeNamed(token *acl.Token) bool {
	name := token.Description
	isUnique := e.tokensByDescription[name] == 1 && e.tokensByName[name] == nil
	isReserved := name == acl.Anonymous || name == expect.Tokenless
	return token.Name == "" && strings.TrimSpace(name) != "" && isUnique && !isReserved
}

// newName is for a token that is listed by its accessor.
func (e *exporter) newName(token *acl.Token) string {
	start, _, _ := strings.Cut(token.ID, "-")
	name := "token-" + start
	if e.tokensByName[name] != nil || e.tokensByDescription[name] > 0 {
		name = "token-" + token.ID
	}
	e.tokensByName[name] = []*acl.Token{token}
	return name
}

// chooseExpiry gives an owner's token its time, so that the owner's sync neither prunes it nor makes it again.
func chooseExpiry(fields map[string]any, token *acl.Token) {
	if token.Marker.Owner != "" {
		delete(fields, acl.LifetimeField.Option.Name)
	} else {
		delete(fields, acl.ExpiryField.Option.Name)
	}
}

// checkLifetime warns of a token that expires and has no owner, and returns false if it is to be left out.
func (e *exporter) checkLifetime(element Element) bool {
	token, isToken := element.object.(*acl.Token)
	switch {
	case !isToken || !token.Expires() || element.Owner != "":
		return true
	case !e.forFiles:
		e.problems.Warnf(nil, "%s expires, but a sync of this export would then make it again, and so for good; "+
			"leave it out unless that is meant", acl.Title(token))
		return true
	default:
		e.problems.Warnf(nil, "%s expires, so it is left out; a sync would make it again, and so for good", acl.Title(token))
	}
	return false
}

func (e *exporter) addSecret(fields map[string]any, token *acl.Token) {
	if e.withSecrets && token.Secret != "" && token.ID != acl.AnonymousID {
		fields["secret_id"] = token.Secret
	}
}

func (e *exporter) checkSecret(element Element) {
	if token, isToken := element.object.(*acl.Token); isToken && e.withSecrets && token.Secret == "" {
		e.problems.Errorf(diag.Path{"return_secrets"},
			`Consul hides the secret of %s from a caller without acl = "write"; use another mgmt_token`, acl.Title(token))
	}
}

// moveLegacyRules lists a policy that has a legacy token's rules, as the prefix rules that they are.
func (e *exporter) moveLegacyRules(fields map[string]any, token *acl.Token) {
	set := token.Legacy.Set()
	if set.Unreadable != "" {
		e.problems.Warnf(nil, "the legacy rules of %s cannot be parsed, so they are left out; "+
			"a sync will refuse to erase them", acl.Title(token))
		return
	}
	name := "legacy-" + token.ID
	fields["policies"] = []string{name}
	// An interrupted sync may have created that policy already, and the token's rules may have changed since.
	if e.live.Named(acl.PolicyKind, name) != nil {
		e.elements = slices.DeleteFunc(e.elements, func(other Element) bool {
			return other.Kind == acl.PolicyKind && other.Fields["name"] == name
		})
	}
	policy := map[string]any{"name": name, "description": "Rules of the legacy token: " + token.Label()}
	e.addRules(policy, acl.NewRules(set.Render(), set))
	e.elements = append(e.elements, Element{Kind: acl.PolicyKind, Fields: policy})
}

// checkLegacyRules warns of the rules that a legacy token has in vain. In its policy, they would take effect.
func (e *exporter) checkLegacyRules(element Element) {
	token, isToken := element.object.(*acl.Token)
	if !isToken || token.Legacy == nil {
		return
	}
	for _, rule := range rules.IgnoredInLegacy(token.Legacy.Text) {
		e.problems.Warnf(nil, "Consul ignores %s in the legacy rules of %s, so it is left out; "+
			"if it is meant, add it to a policy of that token", rule, acl.Title(token))
	}
}

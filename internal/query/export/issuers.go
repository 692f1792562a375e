package export

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/acl"
)

// This file keeps the tokens of Vault and Nomad out of an estate, whose sync would otherwise make them again for good.

// IssuersKey is the name of the estate's list.
const IssuersKey = "issuers"

// nomadPrefix starts the description of a token that Nomad's servers make for a task in the mesh.
const nomadPrefix = "_nomad_si "

// vaultLease matches the description that Vault's secrets engine gives a token.
// That has its role, the name of who has asked, and the time in nanoseconds.
var vaultLease = regexp.MustCompile(`^Vault (\S+) .*\b\d{19}$`)

// issuerOf returns the issuer, without its grants, that seems to have made an element's token. It is nil for none.
func issuerOf(element Element) *acl.Issuer {
	token, isToken := element.object.(*acl.Token)
	if !isToken || element.Owner != "" || token.Name != token.NativeName {
		return nil
	}
	if match := vaultLease.FindStringSubmatch(token.Description); match != nil {
		return &acl.Issuer{Name: "vault-" + match[1], DescriptionPrefix: "Vault " + match[1] + " "}
	}
	if strings.HasPrefix(token.Description, nomadPrefix) {
		return &acl.Issuer{Name: "nomad", DescriptionPrefix: nomadPrefix}
	}
	return nil
}

// checkIssuer returns false if an element is to be left out, because its issuer stands for it.
func (e *exporter) checkIssuer(element Element) bool {
	issuer := issuerOf(element)
	if issuer == nil {
		return true
	}
	token := element.object.(*acl.Token)
	if !e.forFiles {
		e.problems.Warnf(nil, "%s seems to come from Vault or Nomad, but a sync of this export would make it again once "+
			"it is revoked; leave it out, and declare an issuer", acl.Title(token))
		return true
	}
	if token.Count() == 0 {
		return false
	}
	issuer = cmp.Or(e.issuers[issuer.Name], issuer)
	e.issuers[issuer.Name] = issuer
	grants := token.Grants
	if issuer.DescriptionPrefix == nomadPrefix && len(grants.Services) > 0 {
		grants.Services = []acl.ServiceIdentity{{Name: acl.AnyService}}
	}
	issuer.Grants = issuer.Joined(grants)
	return false
}

// issuerElements gives each issuer to the owner of what it hands out.
func (e *exporter) issuerElements() (elements []Element) {
	for _, name := range slices.Sorted(maps.Keys(e.issuers)) {
		holder := &acl.Token{Grants: e.issuers[name].Grants}
		element := Element{Kind: acl.TokenKind, Fields: acl.Export(holder), isIssuer: true}
		element.Fields["name"], element.Fields["description_prefix"] = name, e.issuers[name].DescriptionPrefix
		for _, linked := range e.live.Uses(holder) {
			element.Owner = cmp.Or(element.Owner, linked.Base().Marker.Owner)
		}
		elements = append(elements, element)
	}
	return elements
}

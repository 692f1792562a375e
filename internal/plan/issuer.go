package plan

import (
	"fmt"
	"slices"

	"keyward/internal/access/diff"
	"keyward/internal/acl"
	"keyward/internal/option"
)

// IssuerSpec is what an estate says about a program that makes tokens itself.
type IssuerSpec struct {
	option.Origin
	Name, DescriptionPrefix string
	Grants                  acl.Grants
}

func (s IssuerSpec) validate(v *validator) {
	named := s.Grants
	named.Services = slices.Clone(named.Services)
	for i, service := range named.Services {
		if service.Name == acl.AnyService {
			named.Services[i].Name = ""
		}
	}
	v.identities(Header{Origin: s.Origin}, named)
	if s.Grants.Count() == 0 && !s.Invalid {
		v.Errorf(s.At, "the issuer hands out nothing; list the policies, roles or identities of its tokens")
	}
}

// planIssuers comes after the specs, since an issuer can link to all of their policies and roles.
func (b *builder) planIssuers() {
	b.Desired.Issuers = nil
	earlierPrefixes := map[string]string{}
	for _, issuer := range b.Existing.Issuers {
		earlierPrefixes[issuer.Name] = issuer.DescriptionPrefix
	}
	for _, s := range b.Request.Issuers {
		b.declare(s.At.To("name"), fmt.Sprintf("issuer %q", s.Name), "")
		if earlier, existed := earlierPrefixes[s.Name]; existed && earlier != s.DescriptionPrefix {
			b.remark(diff.Unsure, "the description_prefix of issuer %q changes from %q to %q, so other tokens pass as its own",
				s.Name, earlier, s.DescriptionPrefix)
		}
		grants := s.Grants
		grants.Policies = b.resolveIssued(s, acl.PolicyKind, grants.Policies)
		grants.Roles = b.resolveIssued(s, acl.RoleKind, grants.Roles)
		issuer := acl.NewIssuer(s.Name, s.DescriptionPrefix, grants)
		b.Desired.Issuers = append(b.Desired.Issuers, issuer)
		for _, token := range issuer.Tokens() {
			b.listed[token] = true
		}
		if !b.Request.IsComparison() { // no write changes an issuer, so it is taken to be as it is declared already
			b.Existing.Issuers = append(b.Existing.Issuers, issuer.Within(b.Existing))
		}
	}
}

// resolveIssued rejects whatever would keep an issuer from making tokens. Such a program links by name.
func (b *builder) resolveIssued(s IssuerSpec, kind acl.Kind, given []acl.Link) []acl.Link {
	links := slices.Clone(given)
	for i, link := range given {
		at := s.At.To(kind.ListKey(), i)
		existing, desired := b.Existing.Linked(kind, link), b.Desired.Linked(kind, link)
		if desired != nil {
			existing = b.Existing.Get(kind, desired.Base().ID)
		}
		switch {
		case existing != nil && (b.willPrune(existing) || b.Desired.WasRemoved(kind, existing.Base().ID)):
			b.fail(at, "%s would be removed, and the issuer %q could then make no token; keep it, or remove this link "+
				"once the issuer no longer hands it out", acl.Title(existing), s.Name)
		case existing != nil && (desired == nil || desired.Base().Name != existing.Base().Name):
			b.fail(at, "%s would be renamed, and the issuer %q could then make no token; list a copy under the new name, "+
				"and remove the old one once the issuer hands out the copy", acl.Title(existing), s.Name)
		case desired == nil:
			b.reportMissingTarget(at, kind, link)
		default:
			links[i] = acl.LinkTo(desired)
		}
	}
	return links
}

package export

import (
	"time"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// Details lists every token of the datacenter that passes the options' filters, with what an export leaves out.
func Details(existing *acl.Estate, options Options, now time.Time) ([]map[string]any, diag.List) {
	var problems diag.List
	list := []map[string]any{}
	for _, token := range acl.Here[*acl.Token](existing) {
		created := token.Created()
		if options.OlderThan > 0 && (created.IsZero() || now.Sub(created) <= options.OlderThan) {
			continue
		}
		fields := DetailsOf(existing, token)
		matches, err := options.Filter.matches(Element{Kind: acl.TokenKind, Owner: token.Marker.Owner, Fields: fields})
		if err != nil {
			problems.Errorf(diag.Path{"filter"}, "%v", err)
			break
		}
		if matches {
			list = append(list, fields)
		}
	}
	return list, problems
}

// DetailsOf says what a token is, without its secret.
func DetailsOf(existing *acl.Estate, token *acl.Token) map[string]any {
	fields := acl.Export(token)
	fields["accessor_id"] = token.ID
	if acl.IsPlanned(token.ID) {
		fields["accessor_id"] = nil
	}
	fields["name"] = token.Name
	fields["description"] = token.Description
	if token.ID == acl.AnonymousID {
		fields["name"] = acl.Anonymous
	}
	if token.IsExposed() {
		fields["name"], fields["description"] = acl.Hidden, acl.Hidden
	}
	fields["owner"] = token.Marker.Owner
	fields["auth_method"] = token.AuthMethod
	fields["local"] = token.Local
	fields["created"] = timestamp(token.Created())
	fields["expires"] = timestamp(token.ExpiresAt)
	delete(fields, acl.ExpiryField.Option.Name)
	fields["caller"] = token.ID == existing.CallerID
	return fields
}

func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return acl.Timestamp(t)
}

package plan

import (
	"context"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"keyward/internal/acl"
	"keyward/internal/rules"
)

// Element is a live object as a sync would list it.
type Element struct {
	Kind   acl.Kind
	Owner  string
	Fields map[string]any
}

// Exported is a live estate as the input of a sync that would change nothing in it,
// other than to upgrade legacy tokens.
type Exported struct {
	Elements []Element
	Problems []Problem
}

// Export reads the objects of some kinds.
func Export(ctx context.Context, store Reader, kinds []acl.Kind, withSecrets bool) (Exported, error) {
	var e exporter
	err := Afresh(func(live *acl.Estate) error {
		e = exporter{Plan: &Plan{Live: live}, withSecrets: withSecrets}
		if err := store.Load(ctx, live, kinds...); err != nil {
			return err
		}
		e.objects = slices.DeleteFunc(acl.All[acl.Object](live), func(o acl.Object) bool {
			token, isToken := o.(*acl.Token)
			return !live.Manageable(o) && (!isToken || token.ID != acl.AnonymousID || token.Count() == 0 && !token.Suspect)
		})
		return store.Complete(ctx, slices.DeleteFunc(slices.Clone(e.objects), func(o acl.Object) bool {
			token, isToken := o.(*acl.Token)
			return isToken && !token.Suspect && (token.Secret != "" || !withSecrets)
		}))
	})
	if err != nil {
		return Exported{}, err
	}
	lacksScopes, err := store.Lacks(ctx, acl.Feature{Enterprise: true})
	e.community = lacksScopes != ""
	for i, o := range e.objects {
		e.add(o, e.objects[max(0, i-1):i], e.objects[i+1:])
	}
	e.elements = slices.DeleteFunc(e.elements, func(element Element) bool { return !slices.Contains(kinds, element.Kind) })
	return Exported{e.elements, e.Problems}, err
}

type exporter struct {
	*Plan
	objects                []acl.Object
	elements               []Element
	withSecrets, community bool
}

// add exports an object. Its neighbours in the sorted estate show whether its name is its own.
func (e *exporter) add(o acl.Object, previous, following []acl.Object) {
	fields := map[string]any{}
	for _, field := range o.Fields() {
		if duration, ok := field.Value.(time.Duration); ok && duration != 0 {
			fields[field.Name] = duration.String()
		} else if !field.Empty() {
			fields[field.Name] = field.Value
		}
	}
	delete(fields, "owner")
	switch v := o.(type) {
	case *acl.Policy:
		e.rules(fields, v.Rules)
	case *acl.Token:
		if !e.token(fields, v, previous, following) {
			return
		}
	case *acl.AuthMethod:
		config := maps.Clone(v.Config)
		maps.DeleteFunc(config, func(key string, _ any) bool { return acl.IsCredential(key) && !e.withSecrets })
		fields["config"] = config
	case *acl.BindingRule:
		if v.Name != "" && slices.ContainsFunc(e.objects, func(other acl.Object) bool { return isNamesake(v, other) }) {
			fields["description"] = v.Name + acl.NameSeparator + v.Description
			delete(fields, "name")
		}
	}
	e.elements = append(e.elements, Element{o.Kind(), o.Base().Marker.Owner, fields})
}

func isNamesake(rule *acl.BindingRule, o acl.Object) bool {
	other, ok := o.(*acl.BindingRule)
	return ok && other != rule && other.Name == rule.Name && other.AuthMethod == rule.AuthMethod
}

// rules gives typed rules where they say the same as the stored text.
func (e *exporter) rules(fields map[string]any, stored *acl.Rules) {
	set := stored.Set()
	ignored := e.community && set.Scoped()
	if entries, ok := set.Entries(); ok && !ignored {
		fields["rules"] = entries
		return
	}
	fields["rules"] = stored.Text
	doc, issues := rules.Parse(stored.Text, rules.Options{})
	if ignored || !doc.Set.Equal(set) || slices.ContainsFunc(issues, func(i rules.Issue) bool { return !i.Warning }) {
		fields["verbatim"] = true
	}
	if !utf8.ValidString(stored.Text) {
		e.warn(nil, "the rules of policy %q are not UTF-8, so their export is not exact", fields["name"])
	}
}

// token reports whether the token is to be listed: of a name, only the newest generation is.
func (e *exporter) token(fields map[string]any, token *acl.Token, previous, following []acl.Object) bool {
	namesake := func(neighbours []acl.Object) *acl.Token {
		for _, o := range neighbours {
			if other, ok := o.(*acl.Token); !ok || other.Label() != token.Label() {
				break
			} else if token.Name != "" && other.Name == token.Name {
				return other
			}
		}
		return nil
	}
	earlier, later := namesake(previous), namesake(following)
	switch {
	case later != nil && later.Generation() > token.Generation():
		if e.withSecrets {
			e.warn(nil, "%s is left out, since the export lists only a name's newest generation", acl.Title(token))
		}
		return false
	case token.ID == acl.AnonymousID:
		fields["name"] = acl.Anonymous
	case later != nil: // a clone, whose copied marker is not what identifies it
		delete(fields, "name")
		delete(fields, "generation")
		fallthrough
	case token.Name == "", e.withSecrets, earlier != nil && earlier.Generation() == token.Generation():
		fields["accessor_id"] = token.ID
	}
	if e.withSecrets && token.Secret == "" {
		e.refuse([]any{"return_secrets"}, `Consul hides the secret of %s from a caller without acl = "write"; use another mgmt_token`, acl.Title(token))
	} else if e.withSecrets && token.ID != acl.AnonymousID {
		fields["secret_id"] = token.Secret
	}
	delete(fields, "legacy")
	delete(fields, "legacy_rules")
	if token.HasLegacyAccess() {
		e.legacy(fields, token)
	}
	return true
}

// legacy moves a legacy token's rules, with their prefix meaning, into a policy.
func (e *exporter) legacy(fields map[string]any, token *acl.Token) {
	set := token.Legacy.Set()
	if set.Unreadable != "" {
		e.warn(nil, "the legacy rules of %s cannot be parsed, so they are left out; a sync will refuse to erase them", acl.Title(token))
		return
	}
	name := "legacy-" + token.ID
	fields["policies"] = []string{name}
	if e.Live.Named(acl.PolicyKind, name) != nil { // a sync was cut short, and the rules may have changed since
		e.elements = slices.DeleteFunc(e.elements, func(other Element) bool { return other.Kind == acl.PolicyKind && other.Fields["name"] == name })
	}
	policy := map[string]any{"name": name, "description": "Rules of the legacy token: " + token.Description}
	e.rules(policy, acl.NewRules(set.Render(), set))
	e.elements = append(e.elements, Element{Kind: acl.PolicyKind, Fields: policy})
}

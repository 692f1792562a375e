package vet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/acl"
)

// This file says what the server makes of one login.

// Attempt is what becomes of a login, if the signature of its JWT is good.
type Attempt struct {
	// Attributes are what the auth method makes of the claims, by names such as value.team.
	Attributes map[string]any
	Rules      []Binding
	// Token is nil if the login is refused, and Refusal then says why.
	Token   *acl.Token
	Refusal string
}

// Binding is what one binding rule does for a login.
type Binding struct {
	Rule    *acl.BindingRule
	Matches bool
	// Name is the bind name with its attributes filled in. IsMissing is true if no role or policy has it.
	Name      string
	IsMissing bool
}

// TryLogin returns an error for an auth method that takes no JWT.
func TryLogin(
	estate *acl.Estate, method *acl.AuthMethod, claims map[string]any, datacenter string, now time.Time,
) (Attempt, error) {
	var who identity
	var refusal error
	switch method.Type {
	case "jwt", "oidc":
		who, refusal = identityFromClaims(method.Config, claims)
		refusal = cmp.Or(checkClaims(method.Config, claims, now), refusal)
	case "kubernetes":
		who, refusal = identityOfServiceAccount(claims)
		refusal = cmp.Or(refusal, checkServiceAccountTimes(claims, now))
	default:
		return Attempt{}, fmt.Errorf("%s has the type %s, whose logins have no claims", acl.Title(method), method.Type)
	}

	attempt := Attempt{Attributes: who.attributes}
	token := &acl.Token{Meta: acl.Meta{ID: acl.PlannedID("login")}, Local: method.TokenLocality != "global"}
	for _, rule := range acl.Here[*acl.BindingRule](estate) {
		if !strings.EqualFold(rule.AuthMethod, method.Name) {
			continue
		}
		binding := Binding{Rule: rule, Matches: who.matches(rule.Selector)}
		if binding.Matches {
			refusal = cmp.Or(refusal, binding.bind(estate, who, datacenter, &token.Grants))
		}
		attempt.Rules = append(attempt.Rules, binding)
	}

	switch matches := slices.ContainsFunc(attempt.Rules, func(b Binding) bool { return b.Matches }); {
	case refusal != nil:
		attempt.Refusal = refusal.Error()
	case !matches:
		attempt.Refusal = "no binding rule matches it"
	case token.Count() == 0:
		attempt.Refusal = "the binding rules that match it name only roles or policies that do not exist"
	default:
		attempt.Token = token
	}
	return attempt, nil
}

// bind adds what the rule gives. An error refuses the whole login.
func (b *Binding) bind(estate *acl.Estate, who identity, datacenter string, grants *acl.Grants) (err error) {
	rule := b.Rule
	if rule.BindType == acl.BindsTemplate {
		return b.bindTemplate(who, grants)
	}
	b.Name, err = who.fill(rule.BindName)
	if naming, isKnown := bindNamings[rule.BindType]; err == nil && isKnown && !naming.Accepts(b.Name) {
		err = fmt.Errorf("%q is no name for a %s", b.Name, rule.BindType)
	}
	if err != nil {
		return fmt.Errorf("the bind name of %s fails: %w", acl.Title(rule), err)
	}

	link := func(kind acl.Kind) []acl.Link {
		found := estate.Named(kind, b.Name)
		if b.IsMissing = found == nil; b.IsMissing {
			return nil
		}
		return []acl.Link{acl.LinkTo(found)}
	}
	switch rule.BindType {
	case "role":
		grants.Roles = append(grants.Roles, link(acl.RoleKind)...)
	case "policy":
		grants.Policies = append(grants.Policies, link(acl.PolicyKind)...)
	case "service":
		grants.Services = append(grants.Services, acl.ServiceIdentity{Name: b.Name})
	case "node":
		grants.Nodes = append(grants.Nodes, acl.NodeIdentity{Name: b.Name, Datacenter: datacenter})
	}
	return nil
}

func (b *Binding) bindTemplate(who identity, grants *acl.Grants) error {
	template := acl.Template{Name: b.Rule.BindName, Variables: map[string]string{}}
	for name, value := range b.Rule.BindVars {
		filled, err := who.fill(value)
		if err != nil {
			return fmt.Errorf("the bind_vars of %s fail: %w", acl.Title(b.Rule), err)
		}
		template.Variables[name] = filled
	}
	b.Name = template.Call()
	if name, takesName := template.Variables["name"]; takesName && !acl.IdentityNames.Accepts(name) {
		return fmt.Errorf("the bind_vars of %s fail: %q is no name for a template", acl.Title(b.Rule), name)
	}
	grants.Templates = append(grants.Templates, template)
	return nil
}

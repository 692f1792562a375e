package vet_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"keyward/internal/acl"
	"keyward/internal/plan/vet"
)

func TestTryLogin(t *testing.T) {
	type claims = map[string]any
	now := time.Unix(1_000_000, 0)
	binding := func(selector, bindType, bindName string) *acl.BindingRule {
		return &acl.BindingRule{Meta: acl.Meta{ID: "b"}, AuthMethod: "m", Selector: selector, BindType: bindType, BindName: bindName}
	}
	jwt, byTeam := method("jwt", nil), binding("", "role", "${value.team}")
	template := binding("", acl.BindsTemplate, "builtin/service")
	template.BindVars = map[string]string{"name": "${value.team}"}
	account := claims{"kubernetes.io": claims{"namespace": "shop", "serviceaccount": claims{"name": "cart"}}}

	for name, tt := range map[string]struct {
		method *acl.AuthMethod
		rule   *acl.BindingRule
		claims claims
		// want is a part of the token's grants, or of the refusal.
		want string
	}{
		"a role, in lower case":  {jwt, byTeam, claims{"team": "WEB"}, "Roles:[web]"},
		"a role that is missing": {jwt, byTeam, claims{"team": "db"}, "name only roles or policies that do not exist"},
		"a number, by a pointer": {jwt, binding("", "node", "n${value.org}"), claims{"org": claims{"id": 7.0}}, "Nodes:[n7 (in dc1)]"},
		"a list that matches":    {jwt, binding(`"ops" in list.groups`, "service", "a"), claims{"groups": []any{"dev", "ops"}}, "Services:[a]"},
		"a list that does not":   {jwt, binding(`"ops" in list.groups`, "service", "a"), claims{"groups": "dev"}, "no binding rule matches it"},
		"a list as a text":       {jwt, byTeam, claims{"team": []any{"web"}}, "is not one text or number"},
		"an invalid name":        {jwt, binding("", "service", "${value.team}"), claims{"team": "a b"}, "is no name for a service"},
		"a template":             {jwt, template, claims{"team": "web"}, `Templates:[builtin/service name="web"]`},
		"a template's bad name":  {jwt, template, nil, "is no name for a template"},
		"another issuer":         {method("jwt", config{"BoundIssuer": "a"}), byTeam, claims{"iss": "b"}, "its issuer is not"},
		"another audience":       {method("jwt", config{"BoundAudiences": "a"}), byTeam, claims{"aud": "b"}, "have none of"},
		"an audience not bound":  {jwt, byTeam, claims{"aud": "b"}, "has no bound_audiences"},
		"no time":                {jwt, byTeam, claims{"iat": nil}, "none of the times"},
		"too early":              {jwt, byTeam, claims{"nbf": 1_000_061.0}, "not valid yet"},
		"too late":               {jwt, byTeam, claims{"exp": 999_939.0}, "has expired"},
		"late within the leeway": {jwt, byTeam, claims{"exp": 999_941.0, "team": "web"}, "Roles:[web]"},
		"a service account":      {method("kubernetes", nil), binding("", "service", "${serviceaccount.name}"), account, "Services:[cart]"},
		"no service account":     {method("kubernetes", nil), byTeam, nil, "not those of a Kubernetes service account"},
		"a type without claims":  {method("aws-iam", nil), byTeam, nil, "whose logins have no claims"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := acl.NewEstate()
			estate.Put(&acl.Role{Meta: acl.Meta{ID: "r", Name: "web"}})
			estate.Put(tt.rule)
			given := claims{"iat": float64(now.Unix())}
			maps.Copy(given, tt.claims)

			attempt, err := vet.TryLogin(estate, tt.method, given, "dc1", now)
			got := fmt.Sprint(attempt.Refusal, err)
			if attempt.Token != nil {
				got = fmt.Sprintf("%+v", attempt.Token.Grants)
			}
			if !strings.Contains(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

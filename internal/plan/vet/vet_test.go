package vet_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/plan/vet"
)

type config = acl.Config

var (
	old     = vet.Server{Release: release.Range{Oldest: "1.8.7", Newest: "1.8.7"}, Community: true}
	current = vet.Server{Release: release.Range{Oldest: "1.17.0", Newest: "1.17.0"}, Community: true}
	unknown = vet.Server{}
)

// certificate and publicKey are in PEM.
var certificate, publicKey = func() (string, string) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signed, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, private.Public(), private)
	public, _ := x509.MarshalPKIXPublicKey(private.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}))
}()

// valid has a config of each type that a server takes.
var valid = map[string]config{
	"jwt":        {"JWTValidationPubKeys": []any{publicKey, certificate}, "ClaimMappings": map[string]any{"team": "team", "/org/id": "org"}, "ListClaimMappings": map[string]any{"groups": "groups"}},
	"oidc":       {"OIDCDiscoveryURL": "https://localhost", "OIDCClientID": "id", "OIDCClientSecret": "word", "AllowedRedirectURIs": []any{"http://localhost"}},
	"kubernetes": {"Host": "localhost:6443", "CACert": certificate, "ServiceAccountJWT": "e30.e30.c2ln"},
	"aws-iam":    {"BoundIAMPrincipalARNs": []any{"arn:aws:iam::1:role/a"}},
}

// method has a valid config with some edits, where nil takes a key out.
func method(methodType string, edits config) *acl.AuthMethod {
	edited := maps.Clone(valid[methodType])
	maps.Copy(edited, edits)
	maps.DeleteFunc(edited, func(_ string, value any) bool { return value == nil })
	return &acl.AuthMethod{Meta: acl.Meta{ID: "m", Name: "m"}, Type: methodType, Config: edited}
}

// check wants a part of the problems, each of which is written as "SEVERITY PATH: MESSAGE". "" means none.
func check(t *testing.T, server vet.Server, o acl.Object, want string, others ...acl.Object) {
	t.Helper()
	estate := acl.NewEstate()
	for _, other := range others {
		estate.Put(other)
	}
	server.Templates = acl.BuiltInTemplates(server.Release)
	got := ""
	for _, problem := range vet.Change(server, estate, acl.Change{After: o}) {
		got += fmt.Sprintf("%s %v\n", problem.Severity, problem)
	}
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConfigs(t *testing.T) {
	for name, tt := range map[string]struct {
		methodType string
		edits      config
		want       string
	}{
		"a jwt":                     {"jwt", nil, ""},
		"no source of keys":         {"jwt", config{"JWTValidationPubKeys": nil}, "error config: a jwt auth method needs exactly one"},
		"two sources":               {"jwt", config{"JWKSURL": "https://localhost"}, "it has 2"},
		"a key that is none":        {"jwt", config{"JWTValidationPubKeys": "key.pem"}, "error config.JWTValidationPubKeys[0]: is not an RSA"},
		"a CA for no address":       {"jwt", config{"JWKSCACert": certificate}, "applies only with JWKSURL"},
		"an unknown algorithm":      {"jwt", config{"JWTSupportedAlgs": []any{"HS256"}}, "is not an algorithm that Consul takes"},
		"two claims of one name":    {"jwt", config{"ClaimMappings": map[string]any{"a": "x", "b": "x"}}, "maps two claims to one name"},
		"a leeway in seconds":       {"jwt", config{"ClockSkewLeeway": 30}, "warning config.ClockSkewLeeway: Consul reads this as nanoseconds"},
		"a leeway with a unit":      {"jwt", config{"ClockSkewLeeway": "30s"}, "must be a number of nanoseconds"},
		"a misspelt key":            {"jwt", config{"BoundIsuer": "a"}, "error config.BoundIsuer: is not a setting"},
		"an oidc":                   {"oidc", nil, ""},
		"no client":                 {"oidc", config{"OIDCClientID": nil}, "needs OIDCClientID"},
		"no secret":                 {"oidc", config{"OIDCClientSecret": nil}, "needs OIDCClientSecret or OIDCClientAssertion"},
		"no redirect":               {"oidc", config{"AllowedRedirectURIs": nil}, "needs AllowedRedirectURIs"},
		"a logout in the clear":     {"oidc", config{"OIDCPostLogoutRedirectURIs": []any{"http://localhost"}}, "starts with https://"},
		"an address that is none":   {"oidc", config{"OIDCDiscoveryURL": "localhost"}, "is not a URL"},
		"a kubernetes":              {"kubernetes", nil, ""},
		"a host with a path":        {"kubernetes", config{"Host": "localhost/api"}, "neither a URL nor HOST:PORT"},
		"a key as the CA":           {"kubernetes", config{"CACert": publicKey}, "is not a certificate in PEM"},
		"a JWT that is encoded":     {"kubernetes", config{"ServiceAccountJWT": "ZTMwLmUzMA=="}, "b64decode"},
		"an aws-iam":                {"aws-iam", nil, ""},
		"no principal":              {"aws-iam", config{"BoundIAMPrincipalARNs": nil}, "at least one ARN"},
		"a bucket as the principal": {"aws-iam", config{"BoundIAMPrincipalARNs": "arn:aws:s3:::a"}, "is not the ARN of an IAM principal"},
		"a wildcard inside":         {"aws-iam", config{"BoundIAMPrincipalARNs": "arn:aws:iam::*:role/a"}, "only at its end"},
		"a wildcard at the end":     {"aws-iam", config{"BoundIAMPrincipalARNs": "arn:aws:iam::1:role/*"}, "needs EnableIAMEntityDetails"},
		"tags without details":      {"aws-iam", config{"IAMEntityTags": "team"}, "needs EnableIAMEntityDetails"},
	} {
		t.Run(name, func(t *testing.T) { check(t, current, method(tt.methodType, tt.edits), tt.want) })
	}
}

func TestWhatDependsOnTheServer(t *testing.T) {
	lasting := func(lifetime time.Duration) acl.Object { return &acl.Token{Lifetime: lifetime} }
	novel := method("jwt", config{"Unheard": "of"})
	conditional := &acl.BindingRule{BindType: "role", BindName: `${1 == 1 ? "a" : "b"}`}
	for name, tt := range map[string]struct {
		server vet.Server
		object acl.Object
		want   string
	}{
		"a short life":                {current, lasting(time.Second), "error expiration_ttl: Consul refuses a lifetime under 1m"},
		"a long life":                 {current, lasting(48 * time.Hour), ""},
		"on an old server":            {old, lasting(48 * time.Hour), "error expiration_ttl: Consul before"},
		"on an unknown one":           {unknown, lasting(48 * time.Hour), "warning expiration_ttl: Consul before"},
		"a new key":                   {current, novel, "error config.Unheard"},
		"that a server may know":      {unknown, novel, "warning config.Unheard"},
		"a conditional on an old one": {old, conditional, "a conditional needs Consul"},
	} {
		t.Run(name, func(t *testing.T) { check(t, tt.server, tt.object, tt.want) })
	}
}

func TestTemplates(t *testing.T) {
	type variables = map[string]string
	for name, tt := range map[string]struct {
		template acl.Template
		want     string
	}{
		"a service":           {acl.Template{Name: "builtin/service", Variables: variables{"name": "web"}}, ""},
		"an unknown one":      {acl.Template{Name: "builtin/servce"}, "Consul has no template"},
		"no name":             {acl.Template{Name: "builtin/service"}, "needs the variable name"},
		"a misspelt variable": {acl.Template{Name: "builtin/service", Variables: variables{"nme": "web"}}, `has no variable "nme"`},
		"an invalid name":     {acl.Template{Name: "builtin/node", Variables: variables{"name": "A B"}}, "is not a name that builtin/node takes"},
		"a needless name":     {acl.Template{Name: "builtin/dns", Variables: variables{"name": "a"}}, "warning templated_policies: builtin/dns takes no variable"},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, current, &acl.Role{Grants: acl.Grants{Templates: []acl.Template{tt.template}}}, tt.want)
		})
	}
}

func TestBindingRules(t *testing.T) {
	for name, tt := range map[string]struct{ methodType, selector, bindType, bindName, want string }{
		"a claim":                  {"jwt", `value.team == "a" and not ("x" in list.groups)`, "role", "team-${value.team}", ""},
		"a service account":        {"kubernetes", `serviceaccount.namespace == "a"`, "service", "${serviceaccount.name}", ""},
		"an entity":                {"aws-iam", `account_id == "1"`, "node", "${entity_name}", ""},
		"a selector that is none":  {"jwt", `value.team = "a"`, "role", "a", "error selector: Consul cannot parse this"},
		"a claim without mapping":  {"jwt", `value.teem == "a"`, "role", "a", `warning selector: a login to auth method "m" has no attribute "value.teem"`},
		"another type's attribute": {"kubernetes", `value.team == "a"`, "role", "a", "error selector: Consul would refuse this"},
		"a list as a text":         {"jwt", `list.groups == "a"`, "role", "a", "a list takes in, contains"},
		"a list in a name":         {"jwt", "", "role", "${list.groups}", "only a selector can use it"},
		"an unknown attribute":     {"jwt", "", "role", "${value.other}", "error bind_name: a login to"},
		"an open brace":            {"jwt", "", "role", "${value.team", "an attribute is written as"},
		"a function":               {"jwt", "", "role", "${lower(value.team)}", "there are no functions"},
		"a name in upper case":     {"jwt", "", "service", "Web", "is not a name that Consul takes for a service"},
		"a policy with a slash":    {"jwt", "", "policy", "a/b", "bind a role that links the policy"},
		"a template without name":  {"jwt", "", acl.BindsTemplate, "builtin/service", "error bind_vars: builtin/service needs the variable"},
	} {
		t.Run(name, func(t *testing.T) {
			rule := &acl.BindingRule{AuthMethod: "m", Selector: tt.selector, BindType: tt.bindType, BindName: tt.bindName}
			check(t, current, rule, tt.want, method(tt.methodType, nil))
		})
	}
}

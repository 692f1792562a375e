package conformance_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// material is what differs from run to run, and makes no difference to a server's verdict.
type material struct {
	publicKey, privateKey, certificate, jwt string
	// issuer is an address on loopback that serves OIDC discovery, and keys under /keys.
	issuer string
}

func newMaterial(t *testing.T) material {
	t.Helper()
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys", "keys": []}`, r.Host)
	}))
	t.Cleanup(issuer.Close)
	key := h.NewKey(t, nil, "issuer")
	return material{key.Public, key.Private, key.Certificate, key.JWT(map[string]any{"sub": "a"}), issuer.URL}
}

type object = map[string]any

// login is an auth method, with a binding rule unless BindName is "".
type login struct {
	Type, MaxTokenTTL            string
	Config                       object
	Selector, BindType, BindName string
}

var allMethodTypes = []string{"kubernetes", "jwt", "aws-iam"}

// logins draws auth methods with odd settings, and sound ones with odd selectors and bind names.
func logins(m material, types []string) (list []login) {
	const each = 500
	d := loginDice{h.NewDice(3, 1), m}
	for range each {
		settings := d.sound(h.Pick(d.Dice, types...))
		d.unsettle(&settings)
		selector := d.sound(h.Pick(d.Dice, types...))
		selector.Selector, selector.BindType, selector.BindName = d.selector(selector.Type, 2), "role", "r"
		binding := d.sound(h.Pick(d.Dice, types...))
		binding.BindType, binding.BindName = h.Pick(d.Dice, "service", "role"), d.bindName(binding.Type)
		list = append(list, settings, selector, binding)
	}
	return list
}

func loginInput() []login {
	return logins(material{"public key", "private key", "certificate", "jwt", "issuer"}, allMethodTypes)
}

type loginDice struct {
	h.Dice
	material
}

// mostly draws one of the usual texts, and now and then an odd one.
func (d loginDice) mostly(usual, odd []string) string {
	if d.IntN(5) == 0 {
		return h.Pick(d.Dice, odd...)
	}
	return h.Pick(d.Dice, usual...)
}

func (d loginDice) sound(methodType string) login {
	config := object{"Host": "https://127.0.0.1:1", "CACert": d.certificate, "ServiceAccountJWT": d.jwt}
	switch methodType {
	case "jwt":
		config = object{"JWTValidationPubKeys": []string{d.publicKey}, "ClaimMappings": object{"sub": "x", "t": "a-b"}, "ListClaimMappings": object{"g": "groups"}}
	case "aws-iam":
		config = object{"BoundIAMPrincipalARNs": []string{"arn:aws:iam::1:role/a"}}
		if d.IntN(2) == 0 {
			config["EnableIAMEntityDetails"], config["IAMEntityTags"] = true, []string{"team"}
		}
	}
	return login{Type: methodType, Config: config}
}

// unsettle drops or replaces some settings.
func (d loginDice) unsettle(l *login) {
	for range 1 + d.IntN(2) {
		cluster := h.Pick(d.Dice, d.settings(l.Type)...)
		key, _ := cluster[0].(string)
		switch d.IntN(10) {
		case 0:
			delete(l.Config, key)
		case 1:
			l.Config[key] = h.Pick[any](d.Dice, "", "text", "7", 7, 1.5, true, false, []any{}, []any{"a", 1}, []any{[]any{"a"}}, object{}, object{"a": "b"}, object{"a": []any{}})
		default:
			l.Config[key] = h.Pick(d.Dice, cluster[1:]...)
		}
		if key == "JWKSURL" || key == "OIDCDiscoveryURL" {
			if d.IntN(3) > 0 {
				delete(l.Config, "JWTValidationPubKeys")
			}
		}
	}
	if l.Type != "kubernetes" && d.IntN(6) == 0 {
		l.MaxTokenTTL = h.Pick(d.Dice, "59s", "1m", "24h", "24h1s", "720h")
	}
}

// settings lists each key with values for it.
func (d loginDice) settings(methodType string) [][]any {
	const damagedCertificate = "-----BEGIN CERTIFICATE-----\nYQ==\n-----END CERTIFICATE-----\n"
	certificates := []any{d.certificate, "note\n" + d.certificate, d.publicKey, damagedCertificate, d.certificate + damagedCertificate, "/etc/ca.pem"}
	switch methodType {
	case "kubernetes":
		return [][]any{
			{"Host", "127.0.0.1:1", "127.0.0.1", "127.0.0.1/", "127.0.0.1:1/api", "https://127.0.0.1:1/api", "https://", "a b", "127.0.0.1:port", "[::1]:1"},
			append([]any{"CACert"}, certificates...),
			{"ServiceAccountJWT", d.jwt + "\n", " " + d.jwt, d.jwt + ".", d.jwt + "=", "a.b", "e30.e30.", "YQ.e30.", "W10.e30.", "e30.!.", "ZXlKaGJHY2k="},
			{"MapNamespaces", true, false},
			{h.Pick(d.Dice, "Hots", "TokenReviewerJWT", "BoundIssuer"), "a"},
		}
	case "jwt":
		return [][]any{
			{"JWTValidationPubKeys", d.publicKey, []string{d.certificate}, []string{d.publicKey, "key"}, []string{d.privateKey}, []string{damagedCertificate}, []string{""}},
			{"JWKSURL", d.issuer + "/keys", d.issuer + "/keys", "keys.json", "ftp://127.0.0.1:1/keys"},
			{"OIDCDiscoveryURL", d.issuer, d.issuer, "issuer"},
			append([]any{h.Pick(d.Dice, "JWKSCACert", "OIDCDiscoveryCACert")}, certificates...),
			{"JWTSupportedAlgs", "ES256", []string{"RS256", "PS512"}, []string{"HS256"}, []string{"es256"}, []string{"EdDSA"}, "RS256,ES256"},
			{h.Pick(d.Dice, "ClaimMappings", "ListClaimMappings"), object{"a": "x", "b": "x"}, object{"a": 1, "b": "1"}, object{"a": "x", "b": "y"}, []any{object{"a": "x"}}},
			{h.Pick(d.Dice, "ClockSkewLeeway", "ExpirationLeeway", "NotBeforeLeeway"), 300, -1, 30_000_000_000, "30s", "300"},
			{h.Pick(d.Dice, "BoundAudiences", "BoundIssuer"), "a", []string{"a", "b"}},
			{h.Pick(d.Dice, "OIDCClientID", "AllowedRedirectURIs", "Type", "Audience"), "a"},
		}
	}
	return [][]any{
		{
			"BoundIAMPrincipalARNs", "arn:aws:sts::1:assumed-role/a/b", []string{"arn:aws:iam::1:role/*"}, []string{"arn:aws:iam::*:role/a"},
			[]string{"arn:aws:iam::1:role/**"}, []string{"arn:aws:s3:::bucket"}, []string{"arn:aws:iam::1"}, []string{"arn:aws:iam::1:user/a", "role/a"},
		},
		{"EnableIAMEntityDetails", true, false, "true", "yes", 1},
		{"IAMEntityTags", "team", []string{"a", "b"}},
		{h.Pick(d.Dice, "IAMEndpoint", "STSEndpoint"), "https://127.0.0.1:1", "127.0.0.1:1", "/sts", "x://127.0.0.1"},
		{"MaxRetries", 3, "3", "three", -1},
		{h.Pick(d.Dice, "ServerIDHeaderValue", "AllowedSTSHeaderValues", "Region"), "a", []string{"a"}},
	}
}

var usualAttributes = map[string][]string{
	"kubernetes": {"serviceaccount.name", "serviceaccount.namespace", "serviceaccount.uid"},
	"jwt":        {"value.x", "value.x", "value.unmapped", "list.groups"},
	"aws-iam":    {"entity_name", "entity_id", "account_id", "entity_path", "entity_tags.team"},
}

var oddAttributes = []string{
	"value", "list", "value.x.y", "value.a-b", `value["a-b"]`, "Value.x", "list.other", "list.groups.0", `"/value/x"`, "x",
	"serviceaccount", "serviceaccount.nam", `serviceaccount["name"]`, "entity_tags", "entity_tags.other",
}

func (d loginDice) selector(methodType string, depth int) string {
	if depth > 0 && d.IntN(3) == 0 {
		forms := d.mostly([]string{"%s and %s", "%s or %s", "not %s and %s", "(%s) or not (%s)"}, []string{"%s && %s", "%s AND %s", "(%s or %s", "%s %s"})
		return fmt.Sprintf(forms, d.selector(methodType, depth-1), d.selector(methodType, depth-1))
	}
	attribute := d.mostly(usualAttributes[methodType], oddAttributes)
	value := d.mostly(
		[]string{"a", `"a"`, `"a b/c"`, "`a`", "1", `"^a.*$"`, "a.b"},
		[]string{"a/b", "a-b", "'a'", `"("`, `"[a"`, `"a\"b"`, `"\d"`, `"a`, "", "01", "-1.5", `"` + strings.Repeat("a", 513) + `"`},
	)
	form := d.mostly(
		[]string{"A == V", "A != V", "V in A", "V not in A", "A contains V", "A matches V", "A not matches V", "A is empty", "A is not empty", "A==V"},
		[]string{"A is nil", "A = V", "A in V", "A > V", "any A as g { g == V }", "A", strings.Repeat("A contains V or ", 32) + "A contains V"},
	)
	return strings.NewReplacer("A", attribute, "V", value).Replace(form)
}

func (d loginDice) bindName(methodType string) string {
	name := ""
	for range 1 + d.IntN(2) {
		part := d.mostly(
			[]string{"web", "a-1", "${A}", "${A}", "${ A }", "a_${A}", `${A == "a" ? "b" : A}`},
			[]string{
				"Web", "-", "a.b", "a/b", "a b", "$", "${", "${}", "${A", "$${A}", "${lower(A)}", `${"a"}`, `${"${A}"}`, "${1}", "${1 + 2}", "${A + 1}",
				"${true}", `${A ? "a" : "b"}`, `${A == "fake" ? "A.B" : "b"}`, "${A[0]}", "{A}", strings.Repeat("a", 255),
			},
		)
		name += strings.ReplaceAll(part, "A", d.mostly(usualAttributes[methodType], oddAttributes))
	}
	return name
}

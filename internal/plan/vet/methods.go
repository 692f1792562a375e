package vet

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"keyward/internal/acl"
)

const notACertificate = "is not a certificate in PEM; " +
	"give the file's content with its BEGIN and END lines, as lookup('file', ...) does"

func (v *vetter) kubernetes(config acl.Config) {
	v.require("kubernetes", config, "Host", "CACert", "ServiceAccountJWT")
	v.check(config, "Host", isHost, "is neither a URL nor HOST:PORT; write it as https://HOST:PORT")
	v.check(config, "CACert", isCertificateBundle, notACertificate)
	v.check(config, "ServiceAccountJWT", isJWT, "is not a JWT, which has three parts with dots between them; "+
		"if it comes from a Kubernetes secret, decode it with the b64decode filter")
}

var keySources = []string{"JWTValidationPubKeys", "JWKSURL", "OIDCDiscoveryURL"}

func (v *vetter) jwt(config acl.Config) {
	keys := get[[]string](config, "JWTValidationPubKeys")
	given := slices.DeleteFunc(slices.Clone(keySources), func(key string) bool {
		if key == "JWTValidationPubKeys" {
			return len(keys) == 0
		}
		return get[string](config, key) == ""
	})
	if len(given) != 1 {
		v.fail(at("config"), fmt.Sprintf("a jwt auth method needs exactly one of %s; it has %d",
			strings.Join(keySources, ", "), len(given)))
	}
	for i, key := range keys {
		if !isPublicKey(key) {
			v.fail(at("config", "JWTValidationPubKeys", i),
				"is not an RSA, ECDSA or Ed25519 public key or certificate in PEM; "+
					"give the file's content, which starts with -----BEGIN PUBLIC KEY-----")
		}
	}
	for _, key := range []string{"ExpirationLeeway", "NotBeforeLeeway", "ClockSkewLeeway"} {
		if leeway := get[time.Duration](config, key); leeway > 0 && leeway < time.Millisecond {
			v.warn(at("config", key), "Consul reads this as nanoseconds; for seconds, add nine zeros")
		}
	}
	v.endpoint(config, "JWKSURL", "JWKSCACert")
	v.claims(config)
}

func (v *vetter) oidc(config acl.Config) {
	v.require("oidc", config, "OIDCDiscoveryURL", "OIDCClientID")
	if hasSecret := get[string](config, "OIDCClientSecret") != ""; hasSecret == config.Has("OIDCClientAssertion") {
		v.fail(at("config"), "an oidc auth method needs OIDCClientSecret or OIDCClientAssertion, and not both")
	}
	addresses := get[[]string](config, "AllowedRedirectURIs")
	if len(addresses) == 0 {
		v.fail(at("config"), "an oidc auth method needs AllowedRedirectURIs")
	}
	for i, address := range addresses {
		if _, err := url.Parse(address); err != nil {
			v.fail(at("config", "AllowedRedirectURIs", i), "is not a URL")
		}
	}
	const notSecure = "must be a URL that starts with https://"
	v.check(config, "OIDCLogoutURL", isSecureAddress, notSecure)
	for i, address := range get[[]string](config, "OIDCPostLogoutRedirectURIs") {
		if !isSecureAddress(address) {
			v.fail(at("config", "OIDCPostLogoutRedirectURIs", i), notSecure)
		}
	}
	v.claims(config)
}

var algorithms = []string{"RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "PS256", "PS384", "PS512"}

// claims checks what jwt and oidc have in common.
func (v *vetter) claims(config acl.Config) {
	v.endpoint(config, "OIDCDiscoveryURL", "OIDCDiscoveryCACert")
	for i, algorithm := range get[[]string](config, "JWTSupportedAlgs") {
		if !slices.Contains(algorithms, algorithm) {
			v.fail(at("config", "JWTSupportedAlgs", i),
				"is not an algorithm that Consul takes; use one of: "+strings.Join(algorithms, ", "))
		}
	}
	for _, key := range []string{"ClaimMappings", "ListClaimMappings"} {
		if names := claimNames(config, key); len(acl.Sorted(names)) < len(names) {
			v.fail(at("config", key), "maps two claims to one name; give each a name of its own")
		}
	}
}

// endpoint checks an address that the server will call, and the CA for it.
func (v *vetter) endpoint(config acl.Config, addressKey, caKey string) {
	v.check(config, addressKey, isWebAddress, "is not a URL; write it as https://HOST/PATH")
	if get[string](config, addressKey) == "" && get[string](config, caKey) != "" {
		v.fail(at("config", caKey), "applies only with "+addressKey+"; leave it out")
	}
	hasCertificate := func(text string) bool { return x509.NewCertPool().AppendCertsFromPEM([]byte(text)) }
	v.check(config, caKey, hasCertificate, notACertificate)
}

func (v *vetter) aws(config acl.Config) {
	details := get[bool](config, "EnableIAMEntityDetails")
	arns := get[[]string](config, "BoundIAMPrincipalARNs")
	if len(arns) == 0 {
		v.fail(at("config"), "an aws-iam auth method needs at least one ARN in BoundIAMPrincipalARNs")
	}
	for i, arn := range arns {
		place := at("config", "BoundIAMPrincipalARNs", i)
		switch {
		case !isPrincipal(arn):
			v.fail(place, "is not the ARN of an IAM principal; one looks like arn:aws:iam::ACCOUNT:role/NAME")
		case strings.Contains(strings.TrimSuffix(arn, "*"), "*"):
			v.fail(place, "may have one wildcard, and only at its end")
		case strings.HasSuffix(arn, "*") && !details:
			v.fail(place, "has a wildcard, which needs EnableIAMEntityDetails: true")
		}
	}
	if len(get[[]string](config, "IAMEntityTags")) > 0 && !details {
		v.fail(at("config", "IAMEntityTags"), "needs EnableIAMEntityDetails: true")
	}
	for _, key := range []string{"IAMEndpoint", "STSEndpoint"} {
		v.check(config, key, isURL, "is not a URL; write it as https://HOST")
	}
}

func isPrincipal(arn string) bool {
	parts := strings.SplitN(arn, ":", 6) // arn, partition, service, region, account, resource
	return len(parts) == 6 && parts[0] == "arn" && (parts[2] == "iam" || parts[2] == "sts")
}

func isURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Scheme != "" && address.Host != ""
}

func isWebAddress(text string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(text), ":")
	return isURL(text) && (scheme == "http" || scheme == "https")
}

func isSecureAddress(text string) bool {
	return isURL(text) && strings.HasPrefix(strings.ToLower(text), "https:")
}

func isHost(text string) bool {
	address, err := url.Parse("https://" + text)
	return isURL(text) || err == nil && (address.Path == "" || address.Path == "/")
}

// isCertificateBundle wants at least one certificate, and no damaged one.
func isCertificateBundle(text string) (found bool) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" || len(block.Headers) > 0 {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return false
		}
		found = true
	}
	return found
}

func isPublicKey(text string) bool {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return false
	}
	key, _ := x509.ParsePKIXPublicKey(block.Bytes) // it may be a certificate
	if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
		key = certificate.PublicKey
	}
	switch key.(type) {
	case *rsa.PublicKey, *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	}
	return false
}

// isJWT checks the form only, as the server does. White space does not count.
func isJWT(text string) bool {
	if strings.HasPrefix(strings.TrimSpace(text), "{") { // the rare JSON form
		return json.Valid([]byte(text))
	}
	parts := strings.Split(strings.Join(strings.Fields(text), ""), ".")
	if len(parts) != 3 {
		return false
	}
	for i, part := range parts {
		decoded, err := base64.RawURLEncoding.DecodeString(part)
		isHeader := i == 0 && len(decoded) > 0
		if err != nil || isHeader && json.Unmarshal(decoded, new(map[string]any)) != nil {
			return false
		}
	}
	return true
}

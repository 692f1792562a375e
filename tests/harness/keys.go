package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Key is a key pair, with a certificate, for TLS and for signing JWTs.
type Key struct {
	tb          testing.TB
	private     *ecdsa.PrivateKey
	certificate *x509.Certificate
	// The three are in PEM.
	Public, Private, Certificate string
}

// NewKey makes a key whose certificate the issuer signs. With no issuer it is a CA.
func NewKey(tb testing.TB, issuer *Key, name string, addresses ...net.IP) *Key {
	tb.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(tb, err)
	k := &Key{tb: tb, private: private, certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IPAddresses: addresses,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), BasicConstraintsValid: true, IsCA: issuer == nil,
	}}
	if issuer == nil {
		issuer = k
	}
	encode := func(kind string) func([]byte, error) string {
		return func(der []byte, err error) string {
			Must(tb, err)
			return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		}
	}
	k.Certificate = encode("CERTIFICATE")(x509.CreateCertificate(rand.Reader, k.certificate, issuer.certificate, &private.PublicKey, issuer.private))
	k.Public, k.Private = encode("PUBLIC KEY")(x509.MarshalPKIXPublicKey(&private.PublicKey)), encode("EC PRIVATE KEY")(x509.MarshalECPrivateKey(private))
	return k
}

// JWT signs claims with ES256.
func (k *Key) JWT(claims map[string]any) string {
	k.tb.Helper()
	claims["exp"], claims["iat"] = time.Now().Add(time.Hour).Unix(), time.Now().Unix()
	return k.Sign(claims)
}

// Sign is JWT for claims that have times of their own.
func (k *Key) Sign(claims map[string]any) string {
	k.tb.Helper()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodES256, jwt.MapClaims(claims)).SignedString(k.private)
	Must(k.tb, err)
	return signed
}

// Kubernetes returns the config of an auth method that every release takes, and its
// credential. No test logs in through it, so its host is never called.
func Kubernetes(tb testing.TB) (config, credential string) {
	tb.Helper()
	key := NewKey(tb, nil, "ca")
	credential = key.JWT(map[string]any{"sub": "reviewer"})
	return JSON(map[string]string{"host": "https://127.0.0.1:1", "ca_cert": key.Certificate, "service_account_jwt": credential}), credential
}

// Provider serves the key on loopback, as an issuer with OIDC discovery does, and returns its address.
func (k *Key) Provider() string {
	point, err := k.private.PublicKey.Bytes()
	Must(k.tb, err)
	encode := base64.RawURLEncoding.EncodeToString
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, JSON(map[string]any{
			"issuer": "http://" + r.Host, "jwks_uri": "http://" + r.Host + "/keys",
			"keys": []map[string]string{{"kty": "EC", "crv": "P-256", "x": encode(point[1:33]), "y": encode(point[33:])}},
		}))
	}))
	k.tb.Cleanup(server.Close)
	return server.URL
}

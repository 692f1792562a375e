package consul

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/hashicorp/consul/api"

	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// idleConnections is more than the engine's concurrency, so that a large apply never has to reconnect.
const idleConnections = 64

func (e environment) config(o Options, a address, headers http.Header, secrets *redact.Secrets) (*api.Config, error) {
	transport, err := e.transport(o, a)
	if err != nil {
		return nil, err
	}
	// A redirect would carry the token to wherever it points.
	refuseRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	config := &api.Config{
		Address:    net.JoinHostPort(a.host, a.port),
		Scheme:     a.scheme,
		PathPrefix: a.prefix,
		HttpClient: &http.Client{Transport: transport, CheckRedirect: refuseRedirect},
	}
	if len(headers) > 0 {
		config.HttpClient.Transport = withHeaders{transport, headers}
	}
	if auth := e[api.HTTPAuthEnvName]; auth != "" {
		user, password, _ := strings.Cut(auth, ":")
		config.HttpAuth = &api.HttpBasicAuth{Username: user, Password: password}
		secrets.Hide(password)
	}
	return config, nil
}

func (e environment) transport(o Options, a address) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: idleConnections,
		DisableCompression:  true,
	}
	if a.socket != "" {
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, "unix", a.socket)
		}
	}
	if a.scheme != "https" {
		return transport, nil
	}
	files, err := e.tls(o)
	if err != nil {
		return nil, err
	}
	transport.TLSClientConfig, err = api.SetupTLSConfig(files)
	if err != nil {
		return nil, diag.Errorf("cannot set up TLS: %w; check %s, %s and %s, which are files on the host that runs the %s",
			err, caOption, certOption, keyOption, diag.Run)
	}
	return transport, nil
}

func (e environment) tls(o Options) (*api.TLSConfig, error) {
	verify, err := e.flag(api.HTTPSSLVerifyEnvName, true)
	if o.ValidateCerts != nil {
		verify = *o.ValidateCerts
	} else if err != nil {
		return nil, err
	}
	certificate := cmp.Or(o.ClientCert, e[api.HTTPClientCert])
	config := &api.TLSConfig{
		Address:            cmp.Or(o.ServerName, e[api.HTTPTLSServerName]),
		CertFile:           certificate,
		KeyFile:            cmp.Or(o.ClientKey, e[api.HTTPClientKey], certificate), // one file may hold both
		InsecureSkipVerify: !verify,
	}
	switch info, err := os.Stat(o.CAPath); {
	case o.CAPath == "":
		config.CAFile = e[api.HTTPCAFile]
		config.CAPath = e[api.HTTPCAPath]
	case err == nil && info.IsDir():
		config.CAPath = o.CAPath
	default:
		config.CAFile = o.CAPath
	}
	return config, nil
}

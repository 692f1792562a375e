// Package consul is the server's side of the engine: it loads and writes ACL objects,
// waits out faults, and knows how releases differ. It alone imports consul/api.
package consul

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/consul/api"

	"keyward/internal/acl"
)

// Options are a task's connection options. An empty one falls back on the Consul
// CLI's variable, then on the default.
type Options struct {
	Host, Scheme                              string
	Port                                      int
	ValidateCerts                             *bool
	CAPath, ClientCert, ClientKey, ServerName string
	Datacenter, Namespace, Partition          string
	Token                                     string
	// Timeout is how long one request may wait for an answer or a leader.
	Timeout time.Duration
	// Stated is believed instead of the servers.
	Stated acl.Stated
	// Hide is told each secret before it is sent, so that no message can show it.
	Hide func(...string)
}

type environment map[string]string

// takeEnvironment removes the CONSUL_ variables from the process, because the client
// library would otherwise let some of them beat an option.
func takeEnvironment() environment {
	env := environment{}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "CONSUL_") {
			env[name] = value
			_ = os.Unsetenv(name) // the name is known to be valid
		}
	}
	return env
}

func (e environment) flag(name string, unset bool) (bool, error) {
	if e[name] == "" {
		return unset, nil
	}
	value, err := strconv.ParseBool(e[name])
	if err != nil {
		return unset, fmt.Errorf("%s must be true or false, not %q", name, e[name])
	}
	return value, nil
}

// credential returns the caller's secret, and what the user calls it.
func (e environment) credential(option string) (secret, source string, err error) {
	switch file := e[api.HTTPTokenFileEnvName]; {
	case option != "":
		return option, "mgmt_token", nil
	case file != "":
		content, err := os.ReadFile(file)
		if err != nil {
			return "", "", fmt.Errorf("%s: %w", api.HTTPTokenFileEnvName, err)
		}
		secret, source = strings.TrimSpace(string(content)), api.HTTPTokenFileEnvName
	}
	if secret == "" {
		secret, source = strings.TrimSpace(e[api.HTTPTokenEnvName]), api.HTTPTokenEnvName
	}
	if strings.ContainsFunc(secret, unicode.IsControl) {
		return "", "", fmt.Errorf("%s holds several lines; it must be one secret", source)
	}
	return secret, "mgmt_token (from " + source + ")", nil
}

// address is where an agent listens: on a socket, or at a host.
type address struct{ scheme, host, port, prefix, socket string }

func (a address) String() string { return cmp.Or(a.socket, net.JoinHostPort(a.host, a.port)) }

func parseAddress(text, source string) (address, error) {
	if socket, ok := strings.CutPrefix(text, "unix://"); ok {
		return address{socket: socket}, nil
	}
	if text == "" || net.ParseIP(text) != nil {
		return address{host: text}, nil
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "" && u.Scheme != "http" && u.Scheme != "https" {
		return address{}, fmt.Errorf("%s is not an address; write HOST, HOST:PORT, https://HOST:PORT or unix:///PATH", source)
	}
	return address{u.Scheme, u.Hostname(), u.Port(), strings.TrimSuffix(u.Path, "/"), ""}, nil
}

// address reads a variable only where the options leave room for it, so a faulty one
// does not stop a task that overrides it.
func (e environment) address(o Options) (address, error) {
	a, err := parseAddress(o.Host, "host")
	if err != nil {
		return a, err
	}
	a.scheme = cmp.Or(o.Scheme, a.scheme)
	if o.Port != 0 {
		a.port = strconv.Itoa(o.Port)
	}
	fallback, err := parseAddress(e[api.HTTPAddrEnvName], api.HTTPAddrEnvName)
	complete := a.socket != "" || a.host != "" && a.port != "" && a.scheme != ""
	if err != nil && !complete {
		return a, err
	}
	if a.scheme == "" {
		ssl, err := e.flag(api.HTTPSSLEnvName, false)
		if err != nil {
			return a, err
		}
		a.scheme = cmp.Or(fallback.scheme, "http")
		if ssl {
			a.scheme = "https"
		}
	}
	if o.Host == "" {
		a.host, a.prefix = fallback.host, fallback.prefix
		if o.Port == 0 {
			a.socket = fallback.socket
		}
		if fallback.host != "" { // as the CLI reads it
			fallback.port = cmp.Or(fallback.port, map[string]string{"http": "80", "https": "443"}[a.scheme])
		}
	}
	a.host = cmp.Or(a.host, "localhost")
	a.port = cmp.Or(a.port, fallback.port, "8500")
	return a, nil
}

func (e environment) tls(o Options) (*api.TLSConfig, error) {
	verify, err := e.flag(api.HTTPSSLVerifyEnvName, true)
	if o.ValidateCerts != nil {
		verify, err = *o.ValidateCerts, nil
	}
	config := &api.TLSConfig{
		Address:  cmp.Or(o.ServerName, e[api.HTTPTLSServerName]),
		CertFile: cmp.Or(o.ClientCert, e[api.HTTPClientCert]), KeyFile: cmp.Or(o.ClientKey, e[api.HTTPClientKey]),
		CAFile: e[api.HTTPCAFile], CAPath: e[api.HTTPCAPath], InsecureSkipVerify: !verify,
	}
	if info, statErr := os.Stat(o.CAPath); statErr == nil && info.IsDir() {
		config.CAFile, config.CAPath = "", o.CAPath
	} else if o.CAPath != "" {
		config.CAFile, config.CAPath = o.CAPath, ""
	}
	config.KeyFile = cmp.Or(config.KeyFile, config.CertFile) // one file may hold both
	return config, err
}

// idleConnections covers the engine's concurrency, so that a large apply reconnects never.
const idleConnections = 32

func (e environment) config(o Options, a address) (*api.Config, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: idleConnections, DisableCompression: true}
	if a.socket != "" {
		transport.Proxy = nil
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, "unix", a.socket)
		}
	}
	if a.scheme == "https" {
		files, err := e.tls(o)
		if err != nil {
			return nil, err
		}
		if transport.TLSClientConfig, err = api.SetupTLSConfig(files); err != nil {
			return nil, fmt.Errorf("cannot set up TLS: %w; check ca_path, client_cert and client_key, which are files on the host that runs the task", err)
		}
	}
	config := &api.Config{Address: net.JoinHostPort(a.host, a.port), Scheme: a.scheme, PathPrefix: a.prefix}
	// A redirect would carry the token to wherever it points.
	config.HttpClient = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if auth := e[api.HTTPAuthEnvName]; auth != "" {
		user, password, _ := strings.Cut(auth, ":")
		config.HttpAuth = &api.HttpBasicAuth{Username: user, Password: password}
		o.Hide(password)
	}
	return config, nil
}

package consul

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"

	"keyward/internal/diag"

	"github.com/hashicorp/consul/api"
)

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
func (e environment) credential(option string) (secret string, name diag.Text, err error) {
	var source string
	switch file := e[api.HTTPTokenFileEnvName]; {
	case option != "":
		return option, diag.Plain("mgmt_token"), nil
	case file != "":
		content, err := os.ReadFile(file)
		if err != nil {
			return "", name, fmt.Errorf("%s: %w", api.HTTPTokenFileEnvName, err)
		}
		secret, source = strings.TrimSpace(string(content)), api.HTTPTokenFileEnvName
	}
	if secret == "" {
		secret, source = strings.TrimSpace(e[api.HTTPTokenEnvName]), api.HTTPTokenEnvName
	}
	if strings.ContainsFunc(secret, unicode.IsControl) {
		return "", name, fmt.Errorf("%s holds several lines; it must be one secret", source)
	}
	return secret, diag.Either("mgmt_token (from "+source+")", "token in "+source), nil
}

// address is where an agent listens: on a socket, or at a host.
type address struct{ scheme, host, port, prefix, socket string }

func (a address) String() string { return cmp.Or(a.socket, net.JoinHostPort(a.host, a.port)) }

var wellKnownPorts = map[string]string{"http": "80", "https": "443"}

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
		const forms = "HOST, HOST:PORT, https://HOST:PORT or unix:///PATH"
		return address{}, fmt.Errorf("%s is not an address; write %s", source, forms)
	}
	return address{scheme: u.Scheme, host: u.Hostname(), port: u.Port(), prefix: strings.TrimSuffix(u.Path, "/")}, nil
}

// givenAddress takes from the option url what the option host does not say.
func givenAddress(o Options) (address, error) {
	base, err := parseAddress(o.URL, "url")
	if err != nil || o.Host == "" {
		return base, err
	}
	a, err := parseAddress(o.Host, "host")
	a.scheme, a.port, a.prefix = cmp.Or(a.scheme, base.scheme), cmp.Or(a.port, base.port), cmp.Or(a.prefix, base.prefix)
	return a, err
}

// address reads a variable only where the options leave room for it, so an invalid one
// does not stop a task that overrides it.
func (e environment) address(o Options) (address, error) {
	a, err := givenAddress(o)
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
	if o.Host == "" && o.URL == "" {
		a.host, a.prefix = fallback.host, fallback.prefix
		if o.Port == 0 {
			a.socket = fallback.socket
		}
		if fallback.host != "" { // as the CLI reads it
			fallback.port = cmp.Or(fallback.port, wellKnownPorts[a.scheme])
		}
	}
	a.host = cmp.Or(a.host, "localhost")
	a.port = cmp.Or(a.port, fallback.port, "8500")
	return a, nil
}

package consul

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/hashicorp/consul/api"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/diag/interrupt"
)

// This file puts a failed request into words that name the cause and the fix.

// These are the ways in which tasks and commands say how to reach the agent.
var (
	addressOptions = diag.Either("host and port", api.HTTPAddrEnvName)
	tokenOption    = diag.Either("mgmt_token", api.HTTPTokenEnvName)
	caOption       = diag.Either("ca_path", api.HTTPCAFile)
	certOption     = diag.Either("client_cert", api.HTTPClientCert)
	keyOption      = diag.Either("client_key", api.HTTPClientKey)
	headersOption  = diag.Either("headers", "--header")
	timeoutOption  = diag.Option("timeout")
)

// tlsFault is a way in which the two ends disagree about TLS.
type tlsFault int

const (
	noTLSFault tlsFault = iota
	wantsHTTPS
	wantsHTTP
	unknownCA
	wantsClientCert
)

// tlsFaultOf goes by the text of an error where Go's libraries give it no type.
func tlsFaultOf(err error) tlsFault {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case strings.Contains(text, "HTTP request to an HTTPS server"),
		strings.Contains(text, `malformed HTTP response "\x15\x03`):
		return wantsHTTPS
	case errors.Is(err, http.ErrSchemeMismatch):
		return wantsHTTP
	case unverified:
		return unknownCA
	case strings.Contains(text, "remote error: tls:"):
		return wantsClientCert
	}
	return noTLSFault
}

var tlsAdvice = map[tlsFault]diag.Text{
	noTLSFault: {},
	wantsHTTPS: diag.Textf("it expects HTTPS; set %s", diag.Either("scheme: https", api.HTTPSSLEnvName+"=true")),
	wantsHTTP: diag.Textf("it speaks plain HTTP on this port; %s, or give the port of its HTTPS listener",
		diag.Either("set scheme: http", "use http:// and unset "+api.HTTPSSLEnvName)),
	unknownCA: diag.Textf("set %s to the CA that signed its certificate, and %s if that names another host",
		caOption, diag.Either("tls_server_name", api.HTTPTLSServerName)),
	wantsClientCert: diag.Textf("it wants a client certificate that its CA has signed; set %s and %s",
		certOption, keyOption),
}

// explain adds waited, which says how long we tried, where that matters.
func (c *Client) explain(err error, waited diag.Text) diag.Text {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	status, answered := errors.AsType[api.StatusError](err)
	_, garbled := errors.AsType[*json.SyntaxError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case tlsFaultOf(err) != noTLSFault:
		return diag.Textf("TLS with the agent at %s failed (%v): %s", c.address, err, tlsAdvice[tlsFaultOf(err)])
	case answered:
		return diag.Textf("%s%s", c.explainStatus(status), waited)
	case garbled, errors.Is(err, errWrongShape):
		return diag.Textf("%v", c.notConsul())
	case errors.Is(err, errNoAccessor):
		return diag.Textf("%v", err)
	case operation != nil && operation.Op == "dial":
		// Playbooks match on the start of this message.
		return diag.Textf("Could not connect to consul agent at %s, error was %v%s; "+
			"check %s, and that the agent runs", c.address, err, waited, addressOptions)
	case errors.Is(err, context.DeadlineExceeded):
		return diag.Textf("the agent at %s did not answer%s; check it, or raise %s", c.address, waited, timeoutOption)
	case errors.Is(err, context.Canceled):
		return diag.Textf("%v", interrupt.ErrStopped)
	}
	return diag.Textf("the connection to the agent at %s broke: %v%s", c.address, err, waited)
}

func (c *Client) explainStatus(status api.StatusError) diag.Text {
	body := shorten(strings.ToValidUTF8(status.Body, "?"))
	forbidden := status.Code == http.StatusForbidden
	feature, isTooOld := refusedFeature(body)
	switch {
	case says(status, "ACL support disabled"):
		return diag.Textf("ACLs are off on the agent at %s (ACL support disabled); "+
			"set acl { enabled = true } in its configuration and restart it", c.address)
	case lacksReplicationToken(status):
		return diag.Plain("reading or changing local tokens, auth methods and binding rules " + needsReplicationToken)
	case isGatewayRefusal(status):
		return c.explainGateway(status)
	case forbidden && agentRestriction.MatchString(body):
		return diag.Textf("the agent at %s turned the request away because of its http_config (%s); use another agent",
			c.address, body)
	case forbidden && says(status, "ACL not found"):
		return diag.Textf("%v", c.unknownCaller())
	case forbidden && c.secret == "":
		return diag.Textf("Consul refused a request without a token (%s); set %s",
			body, diag.Either("mgmt_token or "+api.HTTPTokenEnvName, api.HTTPTokenEnvName))
	case forbidden:
		return diag.Textf(`Consul refused the %s (%s); reading ACLs takes acl = "read", and changing them acl = "write"`,
			c.credential, body)
	case says(status, "No path to datacenter") && c.datacenter != "":
		return diag.Textf("%s: the agent at %s has no path to %q; "+
			"check its spelling, and that the datacenters are joined", diag.Option("datacenter"), c.address, c.datacenter)
	case isTooOld:
		return diag.Textf("%s needs Consul %s or later; upgrade the server, or leave it out",
			feature.Name, feature.Needs.Since)
	case body == "":
		return diag.Textf("the agent at %s answered %d", c.address, status.Code)
	}
	return diag.Textf("the agent at %s answered %d: %s", c.address, status.Code, body)
}

// shorten cuts a long answer at a space, so that no secret is cut in half and so escapes masking.
func shorten(body string) string {
	const maxShown = 500
	if len(body) <= maxShown {
		return body
	}
	lastSpace := strings.LastIndexByte(body[:maxShown], ' ')
	return body[:max(0, lastSpace)] + " ..."
}

var unknownField = regexp.MustCompile(`unknown field "(\w+)"`)

// refusedFeature returns the feature behind a field that an older server has refused.
func refusedFeature(body string) (acl.Feature, bool) {
	match := unknownField.FindStringSubmatch(body)
	if match == nil {
		return acl.Feature{}, false
	}
	return acl.FeatureInJSON(match[1])
}

func (c *Client) unknownCaller() error {
	if c.secret == "" {
		return diag.Errorf("the %s has no token, and Consul at %s does not know the agent's default one (%w); "+
			"set %s", diag.Run, c.address, errUnknownCaller, tokenOption)
	}
	return diag.Errorf("the %s is not known to Consul at %s (%w): it is wrong, expired or deleted, "+
		"or the cluster is not bootstrapped yet", c.credential, c.address, errUnknownCaller)
}

func (c *Client) notConsul() error {
	return diag.Errorf("what listens at %s does not answer as a Consul agent does; check %s", c.address, addressOptions)
}

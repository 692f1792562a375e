package consul

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/hashicorp/consul/api"

	"keyward/internal/acl"
)

// This file puts a failed request into words that name the cause and the fix.

func tlsAdvice(err error) string {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case strings.Contains(text, "HTTP request to an HTTPS server"),
		strings.Contains(text, `malformed HTTP response "\x15\x03`):
		return "it expects HTTPS; set scheme: https"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it speaks plain HTTP on this port; set scheme: http, or give the port of its HTTPS listener"
	case unverified:
		return "set ca_path to the CA that signed its certificate, and tls_server_name if that names another host"
	case strings.Contains(text, "remote error: tls:"):
		return "it wants a client certificate that its CA has signed; set client_cert and client_key"
	}
	return ""
}

// explain adds waited, which says how long we tried, where that matters.
func (c *Client) explain(err error, waited string) string {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	status, answered := errors.AsType[api.StatusError](err)
	_, garbled := errors.AsType[*json.SyntaxError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case tlsAdvice(err) != "":
		return fmt.Sprintf("TLS with the agent at %s failed (%v): %s", c.address, err, tlsAdvice(err))
	case answered:
		return c.explainStatus(status) + waited
	case garbled, errors.Is(err, errWrongShape):
		return c.notConsul().Error()
	case errors.Is(err, errNoAccessor):
		return err.Error()
	case operation != nil && operation.Op == "dial":
		// Playbooks match on the start of this message.
		return fmt.Sprintf("Could not connect to consul agent at %s, error was %v%s; "+
			"check host and port, and that the agent runs", c.address, err, waited)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the agent at %s did not answer%s; check it, or raise timeout", c.address, waited)
	case errors.Is(err, context.Canceled):
		return "the task was stopped"
	}
	return fmt.Sprintf("the connection to the agent at %s broke: %v%s", c.address, err, waited)
}

func (c *Client) explainStatus(status api.StatusError) string {
	body := shorten(strings.ToValidUTF8(status.Body, "?"))
	forbidden := status.Code == http.StatusForbidden
	feature, isTooOld := refusedFeature(body)
	switch {
	case says(status, "ACL support disabled"):
		return fmt.Sprintf("ACLs are off on the agent at %s (ACL support disabled); "+
			"set acl { enabled = true } in its configuration and restart it", c.address)
	case lacksReplicationToken(status):
		return "reading or changing local tokens, auth methods and binding rules " + needsReplicationToken
	case isGatewayRefusal(status):
		return c.explainGateway(status)
	case forbidden && agentRestriction.MatchString(body):
		return fmt.Sprintf("the agent at %s turned the request away because of its http_config (%s); use another agent",
			c.address, body)
	case forbidden && says(status, "ACL not found"):
		return c.unknownCaller().Error()
	case forbidden && c.secret == "":
		return fmt.Sprintf("Consul refused a request without a token (%s); set mgmt_token or %s", body, api.HTTPTokenEnvName)
	case forbidden:
		return fmt.Sprintf(`Consul refused the %s (%s); reading ACLs takes acl = "read", and changing them acl = "write"`,
			c.credential, body)
	case says(status, "No path to datacenter") && c.datacenter != "":
		return fmt.Sprintf("datacenter: the agent at %s has no path to %q; "+
			"check its spelling, and that the datacenters are joined", c.address, c.datacenter)
	case isTooOld:
		return fmt.Sprintf("%s needs Consul %s or later; upgrade the server, or leave it out",
			feature.Name, feature.Needs.Since)
	}
	return strings.TrimSuffix(fmt.Sprintf("the agent at %s answered %d: %s", c.address, status.Code, body), ": ")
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
		return fmt.Errorf("the task has no token, and Consul at %s does not know the agent's default one (%w); "+
			"set mgmt_token", c.address, errUnknownCaller)
	}
	return fmt.Errorf("the %s is not known to Consul at %s (%w): it is wrong, expired or deleted, "+
		"or the cluster is not bootstrapped yet", c.credential, c.address, errUnknownCaller)
}

func (c *Client) notConsul() error {
	return fmt.Errorf("what listens at %s does not answer as a Consul agent does; check host and port", c.address)
}

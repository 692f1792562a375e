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

// requestError is a failed request, in words for the user.
type requestError struct {
	cause   error
	message string
	// unconfirmed is true if an attempt at a write went without a clear answer.
	unconfirmed bool
}

func (e *requestError) Error() string { return e.message }
func (e *requestError) Unwrap() error { return e.cause }

func (e *requestError) Is(target error) bool { return e.unconfirmed && target == acl.ErrUnconfirmed }

var (
	errNoAccessor    = errors.New("a legacy token has no accessor yet, which after an upgrade can take Consul minutes; run the task again later")
	errUnknownCaller = errors.New("ACL not found")
	errWrongShape    = errors.New("the answer is not what Consul gives")

	// Consul answers 500 both to a passing fault and to bad input, so its words decide.
	passing = regexp.MustCompile(`(?i)^$|no cluster leader|legacy mode|leadership|not the leader|not ready for consistent|no known consul servers|` +
		`rpc error getting client|\bEOF$|connection (refused|reset)|broken pipe|i/o (timeout|deadline)|(session|raft is already) shutdown|` +
		`stream closed|timed out enqueuing|rate limit|no server currently reachable`)
	rejected = regexp.MustCompile(`(?i)invalid|failed to parse|no such|cannot|not permitted|immutable|already|disabled|must |required|` +
		`unknown|compilation|decoding|no path to|error checking`)
	unknownField = regexp.MustCompile(`unknown field "(\w+)"`)
)

func statusOf(err error) int {
	status, _ := errors.AsType[api.StatusError](err)
	return status.Code
}

// says reports whether the server refused with one of the given texts.
func says(err error, texts ...string) bool {
	status, _ := errors.AsType[api.StatusError](err)
	for _, text := range texts {
		if strings.Contains(strings.ToLower(status.Body), strings.ToLower(text)) {
			return true
		}
	}
	return false
}

// isMissing is true for a missing object, and for an unknown caller.
func isMissing(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusForbidden && says(err, "ACL not found")
}

func lacksReplicationToken(err error) bool {
	return says(err, "Token replication is required", "Local tokens are disabled")
}

func isTaken(err error) bool { return says(err, "already exists", "already in use") }

// classify tells whether a fault may pass, and whether the server may have acted all the same.
func classify(err error, read bool) (transient, unanswered bool) {
	status, answered := errors.AsType[api.StatusError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	_, garbled := errors.AsType[*json.SyntaxError](err)
	switch {
	case status.Code == http.StatusTooManyRequests:
		return true, false
	case status.Code == http.StatusInternalServerError && passing.MatchString(status.Body):
		return true, true
	case status.Code == http.StatusInternalServerError:
		return read && !rejected.MatchString(status.Body), !rejected.MatchString(status.Body)
	case answered:
		gateway := status.Code >= http.StatusBadGateway && status.Code <= http.StatusGatewayTimeout
		return gateway, gateway
	case dns != nil:
		return !dns.IsNotFound, false
	case tlsAdvice(err) != "":
		return false, false
	case operation != nil && operation.Op == "dial":
		return true, false
	}
	return !garbled && !errors.Is(err, errWrongShape), true
}

func tlsAdvice(err error) string {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case strings.Contains(text, "HTTP request to an HTTPS server"), strings.Contains(text, `malformed HTTP response "\x15\x03`):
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

func (c *Client) explain(err error, timedOut bool) string {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	waited := ""
	if timedOut {
		waited = fmt.Sprintf(" (gave up after timeout: %g seconds)", c.timeout.Seconds())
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
		return fmt.Sprintf("Could not connect to consul agent at %s, error was %v%s; check host and port, and that the agent runs", c.address, err, waited)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the agent at %s did not answer%s; check it, or raise timeout", c.address, waited)
	case errors.Is(err, context.Canceled):
		return "the task was stopped"
	}
	return fmt.Sprintf("the connection to the agent at %s broke: %v%s", c.address, err, waited)
}

// fieldsSince names the option behind each field that an older server refuses.
var fieldsSince = map[string]string{
	"NodeIdentities": "node_identities needs Consul 1.8.1", "TokenLocality": "token_locality needs Consul 1.8.1",
	"DisplayName": "display_name needs Consul 1.8.0", "MaxTokenTTL": "max_token_ttl needs Consul 1.8.0",
	"TemplatedPolicies": "templated_policies needs Consul 1.17.0", "BindVars": "bind_vars needs Consul 1.17.0",
}

func (c *Client) explainStatus(status api.StatusError) string {
	const shown = 500
	body := strings.ToValidUTF8(status.Body, "?")
	if len(body) > shown { // cut at a space, so that no secret is left half masked
		body = body[:max(0, strings.LastIndexByte(body[:shown], ' '))] + " ..."
	}
	field := unknownField.FindStringSubmatch(body)
	switch {
	case says(status, "ACL support disabled"):
		return fmt.Sprintf("ACLs are off on the agent at %s (ACL support disabled); set acl { enabled = true } in its configuration and restart it", c.address)
	case lacksReplicationToken(status):
		return "reading or changing local tokens, auth methods and binding rules " + needsReplicationToken
	case status.Code == http.StatusForbidden && says(status, "ACL not found"):
		return c.unknownCaller().Error()
	case status.Code == http.StatusForbidden && c.secret == "":
		return fmt.Sprintf("Consul refused a request without a token (%s); set mgmt_token or %s", body, api.HTTPTokenEnvName)
	case status.Code == http.StatusForbidden:
		return fmt.Sprintf(`Consul refused the %s (%s); reading ACLs takes acl = "read", and changing them acl = "write"`, c.credential, body)
	case says(status, "No path to datacenter") && c.datacenter != "":
		return fmt.Sprintf("datacenter: the agent at %s has no path to %q; check its spelling, and that the datacenters are joined", c.address, c.datacenter)
	case field != nil && fieldsSince[field[1]] != "":
		return fieldsSince[field[1]] + " or later; upgrade the server, or leave it out"
	}
	return strings.TrimSuffix(fmt.Sprintf("the agent at %s answered %d: %s", c.address, status.Code, body), ": ")
}

func (c *Client) unknownCaller() error {
	if c.secret == "" {
		return fmt.Errorf("the task has no token, and Consul at %s does not know the agent's default one (%w); set mgmt_token", c.address, errUnknownCaller)
	}
	return fmt.Errorf("the %s is not known to Consul at %s (%w): it is wrong, expired or deleted, or the cluster is not bootstrapped yet",
		c.credential, c.address, errUnknownCaller)
}

func (c *Client) notConsul() error {
	return fmt.Errorf("what listens at %s does not answer as a Consul agent does; check host and port", c.address)
}

package consul

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/consul/api"

	"keyward/internal/diag"
	"keyward/internal/diag/redact"
)

// This file is about a gateway or proxy in front of the agent.

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// shortestHidden keeps a value such as "1" or "true" from being masked in every message.
const shortestHidden = 8

// readHeaders checks the option "headers", and hides its values.
func readHeaders(given map[string]string, secrets *redact.Secrets) (http.Header, error) {
	for _, value := range given {
		// A value such as "Bearer x" has a secret in one of its words.
		for _, secret := range append(strings.Fields(value), value) {
			if len(secret) >= shortestHidden {
				secrets.Hide(secret)
			}
		}
	}
	headers := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value := strings.TrimSpace(given[name]); {
		case !headerName.MatchString(name):
			return nil, diag.Errorf("%s: one of the names has a space, a colon or the like; "+
				"give each name apart from its value", headersOption)
		case strings.EqualFold(name, "X-Consul-Token"):
			return nil, diag.Errorf("%s: %s is Consul's own; give that secret as %s", headersOption, name, tokenOption)
		case value == "":
			return nil, diag.Errorf("%s: %s is empty (an unset variable?); give a value, or leave it out", headersOption, name)
		case strings.ContainsFunc(value, unicode.IsControl):
			return nil, diag.Errorf("%s: %s holds several lines; a header's value is one line", headersOption, name)
		default:
			headers.Set(name, value)
		}
	}
	return headers, nil
}

// withHeaders adds headers to every request.
type withHeaders struct {
	http.RoundTripper
	headers http.Header
}

func (w withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, w.headers)
	if host := w.headers.Get("Host"); host != "" {
		r.Host = host
	}
	return w.RoundTripper.RoundTrip(r)
}

// consulRefusal matches all that Consul itself says with the status 401 or 403.
var consulRefusal = regexp.MustCompile(
	`^(rpc error making call: )*(Permission denied|Cannot resolve root ACL|ACL )|ACL not found`)

// agentRestriction matches the refusals that come from the agent's http_config, and have nothing to do with ACLs.
var agentRestriction = regexp.MustCompile(`^(Endpoint is blocked|Access is restricted)`)

// turnsAway reports whether a status is one with which gateways refuse a request, or send it to a sign-in page.
func turnsAway(code int) bool {
	isRedirect := code >= http.StatusMultipleChoices && code < http.StatusBadRequest
	return isRedirect || code == http.StatusUnauthorized || code == http.StatusForbidden ||
		code == http.StatusProxyAuthRequired
}

func isGatewayRefusal(status api.StatusError) bool {
	isConsuls := consulRefusal.MatchString(status.Body) || agentRestriction.MatchString(status.Body)
	return turnsAway(status.Code) && !isConsuls
}

func (c *Client) explainGateway(status api.StatusError) diag.Text {
	answer := fmt.Sprint(status.Code)
	if body := strings.Join(strings.Fields(status.Body), " "); body != "" && !strings.HasPrefix(body, "<") {
		answer += ": " + shorten(body)
	}
	return diag.Textf("a gateway or proxy at %s turned the request away before it reached Consul (it answered %s); "+
		"give what the gateway asks for in %s, %s or %s, or use the address of the agent itself",
		c.address, answer, headersOption, api.HTTPAuthEnvName, certOption)
}

package consul

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/hashicorp/consul/api"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// requestError is a failed request, in words for the user.
type requestError struct {
	cause   error
	message diag.Text
	// unconfirmed is true if an attempt at a write went without a clear answer.
	unconfirmed bool
}

func (e *requestError) Error() string { return e.message.String() }

// For returns the message.
func (e *requestError) For(audience diag.Audience) string { return e.message.For(audience) }
func (e *requestError) Unwrap() error                     { return e.cause }

func (e *requestError) Is(target error) bool { return e.unconfirmed && target == acl.ErrUnconfirmed }

var (
	errNoAccessor = errors.New("a legacy token has no accessor yet, " +
		"which after an upgrade can take Consul minutes; run the task again later")
	errRateLimited   = errors.New("the server limits the rate of writes")
	errUnknownCaller = errors.New("ACL not found")
	errWrongShape    = errors.New("the answer is not what Consul gives")
)

// Consul answers 500 both to a failure that will pass and to invalid input, so the text of the answer decides.
var (
	passingFailure = regexp.MustCompile(`(?i)^$|no cluster leader|legacy mode|leadership|not the leader|` +
		`not ready for consistent|no known consul servers|rpc error getting client|\bEOF$|` +
		`connection (refused|reset)|broken pipe|i/o (timeout|deadline)|(session|raft is already) shutdown|` +
		`stream closed|timed out enqueuing|rate limit|no server currently reachable|` +
		`raft leader not found`)
	// The server has tried to fetch an auth method's keys, and quotes what went wrong with that.
	failedFetch  = regexp.MustCompile(`(?i)invalid auth method|error checking (jwks|oidc)`)
	invalidInput = regexp.MustCompile(`(?i)invalid|failed to parse|no such|cannot|not permitted|immutable|` +
		`already|disabled|must |required|unknown|compilation|decoding|no path to|error checking`)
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

// isRefusal is true if the server has no such route, or will not show it to the caller.
func isRefusal(err error) bool {
	switch statusOf(err) {
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		return true
	}
	return false
}

func lacksReplicationToken(err error) bool {
	return says(err, "Token replication is required", "Local tokens are disabled")
}

// isRateLimit is true for a request that the server has turned away without acting on it.
func isRateLimit(err error) bool {
	return statusOf(err) == http.StatusTooManyRequests || says(err, "rate limit exceeded")
}

func isTaken(err error) bool { return says(err, "already exists", "already in use") }

// classify says whether a failure may pass, and whether the server may have acted in spite of it.
func classify(err error, isRead bool) (transient, unanswered bool) {
	status, answered := errors.AsType[api.StatusError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	_, garbled := errors.AsType[*json.SyntaxError](err)
	switch {
	case isRateLimit(err):
		return true, false
	case status.Code == http.StatusInternalServerError && failedFetch.MatchString(status.Body):
		return false, false
	case status.Code == http.StatusInternalServerError && passingFailure.MatchString(status.Body):
		return true, true
	case status.Code == http.StatusInternalServerError:
		unexplained := !invalidInput.MatchString(status.Body)
		return isRead && unexplained, unexplained
	case answered:
		gateway := status.Code >= http.StatusBadGateway && status.Code <= http.StatusGatewayTimeout
		return gateway, gateway
	case dns != nil:
		return !dns.IsNotFound, false
	case tlsFaultOf(err) != noTLSFault:
		return false, false
	case operation != nil && operation.Op == "dial":
		return true, false
	}
	return !garbled && !errors.Is(err, errWrongShape), true
}

// Package requestlog logs each HTTP request's method, path, status and time.
// It never sees a header or a body, and it shows neither a query nor a UUID.
package requestlog

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"keyward/internal/diag/redact"
)

// Wrap returns a transport that logs each request. If log is nil, it returns the transport as it is.
// describe gives the method and as much of the path as may be shown.
func Wrap(next http.RoundTripper, log func(line string), describe func(*http.Request) string) http.RoundTripper {
	if log == nil {
		return next
	}
	return transport{next, log, describe}
}

// Path describes a request by its method and its whole path.
func Path(request *http.Request) string { return request.Method + " " + request.URL.Path }

type transport struct {
	next     http.RoundTripper
	log      func(string)
	describe func(*http.Request) string
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := t.next.RoundTrip(request)
	status := "no answer"
	if err == nil {
		status = strconv.Itoa(response.StatusCode)
	}
	// An ID may be a secret that was given in the wrong place, and nobody has told us so yet.
	call := redact.UUID.ReplaceAllString(t.describe(request), redact.Mask)
	t.log(fmt.Sprintf("%s: %s in %.1f ms", call, status, time.Since(start).Seconds()*1000))
	return response, err
}

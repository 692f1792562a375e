package harness

import (
	"bytes"
	"fmt"
	"net/http"
)

// Snapshot saves the state of a server that is OnDisk.
func (a *Agent) Snapshot() []byte {
	a.tb.Helper()
	status, answer := a.Try(a.Root, "GET", "/v1/snapshot", nil)
	Equal(a.tb, "the status of saving a snapshot", status, http.StatusOK)
	return []byte(answer.Raw)
}

// Restore puts the server back into a saved state.
func (a *Agent) Restore(snapshot []byte) {
	a.tb.Helper()
	url := fmt.Sprintf("http://127.0.0.1:%d/v1/snapshot", a.HTTPPort)
	request, err := http.NewRequestWithContext(a.tb.Context(), http.MethodPut, url, bytes.NewReader(snapshot))
	Must(a.tb, err)
	request.Header.Set("X-Consul-Token", a.Root)
	response, err := client.Do(request)
	Must(a.tb, err)
	defer response.Body.Close()
	Equal(a.tb, "the status of restoring a snapshot", response.StatusCode, http.StatusOK)
}

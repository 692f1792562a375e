package diag

import (
	"errors"

	"keyward/internal/diag/redact"
)

// Report is shared by every step of one task or command. It collects the problems that
// the steps find, and the secrets that they come across.
type Report struct {
	Problems List
	Secrets  redact.Secrets
	// Log takes a line about each request. It is nil unless the user has asked for those.
	Log func(line string)
	// Notify, unless it is nil, shows a line while the work goes on.
	Notify func(line string)
}

// ErrReported says that work stopped because of errors that are in the Report.
var ErrReported = errors.New("the input has errors")

// Err returns ErrReported if any error has been reported, and nil otherwise.
func (r *Report) Err() error {
	if r.Problems.HasErrors() {
		return ErrReported
	}
	return nil
}

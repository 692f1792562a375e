// Package selfcheck lets the binary check its own file while it starts to work. Until the check has passed,
// the process may only read. So whatever writes to a server, to a file or to the output calls Wait first.
package selfcheck

import (
	"io"
	"sync"
)

var running sync.WaitGroup

// Start runs a check, which must end the process if it fails.
func Start(check func()) { running.Go(check) }

// Wait returns once the check has passed, or at once if there is none.
func Wait() { running.Wait() }

// Writer holds back what is written to it until then.
type Writer struct{ Next io.Writer }

func (w Writer) Write(data []byte) (int, error) {
	Wait()
	return w.Next.Write(data)
}

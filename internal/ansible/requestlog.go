package ansible

import (
	"sync"

	"keyward/internal/diag"
)

const (
	// logVerbosity is that of -vvv, from which a task logs its requests.
	logVerbosity = 3
	// requestLogField has that log in the result. The action plugin shows it, and takes it out.
	requestLogField = "request_log"
)

// requestLog keeps the lines until the task ends, by when all its secrets are known.
type requestLog struct {
	mutex sync.Mutex
	kept  []string
}

func (l *requestLog) add(line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.kept = append(l.kept, line)
}

func (l *requestLog) lines(clean func(string) string) (lines []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, line := range l.kept {
		lines = append(lines, diag.OneLine(clean(line)))
	}
	return lines
}

package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
)

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && isatty.IsTerminal(file.Fd())
}

// canAsk reports whether somebody would see a question, and could answer it.
func (p Program) canAsk() bool { return isTerminal(p.Stdin) && isTerminal(p.Stderr) }

func takesEscapeCodes(stream io.Writer) bool {
	return isTerminal(stream) && os.Getenv("TERM") != "dumb"
}

func usesColour(stream io.Writer) bool {
	return takesEscapeCodes(stream) && os.Getenv("NO_COLOR") == ""
}

const (
	progressInterval = time.Second
	clearLine        = "\r\x1b[K"
)

// showProgress keeps one line on a terminal up to date while work goes on, and clears it when stop is called.
func (s *session) showProgress(status func() string) (stop func()) {
	if !takesEscapeCodes(s.Stderr) || s.report.Log != nil {
		return func() {}
	}
	start := time.Now()
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				fmt.Fprint(s.Stderr, clearLine)
				return
			case <-time.After(progressInterval):
				fmt.Fprintf(s.Stderr, "%s%s (%v)", clearLine, status(), time.Since(start).Round(time.Second))
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

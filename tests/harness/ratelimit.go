package harness

import (
	"net/http"
	"sync"
	"time"
)

// RateLimit turns a write away, as a server does, unless some time has passed since the last one.
func RateLimit(interval time.Duration) Meddler {
	var mutex sync.Mutex
	var lastWrite time.Time
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mutex.Lock()
		defer mutex.Unlock()
		if (Request{Method: r.Method}).IsWrite() {
			if time.Since(lastWrite) < interval {
				http.Error(w, "rate limit exceeded, try again later", http.StatusServiceUnavailable)
				return
			}
			lastWrite = time.Now()
		}
		server.ServeHTTP(w, r)
	}
}

// Package interrupt lets a run end at once while it computes, although the computation never looks at a context.
package interrupt

import (
	"context"

	"keyward/internal/diag"
)

// ErrStopped is the error of work that was told to stop.
var ErrStopped = diag.Errorf("the %s was stopped", diag.Run)

// Compute returns the result of some work, or ErrStopped as soon as the context ends. The work then goes on
// until the process ends, so it must have no effect outside itself, and use nothing that the caller goes on using.
func Compute[T any](ctx context.Context, work func() T) (result T, err error) {
	results, panics := make(chan T, 1), make(chan any, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				panics <- cause
			}
		}()
		results <- work()
	}()
	select {
	case result = <-results:
		return result, nil
	case cause := <-panics:
		panic(cause) // the caller may have a lock to release, and secrets to mask
	case <-ctx.Done():
		return result, ErrStopped
	}
}

// Reporting is Compute for work that has a report of its own, which is added to the caller's if the work ends.
func Reporting[T any](ctx context.Context, report *diag.Report, work func(*diag.Report) T) (T, error) {
	own := &diag.Report{}
	result, err := Compute(ctx, func() T { return work(own) })
	if err == nil {
		report.Problems.Add(own.Problems...)
		report.Secrets.Include(&own.Secrets)
	}
	return result, err
}

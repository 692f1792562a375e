package consul

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/semaphore"

	"keyward/internal/diag/interrupt"
)

// pacer keeps a task's writes from competing for a rate that the server limits. Once one has been turned away, they
// take turns, and the timeout of each starts with its turn. Otherwise an unlucky one could lose until its time was up.
type pacer struct {
	turn *semaphore.Weighted
	// inTurn is how many more writes must go through at once before they run side by side again.
	inTurn atomic.Int32
}

// writesInTurn is where that count starts. So a limit that single writes do not reach costs little.
const writesInTurn = 16

func newPacer() *pacer { return &pacer{turn: semaphore.NewWeighted(1)} }

func (p *pacer) isLimited() bool { return p.inTurn.Load() > 0 }

// do makes one write. If that is told to stop at the rate limit, it must return errRateLimited there.
func (p *pacer) do(ctx context.Context, write func(stopAtRateLimit bool) error) error {
	if !p.isLimited() {
		if err := write(true); !errors.Is(err, errRateLimited) {
			return err
		}
		p.inTurn.Store(writesInTurn)
	}

	if p.turn.Acquire(ctx, 1) != nil {
		return interrupt.ErrStopped
	}
	defer p.turn.Release(1)
	if err := write(true); !errors.Is(err, errRateLimited) {
		p.inTurn.Add(-1)
		return err
	}
	p.inTurn.Store(writesInTurn)
	return write(false)
}

// waitsAfter returns the pauses between the attempts at a request. Those after a rate limit grow slowly,
// because the time from when the server would take a write until we send it is lost.
func waitsAfter(isRateLimit bool) *backoff.ExponentialBackOff {
	waits := &backoff.ExponentialBackOff{
		InitialInterval:     25 * time.Millisecond,
		RandomizationFactor: 0.5,
		Multiplier:          2,
		MaxInterval:         time.Second,
	}
	if isRateLimit {
		waits.InitialInterval, waits.Multiplier = 10*time.Millisecond, 1.1
	}
	return waits
}

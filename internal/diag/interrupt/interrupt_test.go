package interrupt_test

import (
	"context"
	"errors"
	"testing"

	"keyward/internal/diag/interrupt"
)

func TestWorkThatNeverEndsIsLeftBehind(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	_, err := interrupt.Compute(ctx, func() bool {
		stop()
		<-t.Context().Done()
		return true
	})
	if !errors.Is(err, interrupt.ErrStopped) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("got %v", cause)
		}
	}()
	_, _ = interrupt.Compute(t.Context(), func() bool { panic("broken") })
}

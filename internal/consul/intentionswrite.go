package consul

import (
	"context"
	"net/http"
	"time"

	"github.com/hashicorp/consul/api"

	"keyward/internal/diag"
	"keyward/internal/diag/interrupt"
	"keyward/internal/mesh"
)

// WriteIntentions writes an entry with check-and-set. If somebody else has written it meanwhile,
// it makes the same changes to theirs, for up to the timeout.
func (c *Client) WriteIntentions(ctx context.Context, write mesh.Write) error {
	deadline, waits := time.Now().Add(c.timeout), waitsAfter(true)
	for attempt := 0; len(write.Changes) > 0; attempt++ {
		isStored, err := c.swapEntry(ctx, write.Entry())
		if isStored || err != nil {
			return c.explainIntentions(err, write.Destination)
		}
		if time.Now().After(deadline) {
			return diag.Errorf("others have kept writing the intentions for %q for %s seconds; raise %s",
				write.Destination, timeoutOption.Is(c.timeout.Seconds()), timeoutOption)
		}
		if attempt > 0 && pause(ctx, waits.NextBackOff()) != nil {
			return interrupt.ErrStopped
		}
		fresh, err := c.readEntry(ctx, write.Destination)
		if err != nil {
			return err
		}
		if write, err = write.Rebase(fresh); err != nil {
			return err
		}
	}
	return nil
}

// rawEntry is sent as Keyward has it, and not as the library does, which would drop the fields that it does not know.
type rawEntry struct {
	api.ConfigEntry
	entry *mesh.Entry
}

func (e rawEntry) MarshalJSON() ([]byte, error) { return e.entry.MarshalJSON() }

// swapEntry returns false if the stored entry does not have the index. It is safe to repeat after a lost answer.
func (c *Client) swapEntry(ctx context.Context, entry *mesh.Entry) (isStored bool, err error) {
	r := request{method: http.MethodPut, before: c.keepLockFresh}
	r.post = func(options *api.WriteOptions) (_ any, err error) {
		if entry.IsEmpty() {
			isStored, _, err = c.api.ConfigEntries().DeleteCAS(mesh.EntryKind, entry.Destination, entry.Index, options)
		} else {
			isStored, _, err = c.api.ConfigEntries().CAS(rawEntry{entry: entry}, entry.Index, options)
		}
		return nil, err
	}
	err = c.pacer.do(ctx, func(stopAtRateLimit bool) error {
		r.stopAtRateLimit = stopAtRateLimit
		_, err := c.do(ctx, r)
		return err
	})
	return isStored, err
}

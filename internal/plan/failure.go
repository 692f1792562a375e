package plan

import (
	"fmt"

	"keyward/internal/diag"
)

// Failure is the error of a plan that was not applied in full.
type Failure struct {
	Cause error
	// Failed is the change that could not be made, if the cause is one.
	Failed fmt.Stringer
	// Done lists the changes that were made, and Unconfirmed those whose answer was lost.
	Done, Unconfirmed []fmt.Stringer
	// LeftPlaceholder is true if all that was made is a token with the secret that was asked for.
	LeftPlaceholder bool
}

// Stringers returns changes of any kind as a Failure holds them.
func Stringers[T fmt.Stringer](changes ...T) (list []fmt.Stringer) {
	for _, change := range changes {
		list = append(list, change)
	}
	return list
}

func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) Error() string { return f.For(diag.Task) }

// For gives the cause, and says what was written.
func (f *Failure) For(audience diag.Audience) string {
	cause := diag.Textf("%v", f.Cause).For(audience)
	if f.LeftPlaceholder {
		return cause + ". The new token exists, with no access; run the task again to finish"
	}
	if f.Failed != nil {
		cause = fmt.Sprintf("could not %s: %s", f.Failed, cause)
	}
	state := "Nothing was written"
	if len(f.Done) > 0 {
		state = "Already written: " + diag.Abridge(f.Done, fmt.Stringer.String)
	} else if len(f.Unconfirmed) > 0 {
		state = "Nothing is known to be written"
	}
	if len(f.Unconfirmed) > 0 {
		state += ". Perhaps written: " + diag.Abridge(f.Unconfirmed, fmt.Stringer.String)
	}
	return fmt.Sprintf("%s. %s. Once the cause is fixed, a rerun finishes the job", cause, state)
}

package acl

import "errors"

// Operation is what a change does, in the words of our results.
type Operation string

// The operations.
const (
	Create Operation = "create"
	Update Operation = "update"
	Remove Operation = "remove"
)

// Change takes one object from Before to After. Either is nil where there is none.
type Change struct {
	Before, After Object
}

// Operation says whether the change creates, updates or removes its object.
func (c Change) Operation() Operation {
	switch {
	case c.Before == nil:
		return Create
	case c.After == nil:
		return Remove
	}
	return Update
}

// Object is After, or Before for a removal.
func (c Change) Object() Object {
	if c.After == nil {
		return c.Before
	}
	return c.After
}

func (c Change) String() string { return string(c.Operation()) + " " + Title(c.Object()) }

var (
	// ErrStale says that the estate changed while it was being read.
	ErrStale = errors.New("the ACL objects kept changing while they were read; run the task again")
	// ErrSecretLost says that a token has gone while its secret was on the way to a file.
	ErrSecretLost = errors.New("the server no longer knows a token whose secret goes to a file, " +
		"so somebody has restored a snapshot or deleted it, and other writes may be lost too")
	// ErrUnconfirmed marks the failure of a write that may have been stored all the same.
	ErrUnconfirmed = errors.New("the write may have been stored")
)

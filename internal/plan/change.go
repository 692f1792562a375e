package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
)

// This file has the steps that the specs of all kinds take on their way to a change.

// declaration is something that only one spec may declare. Only its title is ever shown.
type declaration struct{ title, identity string }

// declare notes what a spec identifies its object by. If another spec has done so, it fails and returns false.
func (b *builder) declare(at diag.Path, title, identity string) bool {
	key := declaration{title, identity}
	earlier, isRepeat := b.declared[key]
	file, _ := at.File()
	switch earlierFile, _ := earlier.File(); {
	case !isRepeat:
		b.declared[key] = at
		return true
	case len(earlier.Use()) < len(earlier):
		b.fail(at, "%s is listed twice, here and through %s; keep one", title, earlier.Use())
	case earlierFile != nil && earlierFile != file:
		b.fail(at, "%s is listed twice, here and in %s; keep one", title, earlierFile.Name)
	default:
		b.fail(at, "%s is listed twice; keep one", title)
	}
	return false
}

// planByName plans a spec of a kind with unique names. It deals with repeats and with removal,
// and leaves the rest to planPresent, which gets nil if the object does not exist.
func planByName[T acl.Object](b *builder, h Header, given T, planPresent func(existing T) Effect) Effect {
	name := given.Base().Name
	if !b.declare(h.at("name"), fmt.Sprintf("%s %q", given.Kind(), strings.ToLower(name)), "") {
		return Effect{}
	}
	found, ok := b.findRenamed(h, given)
	if !ok {
		return Effect{}
	}
	if h.Absent {
		return b.settle(h, found, nil)
	}
	existing, _ := found.(T)
	return planPresent(existing)
}

// objectPointer is a pointer to one of the five kinds.
type objectPointer[T any] interface {
	*T
	acl.Object
}

// draft returns a copy of existing with the given fields applied. If existing is nil, it returns a new object.
func draft[T any, P objectPointer[T]](b *builder, h Header, existing, given P, mode acl.LinkMode) P {
	desired := P(new(T))
	if existing == nil {
		desired.Base().ID = b.plannedID()
		acl.Initialize(desired, given, h.Given, mode)
		return desired
	}
	*desired = *existing
	desired.Base().MarkerIsDisplaced = false
	acl.Modify(desired, given, h.Given, mode)
	if b.Request.IsAuthoritative() {
		acl.Reset(desired, acl.Unstated(desired, h.Given))
	}
	if h.renames(existing) {
		desired.Base().Name = given.Base().Name
	}
	return desired
}

// plannedID returns a new temporary ID on each call.
func (b *builder) plannedID() string {
	for {
		b.plannedIDs++
		id := acl.PlannedID(strconv.Itoa(b.plannedIDs))
		// A simulated cluster has such IDs too.
		if !slices.ContainsFunc(acl.Kinds, func(kind acl.Kind) bool { return b.Existing.Get(kind, id) != nil }) {
			return id
		}
	}
}

// orNil turns a nil pointer into a nil Object.
func orNil[T any, P objectPointer[T]](o P) acl.Object {
	if o == nil {
		return nil
	}
	return o
}

// settle records the change from existing to desired, if they differ. Either may be nil.
// desired must be a draft of the builder's own, because it may get an owner here.
func (b *builder) settle(h Header, existing, desired acl.Object) Effect {
	if existing == nil && desired == nil {
		return Effect{}
	}
	if existing != nil && b.listed[existing] {
		b.fail(h.At, "%s is listed twice, under different identities; keep one", acl.Title(existing))
		return Effect{}
	}
	b.listed[existing] = true
	b.listed[desired] = true
	change := acl.Change{Before: existing, After: desired}
	if owner := b.Request.Sync().Owner; owner != "" && desired != nil && CanHaveOwner(desired) {
		desired.Base().Marker.Owner = owner
	}
	if existing != nil && b.Request.IsOneObject() {
		b.requireForResult(existing)
	}
	differs := existing == nil || desired == nil || !acl.Same(existing, desired)
	b.Listed = append(b.Listed, Listed{change, h.At, differs})
	if !differs {
		return Effect{Before: existing, After: existing}
	}
	if desired == nil && acl.BuiltIn(existing) {
		b.fail(h.At, "%s is built in, and Consul will not delete it; clear its links instead", acl.Title(existing))
	}
	// To the user, finishing a placeholder is creating the token.
	if token, ok := existing.(*acl.Token); ok && token.Placeholder && desired != nil {
		change.Before = nil
	}
	b.record(change)
	return Effect{Before: change.Before, After: desired, Operation: change.Operation()}
}

// requireForResult asks for all that a task about one object returns. A policy's list entry lacks only its rules.
func (b *builder) requireForResult(existing acl.Object) {
	if policy, ok := existing.(*acl.Policy); ok && policy.Rules != nil {
		return
	}
	b.requireFullRead(existing)
}

func (b *builder) record(change acl.Change) {
	// An update must keep the fields that we do not know, and a diff must show what is removed.
	// For the removal of a token, its list entry shows enough.
	removesToken := change.After == nil && change.Before.Kind() == acl.TokenKind
	if change.Before != nil && !removesToken {
		b.requireFullRead(change.Before)
	}
	b.Changes = append(b.Changes, change)
	b.Desired.Apply(change)
}

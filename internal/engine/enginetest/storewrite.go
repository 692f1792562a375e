package enginetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"keyward/internal/acl"
)

// Fault is a way in which a write can fail.
type Fault int

// The failures.
const (
	NoFailure Fault = iota
	// Refused stores nothing, and says so.
	Refused
	// LostRequest stores nothing, but the writer cannot tell.
	LostRequest
	// LostAnswer stores the change, but the writer cannot tell.
	LostAnswer
)

// ErrInjected is part of the error of every write that Fail has made fail.
var ErrInjected = errors.New("an injected failure")

// Attempts counts the writes so far, including those that failed.
func (s *Store) Attempts() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.attempts
}

// CreatePlaceholder fails, because there is no legacy API.
func (*Store) CreatePlaceholder(context.Context, *acl.Token) error { return errors.ErrUnsupported }

// Write makes one change, unless Fail says otherwise.
func (s *Store) Write(_ context.Context, change acl.Change) (acl.Object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.attempts++
	failure := NoFailure
	if s.Fail != nil {
		failure = s.Fail(s.attempts, change)
	}
	unconfirmed := fmt.Errorf("%w: %w", ErrInjected, acl.ErrUnconfirmed)
	switch failure {
	case Refused:
		return nil, ErrInjected
	case LostRequest:
		return nil, unconfirmed
	case NoFailure, LostAnswer:
	}

	stored, err := s.write(change)
	if err != nil {
		return nil, err
	}
	if s.AfterWrite != nil {
		s.AfterWrite(s.estate())
	}
	if failure == LostAnswer {
		return nil, unconfirmed
	}
	return stored, nil
}

func (s *Store) write(change acl.Change) (acl.Object, error) {
	if change.After == nil {
		return nil, s.remove(change.Before)
	}
	o, err := s.withResolvedLinks(change.After)
	if err != nil {
		return nil, err
	}
	if token, ok := o.(*acl.Token); ok && !token.IsStored() {
		o = token.WithIDs()
	}
	if err := s.check(o); err != nil {
		return nil, err
	}
	id := o.Base().ID
	if acl.IsPlanned(id) {
		id = uuid.NewString()
	}
	stored := asStored(o, id)
	s.objects.Put(stored)
	return reread(stored), nil
}

// check refuses what conflicts with the other objects.
func (s *Store) check(o acl.Object) error {
	existing := s.objects.Get(o.Kind(), o.Base().ID)
	namesake := s.objects.Named(o.Kind(), o.Base().Name)
	switch {
	case o.Base().IsStored() && existing == nil:
		return fmt.Errorf("cannot find %s", acl.Title(o))
	case !o.Base().IsStored() && existing != nil, namesake != nil && namesake != existing:
		return fmt.Errorf("%s already exists", acl.Title(o))
	}
	if rule, ok := o.(*acl.BindingRule); ok && s.objects.Named(acl.AuthMethodKind, rule.AuthMethod) == nil {
		return fmt.Errorf("cannot find auth method %q", rule.AuthMethod)
	}
	if token, ok := o.(*acl.Token); ok && !token.IsStored() {
		hasSecret := func(other *acl.Token) bool { return other.Secret == token.Secret }
		if slices.ContainsFunc(acl.All[*acl.Token](s.objects), hasSecret) {
			return errors.New("the secret is already in use")
		}
	}
	return nil
}

// withResolvedLinks fills in the IDs of the links that were sent by name, and refuses links to nothing.
func (s *Store) withResolvedLinks(o acl.Object) (acl.Object, error) {
	var err error
	resolved := withLinks(o, func(kind acl.Kind, link acl.Link) (acl.Link, bool) {
		if acl.IsPlanned(link.ID) {
			link.ID = ""
		}
		target := s.objects.Linked(kind, link)
		if target == nil {
			err = fmt.Errorf("no such ACL %s: %s", kind, link)
			return link, false
		}
		return acl.LinkTo(target), true
	})
	return resolved, err
}

// remove succeeds for an object that is gone already, and drops the links to what it removes.
func (s *Store) remove(o acl.Object) error {
	if acl.BuiltIn(o) || o.Base().ID == s.callerID {
		return fmt.Errorf("deleting %s is not permitted", acl.Title(o))
	}
	s.objects.Remove(o)
	for _, user := range acl.All[acl.Object](s.objects) {
		unlinked := withLinks(user, func(kind acl.Kind, link acl.Link) (acl.Link, bool) {
			return link, s.objects.Get(kind, link.ID) != nil
		})
		if !acl.Same(user, unlinked) {
			s.objects.Put(asStored(unlinked, user.Base().ID))
		}
	}
	return nil
}

// withLinks returns a copy of a role or token in which a function has replaced or dropped each link.
func withLinks(o acl.Object, replace func(acl.Kind, acl.Link) (link acl.Link, keep bool)) acl.Object {
	replaceAll := func(kind acl.Kind, links []acl.Link) []acl.Link {
		var kept []acl.Link
		for _, link := range links {
			if replaced, keep := replace(kind, link); keep {
				kept = append(kept, replaced)
			}
		}
		return kept
	}
	switch o.Kind() {
	case acl.RoleKind:
		role := *o.(*acl.Role)
		role.Policies = replaceAll(acl.PolicyKind, role.Policies)
		return &role
	case acl.TokenKind:
		token := *o.(*acl.Token)
		token.Policies = replaceAll(acl.PolicyKind, token.Policies)
		token.Roles = replaceAll(acl.RoleKind, token.Roles)
		return &token
	case acl.PolicyKind, acl.AuthMethodKind, acl.BindingRuleKind:
	}
	return o
}

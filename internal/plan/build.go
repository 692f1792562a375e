package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/release"
	"keyward/internal/spelling"
)

// builder holds the state of one pass over a request.
type builder struct {
	*Plan
	request Request
	tokens  *tokenIndex
	// bindingRules holds the live rules by auth method, in lower case.
	bindingRules map[string][]*acl.BindingRule
	// listed holds the objects that some spec speaks for, in their live and planned form.
	listed map[acl.Object]bool
	// declared holds what specs identify their objects by, to find repeats.
	declared map[string]bool
	// offline is true where there is no server to ask about secrets.
	offline bool
	asked   map[string]bool
}

// Offline plans a request against an estate that is known in full, for a server of some release.
func Offline(estate *acl.Estate, server release.Range, request Request) *Plan {
	p := build(&builder{request: request, offline: true}, estate)
	_ = p.checkServer(context.Background(), namedRelease(server)) // only a real server can fail to answer
	return p
}

func build(b *builder, live *acl.Estate) *Plan {
	specs := b.request.Specs
	b.Plan = &Plan{Live: live, After: live.Clone(), Subjects: make([]Subject, len(specs)), givenConfigs: map[acl.Object]acl.Config{}}
	b.listed, b.declared = make(map[acl.Object]bool, 2*len(specs)), make(map[string]bool, len(specs))
	b.tokens, b.bindingRules = newTokenIndex(live), map[string][]*acl.BindingRule{}
	for _, rule := range acl.All[*acl.BindingRule](live) {
		method := strings.ToLower(rule.AuthMethod)
		b.bindingRules[method] = append(b.bindingRules[method], rule)
	}
	for _, kind := range acl.Kinds {
		for i, spec := range specs {
			if kinds := spec.kinds(); kinds[len(kinds)-1] == kind {
				b.Subjects[i] = spec.plan(b)
			}
		}
	}
	for i, spec := range specs {
		if method, ok := spec.(AuthMethodSpec); ok && b.Subjects[i].Operation == acl.Remove {
			method.cascade(b)
		}
	}
	if b.request.Sync != nil {
		b.sweep()
	}
	slices.SortStableFunc(b.Changes, func(x, y acl.Change) int {
		return cmp.Or(cmp.Compare(stageOf(x), stageOf(y)), acl.Compare(x.Object(), y.Object()))
	})
	return b.Plan
}

// stageOf ranks a change. Changes of one rank never refer to each other.
func stageOf(c acl.Change) int {
	if c.After == nil {
		return 2*len(acl.Kinds) - int(c.Before.Kind())
	}
	return int(c.After.Kind())
}

// whole reports whether an object has been read in full, and asks for that if not.
func (b *builder) whole(o acl.Object) bool {
	if o.Base().Partial {
		b.unread = append(b.unread, o)
	}
	return !o.Base().Partial
}

// once refuses a second spec with the same identity.
func (b *builder) once(at []any, what, identity string) bool {
	key := what + "\x00" + identity
	if b.declared[key] {
		b.refuse(at, "%s is listed twice; keep one", what)
		return false
	}
	b.declared[key] = true
	return true
}

// find returns the live policy, auth method or role that a header names. ok is false
// if there is nothing more to plan, and then subject is the outcome.
func find[T acl.Object](b *builder, kind acl.Kind, h Header) (live T, subject Subject, ok bool) {
	if !b.once(h.at("name"), fmt.Sprintf("%s %q", kind, strings.ToLower(h.Name)), "") {
		return live, subject, false
	}
	found := b.Live.Named(kind, h.Name)
	if h.Absent {
		return live, b.settle(h, found, nil), false
	}
	live, _ = found.(T)
	return live, subject, true
}

// draft returns a copy of live to edit, or a new object, with the header applied.
// before is live as an Object that compares equal to nil when there is none.
func draft[T any, P interface {
	*T
	acl.Object
}](b *builder, h Header, live P) (before acl.Object, want P) {
	want = new(T)
	if live != nil {
		before, *want = live, *live
	} else {
		*want.Base() = acl.Meta{ID: acl.PlannedID(strconv.Itoa(len(b.Changes))), Name: h.Name}
	}
	set(&want.Base().Description, h.Description)
	return before, want
}

// settle records the way from live to want. Either may be nil.
func (b *builder) settle(h Header, live, want acl.Object) Subject {
	if live == nil && want == nil {
		return Subject{}
	}
	if live != nil && b.listed[live] {
		b.refuse(h.At, "%s is listed twice, under different identities; keep one", acl.Title(live))
		return Subject{}
	}
	b.listed[live], b.listed[want] = true, true
	change := acl.Change{Before: live, After: want}
	b.own(h, change)
	// A task about one object returns it. A policy's list entry lacks only its rules.
	if policy, ok := live.(*acl.Policy); b.request.Sync == nil && live != nil && (!ok || policy.Rules == nil) {
		b.whole(live)
	}
	if live != nil && want != nil && acl.Same(live, want) {
		return Subject{Before: live, After: live}
	}
	b.checkForeign(h, live)
	switch {
	case want != nil:
		b.writes = append(b.writes, write{change, h.At})
		for _, feature := range acl.Features(want) {
			b.needs = append(b.needs, need{Feature: feature, at: h.At})
		}
	case acl.BuiltIn(live):
		b.refuse(h.At, "%s is built in, and Consul will not delete it; clear its links instead", acl.Title(live))
	}
	if token, ok := live.(*acl.Token); ok && token.Seed && want != nil {
		b.whole(live)
		change.Before = nil
	}
	b.record(change)
	return Subject{Before: change.Before, After: want, Operation: change.Operation()}
}

func (b *builder) record(change acl.Change) {
	// An update must keep unknown fields, and a diff must show what goes. A token's
	// list entry shows all of it.
	if change.Before != nil && (change.After != nil || change.Before.Kind() != acl.TokenKind) {
		b.whole(change.Before)
	}
	b.Changes = append(b.Changes, change)
	b.After.Apply(change)
}

// resolve finds the planned object that a link means. A link to nothing only warns in
// check mode, since an earlier task may create its target.
func (b *builder) resolve(at []any, kind acl.Kind, link acl.Link) acl.Object {
	found := lookup(b.After, kind, link)
	if found != nil {
		if b.willPrune(found) {
			b.refuse(at, "%s is no longer listed and would be pruned; list it again, or remove this link", acl.Title(found))
		}
		return found
	}
	missing, hint := "does not exist", "; create it first"
	if b.offline {
		missing, hint = "does not exist in this estate", "; list it here, or if it lives elsewhere, lint with --outside-links warn"
	}
	other := map[acl.Kind]acl.Kind{acl.PolicyKind: acl.RoleKind, acl.RoleKind: acl.PolicyKind}[kind]
	switch {
	case b.After.Get(kind, link.Name) != nil:
		hint = " by that name; for an ID, write {id: ...}"
	case kind != acl.AuthMethodKind && b.Live.Named(other, link.Name) != nil:
		hint += fmt.Sprintf(", or if the %s of that name is meant, list it under %s", other, other.ListKey())
	case len(b.Problems) < maxHints:
		var names []string
		for _, o := range acl.All[acl.Object](b.After) {
			if o.Kind() == kind {
				names = append(names, o.Base().Name)
			}
		}
		hint = cmp.Or(spelling.Hint(link.Name, names), hint)
	}
	report := b.refuse
	if b.request.Check && b.request.Sync == nil || b.request.OutsideLinks {
		report = b.warn
	}
	report(at, "%s %q %s%s", kind, link, missing, hint)
	return nil
}

// maxHints bounds the time spent on suggestions when a whole list is missing.
const maxHints = 20

func lookup(estate *acl.Estate, kind acl.Kind, link acl.Link) acl.Object {
	if link.ID != "" {
		return estate.Get(kind, link.ID)
	}
	return estate.Named(kind, link.Name)
}

package diff

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"keyward/internal/access"
	"keyward/internal/access/cachekey"
	"keyward/internal/acl/rules"
)

// longList is the length from which changes share a list of exceptions. The results' documentation states it.
const longList = 100

// SharedExceptions is a long list of names that several changes leave out, besides their own.
type SharedExceptions struct {
	// Number tells the lists of one diff apart. It counts from 1, and is 0 for a list that only one change has.
	Number int
	// Names are sorted, and none of them contains another.
	Names []access.NameMatch
	// digest stands for the names and their resource.
	digest string
}

func newSharedExceptions(resource rules.Resource, names []access.NameMatch) *SharedExceptions {
	var k cachekey.Key
	k.Text(string(resource))
	for _, match := range names {
		match.AddMatchTo(&k)
	}
	return &SharedExceptions{Names: names, digest: fmt.Sprintf("%x", sha256.Sum256(k))}
}

// Title is what the text of a change calls the list.
func (e *SharedExceptions) Title() string {
	return fmt.Sprintf("the %d shared exceptions of list %d", len(e.Names), e.Number)
}

// share adds exceptions to a delta. Only a long list is kept apart from its own.
func (s *Delta) share(list *SharedExceptions) {
	s.shared = list
	s.Except = slices.DeleteFunc(s.Except, func(match access.NameMatch) bool {
		_, isShared := slices.BinarySearchFunc(list.Names, match, access.NameMatch.Compare)
		return isShared
	})
	if len(list.Names) < longList {
		s.Except, s.shared = s.AllExceptions(), nil
	}
}

// AllExceptions returns the delta's own and its shared ones, without those that another contains.
func (s Delta) AllExceptions() (all []access.NameMatch) {
	if s.shared == nil {
		return s.Except
	}
	both := slices.Concat(s.Except, s.shared.Names)
	slices.SortFunc(both, access.NameMatch.Compare)
	for _, match := range both {
		if len(all) == 0 || !all[len(all)-1].Prefix || !all[len(all)-1].Has(match.Name) {
			all = append(all, match)
		}
	}
	return all
}

// Exceptions returns those that a report spells out for this delta, and the list that it only refers to, or nil.
func (s Delta) Exceptions() (own []access.NameMatch, shared *SharedExceptions) {
	if s.shared == nil || s.shared.Number == 0 {
		return s.AllExceptions(), nil
	}
	return s.Except, s.shared
}

// numberSharedExceptions gives a number to each list that several changes have.
func numberSharedExceptions(changes []Change) {
	first := map[string]*SharedExceptions{}
	count := 0
	for i, change := range changes {
		if change.shared == nil {
			continue
		}
		list, isShared := first[change.shared.digest]
		if !isShared {
			first[change.shared.digest] = change.shared
			continue
		}
		if list.Number == 0 {
			count++
			list.Number = count
		}
		changes[i].shared = list
	}
}

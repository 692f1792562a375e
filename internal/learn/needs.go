// Package learn turns the calls that a client makes into the least rules that allow them.
package learn

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"keyward/internal/calls"
	"keyward/internal/rules"
)

const (
	// manyKeys is how many keys or subfolders of one folder become a prefix.
	manyKeys = 10
	// maxNames bounds the names of one resource and level, and with that the memory of a recording.
	maxNames = 1000
	// keptNames is how many prefixes are left once there have been too many names.
	keptNames = 100
)

// Why a rule is wider than a name that was seen.
const (
	forListing   = "A prefix, because the call is about every name under it."
	forManyKeys  = "A prefix, because the client used many keys in this folder."
	forManyNames = "A prefix, because the client used too many names to keep them all."
	forVarying   = "A prefix, because the rest of the name looks as if it differs on each run."
	varies       = "This name looks as if it differs on each run, and it has no fixed start to make a prefix of."
)

// needs collects what calls need, and folds many names into prefixes as they come.
type needs map[kind]*names

// kind is one level of access to one resource.
type kind struct {
	resource rules.Resource
	level    rules.Level
}

type names struct {
	exact, prefixes map[string]*usage
	// children holds, for each folder, its keys and subfolders that have been seen.
	children map[string]map[string]bool
}

// usage is what stands behind a rule.
type usage struct {
	// calls counts them by their label.
	calls map[string]int
	why   string
}

func (u *usage) absorb(other *usage) {
	for label, count := range other.calls {
		u.calls[label] += count
	}
}

// varying finds a UUID, a long hexadecimal number or a timestamp.
var varying = regexp.MustCompile(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:xdigit:]]{16,}|\d{10,}`)

func (n needs) add(need calls.Need, label string) {
	// A service rule gives read on its intentions, and the wildcard intention stands for all.
	if need.Resource == rules.Intention && need.Name == "*" {
		need.Name, need.Prefix = "", true
	}
	if need.Resource == rules.Intention && need.Level == rules.Read {
		need.Resource = rules.Service
	}
	if need.Level == rules.List { // the same call reads all that is under it
		need.Prefix = true
	}
	key := kind{need.Resource, need.Level}
	if n[key] == nil {
		n[key] = &names{map[string]*usage{}, map[string]*usage{}, map[string]map[string]bool{}}
	}
	n[key].add(need, label)
}

func (n *names) add(need calls.Need, label string) {
	if known := n.covering(need.Name, need.Prefix); known != nil {
		known.calls[label]++
		return
	}
	name, isPrefix := need.Name, need.Prefix
	u := &usage{calls: map[string]int{label: 1}}
	if isPrefix {
		u.why = forListing
	}
	// The name of a node or of its agent may look random, but it stays.
	isHostName := need.Resource == rules.Node || need.Resource == rules.Agent || need.Resource == rules.Session
	switch part := varying.FindStringIndex(name); {
	case part == nil || isHostName:
	case part[0] == 0:
		u.why = varies
	default:
		name, isPrefix, u.why = name[:part[0]], true, forVarying
	}

	if isPrefix {
		n.widen(name, u)
	} else {
		n.exact[name] = u
	}
	if need.Resource == rules.Key {
		n.countInFolders(name)
	}
	if len(n.exact)+len(n.prefixes) > maxNames {
		n.shorten()
	}
}

// covering returns what already stands for a name, or nil.
func (n *names) covering(name string, isPrefix bool) *usage {
	if u := n.exact[name]; u != nil && !isPrefix {
		return u
	}
	for end := 0; end <= len(name) && len(n.prefixes) > 0; end++ {
		if u := n.prefixes[name[:end]]; u != nil {
			return u
		}
	}
	return nil
}

// widen puts a prefix in the place of all that it covers.
func (n *names) widen(prefix string, u *usage) {
	isAbsorbed := func(name string, other *usage) bool {
		if strings.HasPrefix(name, prefix) {
			u.absorb(other)
		}
		return strings.HasPrefix(name, prefix)
	}
	maps.DeleteFunc(n.exact, isAbsorbed)
	maps.DeleteFunc(n.prefixes, isAbsorbed)
	maps.DeleteFunc(n.children, func(folder string, _ map[string]bool) bool { return strings.HasPrefix(folder, prefix) })
	n.prefixes[prefix] = u
}

// countInFolders makes a prefix of the outermost folder of a key that now has many children. The root is no folder.
func (n *names) countInFolders(key string) {
	for end := strings.Index(key, "/") + 1; end > 0 && end < len(key); {
		folder := key[:end]
		child, _, isDeeper := strings.Cut(key[end:], "/")
		if n.children[folder] == nil {
			n.children[folder] = map[string]bool{}
		}
		n.children[folder][child] = true
		if len(n.children[folder]) >= manyKeys {
			n.widen(folder, &usage{calls: map[string]int{}, why: forManyKeys})
			return
		}
		if !isDeeper {
			return
		}
		end += len(child) + len("/")
	}
}

// shorten replaces the names with their longest starts of which there are few enough.
func (n *names) shorten() {
	all := slices.Concat(slices.Collect(maps.Keys(n.exact)), slices.Collect(maps.Keys(n.prefixes)))
	longest := len(slices.MaxFunc(all, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	for length := longest; length >= 0; length-- {
		counts := map[string]int{}
		for _, name := range all {
			counts[strings.ToValidUTF8(name[:min(length, len(name))], "")]++
		}
		if len(counts) > keptNames {
			continue
		}
		for _, start := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
			if counts[start] > 1 {
				n.widen(start, &usage{calls: map[string]int{}, why: forManyNames})
			}
		}
		return
	}
}

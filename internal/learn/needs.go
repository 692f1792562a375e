// Package learn turns the calls that a client makes into the least rules that allow them. It is pure.
package learn

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"keyward/internal/access/calls"
	"keyward/internal/acl/rules"
)

const (
	// manyKeys is how many keys or subfolders of one folder become a prefix.
	manyKeys = 10
	// maxNames is how many new names of one resource and level may come before they are shortened.
	// That bounds the memory of a recording.
	maxNames = 1000
	// maxGroups is how many groups those names are then put into. A group with many members becomes a prefix.
	maxGroups = 50
)

// Why a rule is wider than a name that was seen.
const (
	forListing   = "A prefix, because the call is about every name under it."
	forManyKeys  = "A prefix, because the client used many keys in this folder."
	forManyNames = "A prefix, because the client used too many names to keep them all."
	forVarying   = "A prefix, because the rest of the name looks as if it differs on each run."
	forAnyNode   = "A prefix, because --any-node was given."
	forPrefix    = "A prefix, because --prefix names it."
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
	// kept is how many were left when they were last shortened.
	kept int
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

// wordAndTime is a word of the letters a to f, such as "feed", and then a timestamp.
var wordAndTime = regexp.MustCompile(`^([a-fA-F]{1,6})1\d{9}(?:\d{3}){0,3}$`)

// fixedStart returns what comes before the varying part of a name. The letters a to f can end a word as well as
// start a number. They count as fixed only before a timestamp, or before a number that is as long
// as a hash without them.
func fixedStart(name string) (start string, found bool) {
	at := varying.FindStringIndex(name)
	if at == nil {
		return "", false
	}
	start, part := name[:at[0]], name[at[0]:at[1]]
	if match := wordAndTime.FindStringSubmatch(part); match != nil {
		return start + match[1], true
	}
	const stepOfHashLengths = 4
	if word := part[:len(part)%stepOfHashLengths]; !strings.ContainsAny(word, "0123456789") {
		return start + word, true
	}
	return start, true
}

// add takes the reason if the need is wider than the call's.
func (n needs) add(need calls.Need, label, why string) {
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
		n[key] = &names{exact: map[string]*usage{}, prefixes: map[string]*usage{}, children: map[string]map[string]bool{}}
	}
	n[key].add(need, label, why)
}

func (n *names) add(need calls.Need, label, why string) {
	if known := n.covering(need.Name, need.Prefix); known != nil {
		known.calls[label]++
		return
	}
	name, isPrefix := need.Name, need.Prefix
	u := &usage{calls: map[string]int{label: 1}}
	if isPrefix {
		u.why = cmp.Or(why, forListing)
	}
	// The name of a node or of its agent may look random, but it stays.
	isHostName := need.Resource == rules.Node || need.Resource == rules.Agent || need.Resource == rules.Session
	switch start, found := fixedStart(name); {
	case !found || isHostName || why != "":
	case start == "":
		u.why = varies
	default:
		name, isPrefix, u.why = start, true, forVarying
	}

	if isPrefix {
		n.widen(name, u)
	} else {
		n.exact[name] = u
	}
	if need.Resource == rules.Key {
		n.countInFolders(name)
	}
	if len(n.exact)+len(n.prefixes) > n.kept+maxNames {
		n.shorten()
		n.kept = len(n.exact) + len(n.prefixes)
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

// shorten groups the names by their longest starts of which there are few enough.
// Only the large groups become prefixes.
func (n *names) shorten() {
	all := slices.Concat(slices.Collect(maps.Keys(n.exact)), slices.Collect(maps.Keys(n.prefixes)))
	slices.Sort(all)
	longest := len(slices.MaxFunc(all, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	for length := longest; length > 0; length-- {
		groups := map[string][]string{}
		for _, name := range all {
			characters := []rune(name)
			start := string(characters[:min(length, len(characters))])
			groups[start] = append(groups[start], name)
		}
		if len(groups) > maxGroups && length > 1 {
			continue
		}
		for _, group := range groups {
			if len(group) >= manyKeys {
				n.widen(commonStart(group[0], group[len(group)-1]), &usage{calls: map[string]int{}, why: forManyNames})
			}
		}
		return
	}
}

func commonStart(a, b string) string {
	for !strings.HasPrefix(b, a) {
		_, size := utf8.DecodeLastRuneInString(a)
		a = a[:len(a)-size]
	}
	return a
}

package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"keyward/internal/diag"
)

// Gateway is the typed rule that lets a terminating gateway stand for a service.
const Gateway = "terminating_gateway_service"

// Entry is one element of a typed list, such as {key_prefix: app/, policy: write}.
type Entry map[string]string

// YAML writes the entry on one line, with the word that names the resource first.
func (e Entry) YAML() string {
	attributes := []string{"policy", "intentions", "match"}
	words := slices.SortedFunc(maps.Keys(e), func(a, b string) int {
		return cmp.Or(slices.Index(attributes, a)-slices.Index(attributes, b), strings.Compare(a, b))
	})
	for i, word := range words {
		if _, _, isNamed := splitWord(word); isNamed || slices.Contains(ScopeWords, word) {
			words[i] += ": " + strconv.Quote(e[word]) // YAML has all of Go's escapes
		} else {
			words[i] += ": " + e[word]
		}
	}
	return "{" + strings.Join(words, ", ") + "}"
}

// FromEntries reads a typed list. A nil entry, one that its caller has already
// refused, is passed over.
func FromEntries(entries []Entry, options Options) (Document, diag.List) {
	c := collector{Options: options}
	for i, entry := range entries {
		if entry != nil {
			c.entry(entry, diag.Place{Path: diag.Path{i}})
		}
	}
	return c.document()
}

func (c *collector) entry(entry Entry, at diag.Place) {
	w := written{at: at}
	var words []string
	for _, word := range slices.Sorted(maps.Keys(entry)) {
		switch {
		case slices.Contains(ScopeWords, word):
			c.enter(&w.Scope, Container{word, entry[word]}, at)
		case word != "policy" && word != "intentions" && word != "match":
			words = append(words, word)
		}
	}
	_, hasPolicy := entry["policy"]
	switch {
	case len(words) > 1:
		c.errorf(at, "one rule names %s; write a rule for each", strings.Join(words, " and "))
		return
	case len(words) == 0 && hasPolicy && w.Scope.Namespace.Word != "":
		w.Resource = Namespace
		c.forbid(entry, at, "a namespace's own policy", "intentions", "match")
		w.Policy = c.level(inside(at, "policy"), entry["policy"], "a namespace", false)
	case len(words) == 0:
		c.errorf(at, "the rule names no resource; add one of: %s", strings.Join(append(Words(), Gateway), ", "))
		return
	case words[0] == Gateway:
		c.gateway(&w, entry)
	case slices.Contains(Global, Resource(words[0])):
		w.Resource = Resource(words[0])
		c.forbid(entry, at, "{"+words[0]+": LEVEL}", "policy", "intentions", "match")
		w.Policy = c.level(inside(at, words[0]), entry[words[0]], words[0], false)
	default:
		c.named(&w, entry, words[0])
	}
	c.add(w)
}

func (c *collector) enter(scope *Scope, container Container, at diag.Place) {
	slot := &scope.Namespace
	if strings.HasPrefix(container.Word, "partition") {
		slot = &scope.Partition
	}
	if slot.Word != "" {
		c.errorf(at, "%s and %s exclude each other; keep one", slot.Word, container.Word)
	}
	if container.Name == "" && !strings.HasSuffix(container.Word, prefixSuffix) {
		c.errorf(inside(at, container.Word), `is empty; leave it out, or write %s%s: "" for all`,
			container.Word, prefixSuffix)
	}
	*slot = container
}

func (c *collector) forbid(entry Entry, at diag.Place, form string, fields ...string) {
	for _, field := range fields {
		if _, ok := entry[field]; ok {
			c.errorf(inside(at, field), "has no meaning in %s; remove it", form)
		}
	}
}

func (c *collector) gateway(w *written, entry Entry) {
	c.forbid(entry, w.at, "a "+Gateway+" rule", "policy", "intentions", "match")
	w.Resource = Service
	w.Name = entry[Gateway]
	w.Policy = Write
	w.Intentions = Read
	switch w.Name {
	case "*":
		w.Name, w.Prefix = "", true
	case "":
		c.errorf(inside(w.at, Gateway), `is empty; name a service, or write "*" for all`)
	}
	w.bare, w.explicit = !w.Prefix, true
}

func (c *collector) named(w *written, entry Entry, word string) {
	w.Resource, w.Prefix, _ = splitWord(word)
	w.Name = entry[word]
	about := w.Target.String()
	c.match(w, inside(w.at, "match"), entry["match"])
	if policy, ok := entry["policy"]; ok {
		w.Policy = c.level(inside(w.at, "policy"), policy, about, w.Resource == Key)
	} else {
		c.errorf(w.at, "%s has no policy; add policy: read, write or deny", about)
	}
	if !w.Resource.hasIntentions() {
		c.forbid(entry, w.at, "a rule for "+about, "intentions")
	} else if intentions := entry["intentions"]; intentions != "" {
		w.Intentions = c.level(inside(w.at, "intentions"), intentions, "intentions", false)
	}
}

// Entry gives the rule in typed form, as every module but consul_acl reads it.
func (r Rule) Entry() Entry {
	entry := Entry{}
	for _, container := range r.Scope.containers() {
		entry[container.Word] = container.Name
	}
	switch {
	case r.Resource == Namespace:
		entry["policy"] = string(r.Policy)
	case !r.Resource.IsNamed():
		entry[r.Word()] = string(r.Policy)
	default:
		entry[r.Word()], entry["policy"] = r.Name, string(r.Policy)
		if looksLikePrefix(r.Target) {
			entry["match"] = "exact"
		}
	}
	if r.Intentions != "" {
		entry["intentions"] = string(r.Intentions)
	}
	return entry
}

// Entries gives the set as a typed list. ok is false when no list says the same.
func (s Set) Entries() (entries []Entry, ok bool) {
	entries = make([]Entry, len(s.Rules))
	for i, r := range s.Rules {
		if !utf8.ValidString(r.Name) {
			return nil, false
		}
		entries[i] = r.Entry()
	}
	doc, problems := FromEntries(entries, Options{})
	return entries, doc.Set.Equal(s) && !problems.HasErrors()
}

// AsWritten gives a document read with BareIsPrefix in the shape of Consul's JSON,
// with the keywords that its author used. Read again, it means the same.
func (d Document) AsWritten() map[string]any {
	bare, exact := map[Target]bool{}, map[Target]bool{}
	for _, w := range d.written {
		bare[w.Target] = bare[w.Target] || w.bare
		exact[w.Target] = !w.Prefix
	}
	root := map[string]any{}
	for _, r := range d.Set.Rules {
		parent := root
		for _, container := range r.Scope.containers() {
			parent = descend(descend(parent, container.Word), container.Name)
		}
		if !r.Resource.IsNamed() {
			parent[r.attribute()] = r.Policy
			continue
		}
		// A prefix rule is written as a bare name if its author did so, unless an exact rule needs that keyword.
		spelt := r.Target
		spelt.Prefix = false
		if r.Prefix && (!bare[r.Target] || exact[spelt]) {
			spelt.Prefix = true
		}
		block := descend(descend(parent, spelt.Word()), r.Name)
		block["policy"] = r.Policy
		if r.Intentions != "" {
			block["intentions"] = r.Intentions
		}
		if !r.Prefix {
			block["match"] = "exact"
		}
	}
	return root
}

func descend(parent map[string]any, key string) map[string]any {
	child, ok := parent[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}

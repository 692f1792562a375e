package rules

import (
	"fmt"
	"slices"
	"strings"

	"keyward/internal/diag"
)

// reader finds the rules in a tree of items.
type reader struct {
	collector
	// edits respell levels in the user's text.
	edits []edit
	// mustRender is set once the text has something that only we understand.
	mustRender bool
}

func (r *reader) body(items []item, scope Scope) {
	if !r.stored && scope == (Scope{}) && r.refuseAPIBody(items) {
		return
	}
	attributes := map[string]item{}
	for _, it := range items {
		word := strings.ToLower(it.word)
		resource, prefix, named := splitWord(word)
		switch {
		case named:
			for _, label := range r.labels(it) {
				r.block(label, Target{Scope: scope, Resource: resource, Name: label.word, Prefix: prefix})
			}
		case slices.Contains(Global, Resource(word)), word == "policy" && scope.Namespace.Word != "":
			r.keep(attributes, word, it)
		case slices.Contains(ScopeWords, word):
			r.container(it, word, scope)
		default:
			r.unknownWord(it, slices.Concat(Words(), ScopeWords))
			r.unknown = append(r.unknown, fragment{scope, renderItem(it)})
		}
	}
	for _, resource := range append([]Resource{"policy"}, Global...) {
		it, ok := attributes[string(resource)]
		if !ok {
			continue
		}
		if resource == "policy" {
			resource = Namespace
		}
		if level := r.optionalLevel(it, string(resource)); level != "" {
			r.add(written{Rule: Rule{Target: Target{Scope: scope, Resource: resource}, Policy: level}, at: it.at})
		} else if it.isString() && it.text == "" && !r.stored {
			r.flag(diag.Warning, it.at, Mistake{
				What: it.word + " has no level (an unset variable?), so it grants and denies nothing",
				Fix:  advise("write read, write or deny, or leave it out"),
			})
		}
	}
}

// reject reports an item of which nothing counts.
func (r *reader) reject(it item, what string, fix Advice) {
	r.flag(diag.Error, it.at, Mistake{What: what, Fix: fix, LosesDeny: it.denies()})
}

func (r *reader) refuseAPIBody(items []item) bool {
	index := slices.IndexFunc(items, func(it item) bool { return strings.EqualFold(it.word, "rules") && it.isString() })
	if index >= 0 {
		field := items[index]
		r.flag(diag.Error, field.at, Mistake{
			What: "this is a whole API body, not rules", Fix: advise("give only the value of its %q field", field.word),
			LosesDeny: slices.ContainsFunc(Stored(field.text).Rules, Rule.Denies),
		})
	}
	return index >= 0
}

// keep notes an attribute. The server lets the last of two win, even over a deny.
func (r *reader) keep(attributes map[string]item, word string, it item) {
	if first, repeated := attributes[word]; repeated && !r.stored {
		r.flag(diag.Error, it.at, Mistake{
			What: fmt.Sprintf("%s is set twice, at %s and at %s, and Consul would use only the last",
				word, mention(first.at), mention(it.at)),
			Fix: advise("keep one"), LosesDeny: first.denies() && !it.denies(),
		})
	}
	attributes[word] = it
}

// labels returns the named blocks under a keyword.
func (r *reader) labels(it item) []item {
	if it.raw == "[]" {
		return nil
	}
	if !it.block {
		r.reject(it, it.word+" needs a name and a block", advise(`write %s "NAME" { policy = "read" }`, it.word))
	}
	var labels []item
	for _, label := range it.children {
		switch {
		case label.block:
			if label.at.Line == it.at.Line && label.at.Line > 0 {
				label.at = it.at
			}
			labels = append(labels, label)
		case r.stored && strings.EqualFold(label.word, "policy"):
			// The server reads `key { policy = "write" }` as a rule for the name "policy".
			labels = append(labels, item{word: label.word, block: true, children: []item{label}})
		case strings.EqualFold(label.word, "policy"):
			r.reject(it, "the label is missing", advise(`write %s "NAME" { ... }, or %s%s "" for every name`,
				it.word, strings.TrimSuffix(it.word, prefixSuffix), prefixSuffix))
		default:
			r.reject(label, fmt.Sprintf("%s %q needs a block that holds its policy", it.word, label.word),
				advise(`write { policy = "read" }`))
		}
	}
	return labels
}

func (r *reader) container(it item, word string, outer Scope) {
	partition := strings.HasPrefix(word, "partition")
	if outer.Namespace.Word != "" || partition && outer.Partition.Word != "" {
		r.reject(it, word+" cannot be here", advise("only a namespace may nest, inside a partition"))
		return
	}
	for _, label := range r.labels(it) {
		scope := outer
		if partition {
			scope.Partition = Container{word, label.word}
		} else {
			scope.Namespace = Container{word, label.word}
		}
		r.body(label.children, scope)
	}
}

func (r *reader) block(label item, target Target) {
	w := written{Rule: Rule{Target: target}, at: label.at}
	known := []string{"policy"}
	if target.Resource.hasIntentions() {
		known = append(known, "intentions")
	}
	if !r.stored && !r.isAudit {
		known = append(known, "match")
	}
	attributes := map[string]item{}
	var extra []string
	for _, it := range label.children {
		word := strings.ToLower(it.word)
		switch {
		case slices.Contains(known, word):
			r.keep(attributes, word, it)
			continue
		case word == "sentinel" && it.block:
			w.Sentinel = true
		default:
			r.unknownWord(it, known)
		}
		extra = append(extra, renderItem(it))
	}
	slices.Sort(extra)
	w.Extra = strings.Join(extra, "\n")

	match, hasMatch := attributes["match"]
	r.mustRender = r.mustRender || hasMatch
	r.match(&w, match.at, match.text+match.raw)
	if policy, ok := attributes["policy"]; ok {
		w.Policy = r.levelOf(policy, target.String(), target.Resource == Key)
	} else {
		r.reject(label, target.String()+" has no policy", advise(`add policy = "read", "write" or "deny"`))
	}
	if intentions, ok := attributes["intentions"]; ok {
		w.Intentions = r.optionalLevel(intentions, "intentions")
	}
	r.add(w)
}

func (r *reader) optionalLevel(it item, about string) Level {
	if it.isString() && it.text == "" {
		return ""
	}
	return r.levelOf(it, about, false)
}

func (r *reader) levelOf(it item, about string, allowList bool) Level {
	if !it.isString() {
		r.reject(it, it.word+" takes a level in quotes", advise(`write %s = "read"`, it.word))
		return ""
	}
	level := r.level(it.at, it.text, about, allowList)
	if string(level) != it.text {
		r.edits = append(r.edits, edit{it.source, quote(string(level))})
	}
	return level
}

// mistaken holds words that users bring from elsewhere, and what to write.
var mistaken = map[string]Advice{
	"kv":             didYouMean("key"),
	"kv_prefix":      didYouMean("key_prefix"),
	"path":           {`this looks like a Vault policy: did you mean "key_prefix"`, true},
	"capabilities":   {`this looks like a Vault policy: did you mean "policy"`, true},
	"prepared_query": didYouMean("query"),
	"intentions":     advise("it belongs inside a service block"),
	"policy":         advise("it belongs inside a block"),
}

func hintFor(word string, known []string) Advice {
	if bare, hasSuffix := strings.CutSuffix(word, prefixSuffix); hasSuffix && slices.Contains(Global, Resource(bare)) {
		return advise(`%s It has no names: write %s = "read"`, didYouMean(bare), bare)
	}
	if hint, isMistaken := mistaken[word]; isMistaken {
		return hint
	}
	return closestOf(word, known)
}

func (r *reader) unknownWord(it item, known []string) {
	if r.stored {
		return
	}
	word, hint := withoutSecrets(it.word), hintFor(strings.ToLower(it.word), known)
	switch {
	case r.isAudit:
		r.reject(it, fmt.Sprintf("Consul ignores the unknown word %q", word), hint)
	case r.AllowUnknown:
		r.problems.Auditedf(it.at, "unknown word %q, which Consul may ignore; %s", word, hint)
	default:
		r.errorf(it.at, "unknown word %q, which Consul would silently ignore; %s (%s lets it through)",
			word, hint, diag.Option("unknown_rules").Is("warn"))
	}
}

package learn

import (
	"slices"
	"strings"

	"keyward/internal/access/calls"
	"keyward/internal/acl/rules"
)

// Widening says which rules are to cover more than the recorded calls needed.
type Widening struct {
	// AnyNode is for a client that is to work on every host.
	AnyNode bool
	// KeyPrefixes each become one rule for all the keys under them.
	KeyPrefixes []string
}

// widen also says why it has widened a need. node is the agent's name.
func (w Widening) widen(need calls.Need, node string) (wider calls.Need, why string) {
	for _, prefix := range w.KeyPrefixes {
		if need.Resource == rules.Key && strings.HasPrefix(need.Name, prefix) {
			need.Name, need.Prefix, why = prefix, true, forPrefix
		}
	}
	if start, isBound := beforeNode(rules.Target{Resource: need.Resource, Name: need.Name}, node); isBound && w.AnyNode {
		need.Name, need.Prefix, why = start, true, forAnyNode
	}
	return need, why
}

// beforeNode reports whether a rule is bound to one host, and returns the part of its name that is the same on all.
func beforeNode(target rules.Target, node string) (start string, isBound bool) {
	if node == "" {
		return "", false
	}
	if slices.Contains([]rules.Resource{rules.Agent, rules.Node, rules.Session}, target.Resource) {
		return "", target.Name == node
	}
	// A key such as members/n1 has the node's name as a word of its own. As its first word, that is more likely
	// an application's name, and the rule would be widened to all keys.
	for i, character := range target.Name {
		end, found := strings.CutPrefix(target.Name[i+1:], node)
		isWord := strings.ContainsRune(separators, character) && (end == "" || strings.ContainsAny(end[:1], separators))
		if found && isWord && target.Resource == rules.Key {
			return target.Name[:i+1], true
		}
	}
	return "", false
}

const separators = "/-_.:"

const boundToHost = "This rule is bound to this host. For a client that also runs on others, learn with --any-node."

// noteHostRules marks the rules that would not hold on another host, and returns them.
func noteHostRules(learned []Rule, node string) (bound []rules.Target) {
	for i, rule := range learned {
		if _, isBound := beforeNode(rule.Target, node); isBound {
			learned[i].Notes = append(learned[i].Notes, boundToHost)
			bound = append(bound, rule.Target)
		}
	}
	return bound
}

// Package access is the evaluator, which says what one token may do, as Consul would. It is pure. It sees only an
// estate and the cluster's config, and it answers "unknown" where those are not enough to decide a question.
//
// Of gathers a token's Access. The packages below this one, and all others, need little more than this of it:
//
//   - Decide answers for a name, and Cases for all names under a prefix.
//   - Boundaries lists the names at which an answer can change, and DecideMatch answers at one of them.
//   - Decision.Reason and Decision.WhyUnknown say why.
//   - Access.In and TokenState.In ask about another datacenter.
//
// From a token to its merged rules:
//
//	rulesources.go  follows a token's links to the sources of its rules
//	source.go       one such source, and the way to it
//	builtin.go      the rules of identities, templates and built-in policies
//	gather.go       merges the sources in one datacenter
//	access.go       the result, and what must be read before it can be had
//	enterprise.go   blocks for namespaces and partitions, and a namespace's defaults
//	loan.go         the levels that Consul's cache can add
//
// From those to an answer:
//
//	question.go     what can be asked
//	decide.go       the answer for one name
//	cases.go        the answers under a prefix
//	ruling.go       all of a token's answers as a table
//	merged.go       the merged rules behind the answers
//	compare.go      whether two answers rest on the same things
//	infer.go        what some observed answers say about the config
//
// For many tokens, or one in many datacenters:
//
//	class.go        tokens that get their access in the same way
//	evaluator.go    merges the large policies that tokens share only once
//	index.go        finds those that may have an access without asking each
//	tokenstate.go   one token in every datacenter
package access

// Package plan turns a request and a snapshot of a cluster into changes. It is pure. It reads and writes nothing,
// and it leaves its input as it is. Where it needs to know more, it says what is Missing, and package engine
// fetches that. Whether a plan may be applied is for package guard to say.
// The engine calls guard.Plan, which runs Build, the guards and Assess in turn.
//
// What goes in:
//
//	request.go         what a task wants, and the interface of its specs
//	run.go             the kind of run, with its terms
//	since.go           the estate as it was last applied
//	limit.go           what some files may grant at most
//	coverage.go        which limits hold for which files
//	validate.go        the problems that a request has on any cluster
//	snapshot.go        what has been read, and what is missing
//	view.go            what must be read before some tokens can be evaluated
//	meshscope.go       what must be read before connections can be
//	datacenters.go     what must be read of other datacenters
//	exposed.go         what must be read before other people's tokens are shown
//	shortcut.go        how an unchanged task gets by without the lists
//
// Build works out the changes:
//
//	build.go           its steps
//	change.go          from a spec to a change, for all kinds
//	policy.go, role.go, token.go, authmethod.go, bindingrule.go
//	                   the spec of each kind
//	tokenwithrules.go  the spec of consul_acl
//	issuer.go          the spec of a program that makes tokens itself
//	intentions.go      the spec of an intention, and the plan for all of them
//	caseindex.go       intentions whose names differ only in case
//	identify.go        which token a spec means
//	tokenwithrules_identify.go
//	                   the same for consul_acl
//	pending.go         the IDs that check mode gives to objects that have yet to be made
//	ruleindex.go       binding rules by name, and by what they bind
//	tokenindex.go      tokens by name, description and secret
//	rotation.go        generations of a token
//	expiry.go          tokens that expire
//	delivery.go        secret files
//	links.go           the targets of links
//	rename.go          the option renamed_from
//	unstated.go        values that a spec leaves out
//	marker.go          markers that somebody has displaced
//	lostmarker.go      markers that somebody has removed
//	ownership.go       owners, and objects that have none
//	prune.go           objects that are no longer listed
//	kept.go            those that cannot be pruned, and why
//
// Package since chooses the changes that a change by hand holds back:
//
//	drift.go           takes those out of the plan
//
// Assess adds what the changes mean:
//
//	assess.go          who gains or loses what, and the order of the writes
//	gains.go           the order in which a reviewer sees that
//	checksum.go        the checksum of a sync
//
// What comes out:
//
//	plan.go            the plan
//	outcome.go         how far it got
//	failure.go         the error of a plan that was applied in part
package plan

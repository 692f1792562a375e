// Package mesh is the model of intentions, which say which service may connect to which. It is pure.
//
//	intention.go    one source of one destination, and a change to it
//	options.go      how a task declares one
//	permission.go   its permissions, which permissionoptions.go reads
//	entry.go        the config entry in which Consul keeps all those of a destination
//	mesh.go         all the entries, and how much of them could be seen
//	decide.go       the evaluator
//	diff.go         which connections open or close
//	assertion.go    assertions about connections
//	reach.go        who can get to a service, as a service or with a token
//	catalog.go      the upstreams that proxies declare
//	routing.go      where the connections for an upstream end up
//	write.go        the safe order of the writes, and a write that has lost a race
package mesh

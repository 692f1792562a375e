// Package modules declares the collection's modules. Each only translates: from
// options to a request for the engine, and from its outcome to results.
package modules

import (
	"strings"
	"sync"

	"keyward/internal/ansible"
)

// Version is the collection's, as in galaxy.yml.
const Version = "1.1.0"

// All returns every module, in the order of the documentation.
var All = sync.OnceValue(func() []*ansible.Module {
	return []*ansible.Module{
		aclModule(), policyModule(), roleModule(), tokenModule(), authMethodModule(), bindingRuleModule(),
		bootstrapModule(), agentTokenModule(), accessModule(), syncModule(), infoModule(),
	}
})

// Find returns the module that a name stands for, or nil. The name may be fully
// qualified, or that of the file that Ansible makes of a module.
func Find(name string) *ansible.Module {
	for _, module := range All() {
		for part := range strings.SplitSeq(strings.TrimPrefix(name, "AnsiballZ_"), ".") {
			if part == module.Name {
				return module
			}
		}
	}
	return nil
}

// Action groups. consul_acl is not in consul, where a default for token is the caller's.
var (
	inBothGroups = []string{"consul", "all"}
	inAllGroup   = []string{"all"}
)

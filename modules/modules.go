// Package modules declares the collection's modules. Each module only translates. It turns
// its typed arguments into a request for the engine, and the engine's outcome into results.
package modules

import "keyward/internal/ansible"

// Version is the collection's version, which galaxy.yml has too.
const Version = "2.0.0"

// All returns every module, in the order of the documentation.
func All() []*ansible.Module {
	modules := []*ansible.Module{
		aclModule(),
		policyModule(),
		roleModule(),
		tokenModule(),
		authMethodModule(),
		bindingRuleModule(),
		intentionModule(),
		bootstrapModule(),
		agentTokenModule(),
		accessModule(),
		syncModule(),
		infoModule(),
		auditModule(),
	}
	for _, module := range modules {
		addForesight(module)
	}
	return modules
}

// Plugins returns the lookups, filters and tests, in the order of the documentation.
func Plugins() []*ansible.Module {
	return []*ansible.Module{tokenLookup(), toHCLFilter(), fromHCLFilter(), allowingTest()}
}

// The action groups. consul_acl is not in the group consul, whose default for token is meant as the caller's secret.
var (
	inBothGroups = []string{"consul", "all"}
	inAllGroup   = []string{"all"}
)

package calls

import "keyward/internal/acl/rules"

// operatorRoutes are those of the cluster itself, and of its ACLs.
func operatorRoutes() []Route {
	routes := []Route{
		route("GET", "status/leader", nothing),
		route("GET", "status/peers", nothing),
		route("GET", "snapshot", writes(rules.ACL)),
		route("PUT", "snapshot", writes(rules.ACL)).onlyRead(),

		route("GET", "operator/raft/configuration", reads(rules.Operator)),
		route("DELETE", "operator/raft/peer", writes(rules.Operator)).onlyRead(),
		route("POST", "operator/raft/transfer-leader", writes(rules.Operator)).since("1.15").onlyRead(),
		route("GET", "operator/autopilot/configuration", reads(rules.Operator)),
		route("PUT", "operator/autopilot/configuration", writes(rules.Operator)),
		route("GET", "operator/autopilot/health", reads(rules.Operator)),
		route("GET", "operator/autopilot/state", reads(rules.Operator)).since("1.9"),
		route("GET", "operator/usage", reads(rules.Operator)).since("1.15"),
		route("GET", "operator/features", reads(rules.Operator)).since("2.1").onlyRead(),
		route("GET", "operator/feature/NAME", reads(rules.Operator)).since("2.1").onlyRead(),
		route("PUT", "operator/feature/NAME", writes(rules.Operator)).since("2.1").onlyRead(),
		route("GET", "internal/rpc/methods", reads(rules.Operator)).since("2.0").onlyRead(),
		route("GET", "internal/federation-states", reads(rules.Operator)).onlyRead(),
		route("GET", "internal/federation-state/DATACENTER", reads(rules.Operator)).onlyRead(),
		route("GET", "operator/keyring", reads(rules.Keyring)),
		route("POST PUT DELETE", "operator/keyring", writes(rules.Keyring)),

		route("PUT", "acl/bootstrap", nothing).onlyRead(),
		route("POST", "acl/login", nothing).onlyRead(),
		route("POST", "acl/logout", nothing).onlyRead(),
		route("GET", "acl/replication", nothing),
		route("GET", "acl/token/self", nothing),
		route("POST", "internal/acl/authorize", nothing),
		route("GET", "acl/templated-policies", reads(rules.ACL)).since("1.17").onlyRead(),
		route("GET POST", "acl/templated-policy/NAME", reads(rules.ACL)).since("1.17").onlyRead(),

		// The legacy API, which Consul 1.11 removed.
		route("GET", "acl/info/SECRET", nothing).withSecret().onlyRead(),
		route("GET", "acl/list", writes(rules.ACL)).onlyRead(),
		route("PUT", "acl/create", writes(rules.ACL)).onlyRead(),
		route("PUT", "acl/update", writes(rules.ACL)).onlyRead(),
		route("PUT", "acl/clone/SECRET", writes(rules.ACL)).withSecret().onlyRead(),
		route("PUT", "acl/destroy/SECRET", writes(rules.ACL)).withSecret().onlyRead(),
	}
	for _, names := range [][2]string{
		{"policy", "policies"}, {"role", "roles"}, {"token", "tokens"},
		{"auth-method", "auth-methods"}, {"binding-rule", "binding-rules"},
	} {
		// People put a token's secret where its accessor belongs.
		one, all := "acl/"+names[0], "acl/"+names[1]
		routes = append(routes,
			route("GET", all, reads(rules.ACL)),
			route("PUT", one, writes(rules.ACL)),
			route("GET", one+"/ID", reads(rules.ACL)).withSecret(),
			route("PUT DELETE", one+"/ID", writes(rules.ACL)).withSecret())
	}
	return routes
}

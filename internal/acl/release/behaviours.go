package release

// What a release can store or do. docs/compatibility.md says which of these were measured, and which only read.
var (
	Namespaces        = Behaviour{Since: "1.7.0"}
	JWTLogins         = Behaviour{Since: "1.8.0"}  // with display names, lifetimes of logins, and OIDC
	NodeIdentities    = Behaviour{Since: "1.8.1"}  // with the bind type node, and the locality of logins
	Intentions        = Behaviour{Since: "1.9.0"}  // as config entries
	CheckedDelete     = Behaviour{Since: "1.11.0"} // of a config entry
	Partitions        = Behaviour{Since: "1.11.0"}
	MeshRules         = Behaviour{Since: "1.11.0"}
	AWSLogins         = Behaviour{Since: "1.12.0"}
	PeeringRules      = Behaviour{Since: "1.13.0"} // with peers in intentions
	RegistrationToken = Behaviour{Since: "1.15.0"}
	JWTIntentions     = Behaviour{Since: "1.16.0"}
	SlashInPolicyName = Behaviour{Since: "1.16.1", Backports: []Version{"1.14.9", "1.15.5"}}
	Templates         = Behaviour{Since: "1.17.0"} // with the bind type templated-policy
	DNSToken          = Behaviour{Since: "1.17.0"}
	IdentityRules     = Behaviour{Since: "1.17.0"}
	MoreTemplates     = Behaviour{Since: "1.17.1"} // builtin/api-gateway and builtin/nomad-client
	PolicyBinding     = Behaviour{Since: "1.18.0"}
	HeaderMatching    = Behaviour{Since: "1.20.1", Backports: []Version{"1.15.15", "1.18.5", "1.19.3"}}
	TokenNames        = Behaviour{Since: "1.22.7"} // with token_name_format
	OIDCLogout        = Behaviour{Since: "2.1.0"}
)

// How a release behaves.
var (
	// ConditionalBindNames: a bind name may hold ${a == b ? c : d}. Some builds of 1.8 take that too.
	ConditionalBindNames = Behaviour{Since: "1.9.0", UnknownFrom: "1.8.0"}

	// MarksFilteredLists: a header says that rows of a list were left out, unless the caller is anonymous.
	MarksFilteredLists = Behaviour{Since: "1.11.0"}
	// OwnIntentionDefault: default_intention_policy can differ from the default policy.
	OwnIntentionDefault = Behaviour{Since: "1.18.0"}
	// ScopedIdentityWins: a service identity that a token holds both for all datacenters and
	// for some counts only in those. Earlier, it counted in all.
	ScopedIdentityWins = Behaviour{Since: "1.16.0", UnknownFrom: "1.9.0"}

	// SharesCertificates: an agent gives a service's certificate that it has cached to any caller, even without a token.
	SharesCertificates = Behaviour{Since: "1.16.4", UnknownFrom: "1.16.0"}
	// LongLifetimes: a token may live for more than 24 hours.
	LongLifetimes = Behaviour{Since: "1.16.0"}

	// IdentityRulesIgnored: identity rules are parsed and thrown away.
	IdentityRulesIgnored = Behaviour{Since: "1.20.0"}

	// RefusesRepeatedAssignment: HCL rules may not assign one word twice at one level.
	RefusesRepeatedAssignment = Behaviour{Since: "1.20.2", Backports: []Version{"1.15.16", "1.18.6", "1.19.4"}}

	// Unstudied: the release is later than any whose source we have read, so it may take what those refuse.
	Unstudied = Behaviour{Since: "1.23.0"}
)

// What a call needs on some releases only.
var (
	// RefusesConnectHealth: health/connect refuses a caller who may not read the service. Earlier, it gave no rows.
	RefusesConnectHealth = Behaviour{Since: "1.16.0"}
	// Localities: a node has a locality, whose change takes node write.
	Localities = Behaviour{Since: "1.16.0"}
	// ServicesNeedNodes: catalog/services shows a service only if a node that has it may be read.
	ServicesNeedNodes = Behaviour{Since: "1.20.2", Backports: []Version{"1.15.16", "1.18.6", "1.19.4"}}
	// TransactionsUseStoredNames: a transaction is judged by the service that has an ID, and not only by the body.
	TransactionsUseStoredNames = Behaviour{Since: "2.0.1", UnknownFrom: "1.22.1"}
	// CodeNeedsMesh: whatever runs code in a proxy takes mesh write.
	CodeNeedsMesh = Behaviour{Since: "2.0.4"}
	// NodeIDsAreGuarded: registering with another node's ID takes write on that node.
	NodeIDsAreGuarded = Behaviour{Since: "2.1.0", UnknownFrom: "2.0.4"}
	// CatalogChecksAreGuarded: on Enterprise, registering over a check takes write on its node or service.
	CatalogChecksAreGuarded = Behaviour{Since: "2.1.0"}
)

// Tested is the newest release that the tests have run against.
var Tested = Range{Oldest: "1.16.4", Newest: "1.16.4"}

// What an agent's answers say of its release, where it will not name that.
var (
	// WithoutPolicyHeader has the legacy API, and sends no X-Consul-Default-ACL-Policy.
	WithoutPolicyHeader = Range{Newest: "1.8" + lastPatch}
	// WithoutTemplateList sends that header, and has no route for templated policies.
	WithoutTemplateList = Range{Oldest: "1.9.0", Newest: "1.16" + lastPatch}
	// WithPolicyHeader is known only to send it.
	WithPolicyHeader = Range{Oldest: "1.9.0"}
	// WithTemplateList has that route.
	WithTemplateList = Range{Oldest: Templates.Since}
)

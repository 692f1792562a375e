package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/engine/offline"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// example is an estate, and what one check must find in it.
type example struct {
	// estate is the inside of a YAML flow mapping. With rules, it has a policy p that a token t holds.
	estate, rules string
	// cluster turns the estate into one that a server has shown.
	cluster func(*audit.Input)
	// want has the severity and the subject of each finding. It is empty if nothing may be reported.
	want string
}

const sso = `auth_methods: [{name: sso, type: jwt, config: {jwks_url: "https://127.0.0.1/keys", claim_mappings: {team: team}}}],`

func binding(selector, bindType, bindName string) string {
	return fmt.Sprintf("%s binding_rules: [{name: b, auth_method: sso, selector: %q, bind_type: %s, bind_name: %q}]", sso, selector, bindType, bindName)
}

// holding gives the token t a policy for each text, whose names are p, q and r.
func holding(texts ...string) string {
	var policies, names []string
	for i, text := range texts {
		names = append(names, string(rune('p'+i)))
		policies = append(policies, fmt.Sprintf("{name: %s, verbatim: true, rules: %q}", names[i], text))
	}
	return fmt.Sprintf("policies: [%s], tokens: [{name: t, policies: [%s]}]", strings.Join(policies, ", "), strings.Join(names, ", "))
}

func anonymous(text string) string {
	return fmt.Sprintf("policies: [{name: p, verbatim: true, rules: %q}], tokens: [{name: anonymous, policies: [p]}]", text)
}

func token(in *audit.Input, name string) *acl.Token {
	tokens, _ := expect.NewDirectory(in.Estate, acl.TokenlessAccess{}).FindOwn(name)
	return tokens[0]
}

func onRelease(name string) func(*audit.Input) {
	return func(in *audit.Input) { in.Cluster.Release, _ = release.Parse(name) }
}

func created(days int) func(*audit.Input) {
	return func(in *audit.Input) {
		token(in, "t").Raw = fmt.Sprintf(`{"CreateTime": %q}`, in.Now.AddDate(0, 0, -days).Format(time.RFC3339))
	}
}

// withNodes makes the token root the caller.
func withNodes(nodes ...string) func(*audit.Input) {
	return func(in *audit.Input) {
		in.Cluster.Datacenter, in.Inspection.Nodes, in.Estate.CallerID = "dc1", nodes, token(in, "root").ID
	}
}

func community(in *audit.Input) { in.Inspection.Community = true }

const (
	everything = "{source: '*', destination: '*', action: "
	permitted  = "{source: web, destination: db, permissions: [{action: allow, http: {path_prefix: /v1/}}"
)

// meshWith has the service web in its catalog, with a proxy if there are upstreams.
func meshWith(allowsByDefault release.Answer, upstreams ...string) func(*audit.Input) {
	return func(in *audit.Input) {
		in.Mesh.Default = allowsByDefault
		in.Catalog = &mesh.Catalog{Services: map[string]bool{"web": true}, HasProxy: len(upstreams) > 0}
		for _, upstream := range upstreams {
			in.Catalog.Upstreams = append(in.Catalog.Upstreams, mesh.Between("web", upstream))
		}
	}
}

func defaultAllow(in *audit.Input) { in.Cluster.DefaultAllow = release.Yes }
func scriptChecks(in *audit.Input) { in.Inspection.ScriptChecks = release.Yes }
func remoteExec(in *audit.Input)   { in.Inspection.RemoteExec = release.Yes }
func defaultToken(in *audit.Input) { in.Cluster.Tokenless.DefaultToken = token(in, "t").ID }
func twoDatacenters(in *audit.Input) {
	in.Cluster.Datacenter, in.Cluster.Datacenters = "dc1", []string{"dc1", "dc2"}
}
func withSecret(in *audit.Input) { token(in, "t").Secret = uuid }

func unreached(in *audit.Input) {
	in.Estate.Unreached = map[string]diag.Text{"dc2": diag.Plain("down")}
}

const (
	uuid       = "5d6a3b1c-1b7e-4c55-9d0a-6e2f8b1c4d77"
	admins     = "roles: [{name: admins, policies: [global-management]}, {name: team-a}], "
	agent      = "{name: t, node_identities: [{node_name: n1, datacenter: dc1}]}"
	longRemark = "  # This folder holds the credentials of the payment provider, which no application may read, whatever else it may do.\n"
)

var examples = map[audit.ID]map[string]example{
	audit.Admin: {
		"acl write":             {rules: `acl = "write"`, want: "high t"},
		"through a role":        {estate: admins + "tokens: [{name: t, roles: [admins]}]", want: "high t"},
		"a level in upper case": {rules: `acl = "WRITE"`, want: "high t"},
		"acl read":              {rules: `acl = "read"`},
		"denied in one datacenter only": {estate: `policies: [{name: p, rules: [{acl: write}]}, {name: q, valid_datacenters: [dc1], rules: [{acl: deny}]}],
			tokens: [{name: t, policies: [p, q]}]`, want: "high t"},
		"a deny beside it": {estate: holding(`acl = "write"`, `acl = "deny"`)},
	},
	audit.LoginAdmin: {
		"a fixed role":          {estate: admins + binding("value.team == ops", "role", "admins"), want: "high sso/b"},
		"any role":              {estate: admins + binding("value.team != x", "role", "${value.team}"), want: "high sso/b"},
		"a prefix that is safe": {estate: admins + binding("value.team != x", "role", "team-${value.team}")},
	},
	audit.ExposedSecret: {
		"in a description":    {estate: "roles: [{name: r, description: use " + uuid + "}], tokens: [{name: t}]", cluster: withSecret, want: "high r"},
		"in a comment":        {rules: "acl = \"read\" # " + strings.ToUpper(uuid), cluster: withSecret, want: "high p"},
		"without its hyphens": {rules: `key "a` + strings.ReplaceAll(uuid, "-", "") + `" { policy = "read" }`, cluster: withSecret, want: "high p"},
		"another UUID":        {rules: `key "6` + uuid[1:] + `" { policy = "read" }`, cluster: withSecret},
	},
	audit.BlindReplication: {
		"no service":        {estate: `policies: [{name: replication, rules: [{acl: write}]}], tokens: [{name: t, policies: [replication]}]`, want: "high t"},
		"all services":      {estate: `policies: [{name: p, rules: [{acl: write}, {service_prefix: "", policy: read}]}], tokens: [{name: replication, policies: [p]}]`},
		"another program's": {estate: `policies: [{name: pg-replication}, {name: p, rules: [{acl: read}]}], tokens: [{name: t, policies: [pg-replication, p]}]`},
		"another name":      {rules: `acl = "write"`},
	},
	audit.BlindDiscovery: {
		"no node":             {rules: `service_prefix "" { policy = "read" }`, want: "low t"},
		"one node":            {rules: `service_prefix "" { policy = "read" } node "n1" { policy = "write" }`},
		"only registers":      {rules: `service "web" { policy = "write" }`},
		"keeps intentions":    {rules: `service "web" { policy = "read" intentions = "write" }`},
		"under default allow": {rules: `service_prefix "" { policy = "read" }`, cluster: defaultAllow},
	},
	audit.LoginOpen: {
		"no selector": {estate: binding("", "service", "web"), want: "medium sso/b"},
		"a selector":  {estate: binding("value.team == web", "service", "web")},
	},
	audit.OpenAccess: {
		"default allow":       {cluster: defaultAllow, want: "high cluster"},
		"anonymous writes":    {estate: anonymous(`key_prefix "jobs/" { policy = "write" }`), want: "high anonymous"},
		"reads all keys":      {estate: anonymous(`key_prefix "" { policy = "read" }`), want: "high anonymous"},
		"reads one folder":    {estate: anonymous(`key_prefix "public/" { policy = "read" }`), want: "medium anonymous"},
		"operator, once":      {estate: anonymous(`operator = "write"`), want: "high anonymous"},
		"the gossip key":      {estate: anonymous(`keyring = "read"`), want: "high anonymous"},
		"an administrator":    {estate: anonymous(`acl = "write" key "a" { policy = "write" }`), want: "high anonymous"},
		"the default token":   {rules: `key "a" { policy = "write" }`, cluster: defaultToken, want: "high tokenless"},
		"only what DNS needs": {estate: anonymous(`service_prefix "" { policy = "read" } node_prefix "" { policy = "read" }`)},
		"an ordinary token":   {rules: `key_prefix "" { policy = "write" }`},
	},
	audit.Powerful: {
		"operator write":             {rules: `operator = "write"`, want: "medium p"},
		"the gossip key":             {rules: `keyring = "read"`, want: "medium p"},
		"all services":               {rules: `service_prefix "" { policy = "write" }`, want: "medium p"},
		"some services":              {rules: `service_prefix "web-" { policy = "write" }`, want: "low p"},
		"Vault's keys":               {rules: `key_prefix "" { policy = "write" }`, want: "medium p"},
		"a template":                 {estate: "roles: [{name: r, templated_policies: [builtin/nomad-client]}], tokens: [{name: t, roles: [r]}]", want: "medium r"},
		"script checks":              {rules: `service "web" { policy = "write" }`, cluster: scriptChecks, want: "high cluster"},
		"remote exec":                {rules: `event "_rexec" { policy = "write" } key_prefix "_rexec/" { policy = "write" }`, cluster: remoteExec, want: "high cluster"},
		"half of remote exec":        {rules: `event "_rexec" { policy = "write" }`, cluster: remoteExec},
		"one service":                {rules: `service "web" { policy = "write" }`},
		"a part of Vault's keys":     {rules: `key_prefix "vault/logical/" { policy = "write" }`, want: "medium p"},
		"an agent with no name":      {rules: `agent "" { policy = "write" }`},
		"reads every agent":          {rules: `agent_prefix "" { policy = "read" }`},
		"the policy's own name":      {rules: `service_prefix "p-" { policy = "write" }`},
		"agents of its own name":     {rules: `agent_prefix "p" { policy = "write" }`, want: "medium p"},
		"the token's own name":       {rules: `node_prefix "t" { policy = "write" }`},
		"the start of a longer word": {rules: `service_prefix "pay" { policy = "write" }`, want: "low p"},
		"in one datacenter":          {estate: "policies: [{name: p, valid_datacenters: [dc1], rules: [{operator: write}]}], tokens: [{name: t, policies: [p]}]", want: "medium p"},
		"Vault's keys are denied":    {rules: `key_prefix "" { policy = "write" } key_prefix "vault/" { policy = "deny" }`},
	},
	audit.IgnoredRule: {
		"a misspelt deny":                  {rules: `key_prefx "secret/" { policy = "deny" }`, want: "high p"},
		"a misspelt deny with comments":    {rules: "key_prefx \"secret/\" {\n" + longRemark + longRemark + "  policy = \"deny\"\n}", want: "high p"},
		"a misspelt deny in JSON":          {rules: `{"key_prefx": {"secret/": {"policy": "deny"}}}`, want: "high p"},
		"an agent with no name":            {rules: `agent "" { policy = "write" }`, want: "medium p"},
		"a misspelt allow":                 {rules: `key_prefx "app/" { policy = "read" }`, want: "medium p"},
		"a harmless mistake beside a deny": {rules: `key_prefx "app/" { policy = "read" } key "a" { policy = "deny" }`, want: "medium p"},
		"a harmless mistake inside a deny": {rules: `key "a" { policy = "deny" note = "old" }`, want: "medium p"},
		"a name that is the word deny":     {rules: `key_prefx "deny" { policy = "read" }`, want: "medium p"},
		"a comment that says deny":         {rules: "key_prefx \"a\" {\n# not \"deny\"\npolicy = \"read\"\n}", want: "medium p"},
		"misspelt intentions":              {rules: `service "a" { policy = "read" intention = "deny" }`, want: "high p"},
		"a deny with a glob":               {rules: `key "secret/*" { policy = "deny" }`, want: "high p"},
		"a deny in upper case":             {rules: `key "a" { policy = "DENY" }`, want: "high p"},
		"a deny that is overwritten":       {rules: "operator = \"deny\"\noperator = \"read\"", want: "high p"},
		"a deny that overwrites":           {rules: "operator = \"read\"\noperator = \"deny\"", want: "medium p"},
		"a deny that a comment ate":        {rules: `acl = "read" # fence key "a" { policy = "deny" }`, want: "high p"},
		"a deny of Vault's":                {rules: `path "secret/" { capabilities = ["deny"] }`, want: "high p"},
		"a deny in a namespace":            {rules: `namespace "a" { key "a" { policy = "deny" } }`, cluster: community, want: "high p"},
		"Sentinel code":                    {rules: `key "a" { policy = "write" sentinel { code = "main = rule { false }" } }`, cluster: community, want: "medium p"},
		"mesh on an old release":           {rules: `mesh = "deny"`, cluster: onRelease("1.8.7"), want: "high p"},
		"an identity rule":                 {rules: `identity "a" { policy = "read" }`, want: "medium p"},
		"no such datacenter":               {estate: "policies: [{name: p, valid_datacenters: [dc3], rules: [{acl: deny}]}]", cluster: twoDatacenters, want: "high p"},
		"a missing role":                   {estate: binding("value.team == a", "role", "gone"), want: "low sso/b"},
		"another datacenter":               {estate: "policies: [{name: p, valid_datacenters: [dc2], rules: [{acl: deny}]}]", cluster: twoDatacenters},
		"mesh on a current release":        {rules: `mesh = "deny"`, cluster: onRelease("1.16.4")},
		"commented out on purpose":         {rules: "# key \"a\" { policy = \"deny\" }\nacl = \"read\""},
	},
	audit.PiercedDeny: {
		"by another policy":    {estate: holding(`key_prefix "s/" { policy = "deny" }`, `key "s/a" { policy = "read" }`), want: "medium p"},
		"a deny of everything": {estate: holding(`key_prefix "" { policy = "deny" }`, `key "a" { policy = "read" }`), want: "low p"},
		"intentions":           {estate: holding(`service_prefix "" { policy = "read" intentions = "deny" }`, `service "a" { policy = "read" }`), want: "medium p"},
		"in the same policy":   {estate: holding(`key_prefix "s/" { policy = "deny" } key "s/a" { policy = "read" }`, `key "b" { policy = "read" }`)},
		"by another deny":      {estate: holding(`key_prefix "s/" { policy = "deny" }`, `key "s/a" { policy = "deny" }`)},
	},
	audit.SharedMerge: {
		"a lender and a borrower": {estate: `policies: [{name: p, rules: [{service: web, policy: read}]}],
			tokens: [{name: a, policies: [p]}, {name: b, policies: [p], service_identities: [web]}]`, want: "medium p"},
		"only the lender": {estate: `policies: [{name: p, rules: [{service: web, policy: read}]}],
			tokens: [{name: b, policies: [p], service_identities: [web]}]`},
	},
	audit.LoosePrefix: {
		"covers a sibling": {estate: holding(`key_prefix "app" { policy = "write" }`, `key_prefix "app-secrets/" { policy = "read" }`), want: "medium p"},
		"a loose deny":     {estate: holding(`key_prefix "app" { policy = "deny" }`, `key_prefix "app-secrets/" { policy = "read" }`), want: "low p"},
		"ends in a slash":  {estate: holding(`key_prefix "app/" { policy = "write" }`, `key_prefix "app-secrets/" { policy = "read" }`)},
		"has its own rule": {rules: `key_prefix "app" { policy = "write" } key_prefix "app-secrets/" { policy = "deny" }`},
		"has no sibling":   {rules: `key_prefix "app" { policy = "write" } key_prefix "app/x/" { policy = "read" }`},
	},
	audit.RedundantRule: {
		"under an equal prefix":  {rules: `key_prefix "a/" { policy = "write" } key "a/b" { policy = "write" }`, want: "low p"},
		"beaten by another":      {estate: holding(`key "a" { policy = "read" }`, `key "a" { policy = "write" }`), want: "low p"},
		"a deny under a deny":    {rules: `key_prefix "a/" { policy = "deny" } key "a/b" { policy = "deny" }`},
		"restricts a prefix":     {rules: `key_prefix "a/" { policy = "write" } key "a/b" { policy = "read" }`},
		"a datacenter is unseen": {rules: `key_prefix "a/" { policy = "write" } key "a/b" { policy = "write" }`, cluster: unreached},
		"another holder needs it": {estate: `policies: [{name: p, rules: [{key: a, policy: read}]}, {name: q, rules: [{key: a, policy: write}]}],
			tokens: [{name: a, policies: [p, q]}, {name: b, policies: [p]}]`},
	},
	audit.UnusedPolicy: {
		"no link":                {estate: "policies: [{name: p}]", want: "low p"},
		"many":                   {estate: "policies: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}]", want: "low 6 policies"},
		"a role links it":        {estate: "policies: [{name: p}], roles: [{name: r, policies: [p]}]"},
		"a datacenter is unseen": {estate: "policies: [{name: p}]", cluster: unreached},
	},
	audit.UnusedRole: {
		"no link":            {estate: "roles: [{name: r}]", want: "low r"},
		"a token links it":   {estate: "roles: [{name: r}], tokens: [{name: t, roles: [r]}]"},
		"a login can get it": {estate: "roles: [{name: team-a}], " + binding("value.team != x", "role", "team-${value.team}")},
	},
	audit.EmptyToken: {
		"no link":             {estate: "tokens: [{name: t}]", want: "low t"},
		"only denies":         {rules: `key "a" { policy = "deny" }`, want: "low t"},
		"under default allow": {estate: "tokens: [{name: t}]", cluster: defaultAllow},
		"an identity":         {estate: "tokens: [{name: t, service_identities: [web]}]"},
	},
	audit.OpenMesh: {
		"a wildcard":                  {estate: "intentions: [" + everything + "allow}]", want: "high * => *"},
		"the default":                 {estate: "intentions: []", cluster: meshWith(release.Yes, "db"), want: "high cluster"},
		"what no permission matches":  {estate: "intentions: [" + everything + "deny}, " + permitted + "]}]", cluster: meshWith(release.Yes), want: "high web => db"},
		"permissions that end in all": {estate: "intentions: [" + everything + "deny}, " + permitted + ", {action: deny, http: {path_prefix: /}}]}]", cluster: meshWith(release.Yes)},
		"permissions under deny":      {estate: "intentions: [" + permitted + "]}]", cluster: meshWith(release.No)},
		"no proxy and no intention":   {estate: "intentions: []", cluster: meshWith(release.Yes)},
		"one open destination":        {estate: "intentions: [{source: '*', destination: db, action: allow}]"},
	},
	audit.BlockedUpstream: {
		"by the default":    {estate: "intentions: []", cluster: meshWith(release.No, "db"), want: "medium web => db"},
		"by a wildcard":     {estate: "intentions: [{source: web, destination: '*', action: allow}, {source: '*', destination: db, action: deny}]", cluster: meshWith(release.No, "db", "api"), want: "medium web => db"},
		"for some requests": {estate: "intentions: [" + permitted + "]}]", cluster: meshWith(release.No, "db")},
	},
	audit.UnknownService: {
		"in a deny":         {estate: "intentions: [{source: wbe, destination: web, action: deny}]", cluster: meshWith(release.No), want: "medium wbe => web"},
		"in an allow":       {estate: "intentions: [{source: web, destination: bd, action: allow}]", cluster: meshWith(release.No), want: "low web => bd"},
		"of a peer":         {estate: "intentions: [{source: shop, peer: east, destination: web, action: deny}]", cluster: meshWith(release.No)},
		"without a catalog": {estate: "intentions: [{source: wbe, destination: web, action: deny}]"},
		"in a rule or an identity": {
			estate:  "intentions: [{source: a, destination: b, action: allow}], roles: [{name: r, service_identities: [a]}], " + holding(`service "b" { policy = "read" }`),
			cluster: meshWith(release.No),
		},
	},
	audit.StaleToken: {
		"old":                {estate: "tokens: [{name: t}]", cluster: created(91), want: "low t"},
		"its node has left":  {estate: "tokens: [{name: root, policies: [global-management]}, " + agent + "]", cluster: withNodes("n2"), want: "low t"},
		"young":              {estate: "tokens: [{name: t}]", cluster: created(89)},
		"its node is there":  {estate: "tokens: [{name: root, policies: [global-management]}, " + agent + "]", cluster: withNodes("N1")},
		"its node is unseen": {estate: "tokens: [{name: root}, " + agent + "]", cluster: withNodes("n2")},
	},
}

func (e example) input(t *testing.T) audit.Input {
	t.Helper()
	if e.rules != "" {
		e.estate = holding(e.rules)
	}
	var report diag.Report
	made, err := offline.Simulate(&report, acl.ClusterConfig{}, enginetest.Sync(t, plan.Sync{}, e.estate), plan.Simulation{})
	if err != nil {
		t.Fatal(report.Problems.Err())
	}
	in := audit.Input{Estate: made.Estate, Mesh: made.Mesh, Offline: e.cluster == nil, Now: time.Now()}
	if e.cluster != nil {
		e.cluster(&in)
	}
	return in
}

func (e example) findings(t *testing.T, id audit.ID) []audit.Finding {
	t.Helper()
	result, err := audit.Run(e.input(t), audit.Options{MaxAge: 90 * 24 * time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(result.Findings, func(f audit.Finding) bool { return f.ID != id })
}

func TestFindings(t *testing.T) {
	for _, id := range audit.IDs {
		reported, spared := 0, 0
		for name, e := range examples[id] {
			t.Run(string(id)+"/"+name, func(t *testing.T) {
				var got []string
				for _, f := range e.findings(t, id) {
					got = append(got, string(f.Severity)+" "+f.Subject.Name)
				}
				if strings.Join(got, ", ") != e.want {
					t.Errorf("got %q, want %q", got, e.want)
				}
			})
			if e.want == "" {
				spared++
			} else {
				reported++
			}
		}
		if reported == 0 || spared == 0 {
			t.Errorf("%s needs a case that is reported, and one that is not", id)
		}
	}
}

func TestANameKeepsItsSemicolon(t *testing.T) {
	f := example{rules: `key_prefix "a; b*" { policy = "read" }`}.findings(t, audit.IgnoredRule)[0]
	want := [2]string{`Line 1: key_prefix "a; b*": names are literal, so * is no glob.`, `For every name that starts so, write key_prefix "a; b".`}
	if got := [2]string{f.Message.String(), f.Fix}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListEntryIsRefused(t *testing.T) {
	in := example{estate: sso}.input(t)
	in.Estate.Named(acl.AuthMethodKind, "sso").Base().IsListEntry = true
	if _, err := audit.Run(in, audit.Options{}); err == nil {
		t.Error("the audit took an auth method whose max_token_ttl it could not know")
	}
}

package conformance_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/acl/rules"
	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/engine"
	h "keyward/tests/harness"
)

// cluster is a configuration of the server, with the seed of its tokens.
type cluster struct {
	seed                        uint64
	defaultAllow, keyListPolicy bool
}

var clusters = []cluster{{1, false, false}, {2, true, false}, {3, false, true}, {4, true, true}}

const tokensInACluster = 150

func (cl cluster) String() string {
	return fmt.Sprintf("default allow %t, key list policy %t", cl.defaultAllow, cl.keyListPolicy)
}

func (cl cluster) options() h.Options {
	return h.Options{DefaultAllow: cl.defaultAllow, HCL: fmt.Sprintf("acl { enable_key_list_policy = %t }", cl.keyListPolicy)}
}

// holder is a token or a role. Each has policies and roles of its own, because Consul's merge alters cached policies.
type holder struct {
	Name     string
	Policies []policy
	Roles    []holder
	Services []acl.ServiceIdentity
	Nodes    []acl.NodeIdentity
}

type policy struct {
	Name, Rules string
	Datacenters []string
}

func (cl cluster) tokens(withNodes bool) []holder {
	d := h.NewDice(2, cl.seed)
	serial := 0
	name := func() string {
		serial++
		return fmt.Sprint("n", serial)
	}
	datacenters := func() []string {
		return h.Pick(d, nil, nil, nil, []string{"dc1"}, []string{"dc2"}, []string{"dc2"}, []string{"dc2", "dc1"})
	}
	drawPolicy := func() policy {
		list := d.Rules(6, true)
		for _, word := range []string{"mesh", "peering"} {
			if d.IntN(6) == 0 {
				list = append(list, map[string]string{word: h.Pick(d, "read", "write", "deny")})
			}
		}
		// The comment keeps equal rules apart in that cache.
		return policy{name(), "# " + name() + "\n" + h.HCL(list), datacenters()}
	}
	drawHolder := func() holder {
		drawn := holder{Name: name(), Policies: h.Some(d, 3, drawPolicy)}
		for _, identity := range []string{"a", "ab", "b"} {
			if d.IntN(4) == 0 {
				drawn.Services = append(drawn.Services, acl.ServiceIdentity{Name: identity, Datacenters: datacenters()})
			}
			if d.IntN(10) == 0 && withNodes {
				drawn.Nodes = append(drawn.Nodes, acl.NodeIdentity{Name: identity, Datacenter: h.Pick(d, "dc1", "dc2")})
			}
		}
		return drawn
	}
	tokens := make([]holder, tokensInACluster)
	for i := range tokens {
		tokens[i] = drawHolder()
		tokens[i].Roles = h.Some(d, 2, drawHolder)
	}
	return tokens
}

// questions has those for the authorize endpoint first, and then the listings.
func questions(withMesh bool) (authorized, listed []h.Question) {
	for _, q := range h.AllQuestions() {
		if q.Access != "list" {
			authorized = append(authorized, q)
		} else if q.Segment != "" { // no key has that name
			listed = append(listed, q)
		}
	}
	for _, resource := range []string{"mesh", "peering"} {
		if withMesh {
			authorized = append(authorized, h.Question{Access: "read", Resource: resource}, h.Question{Access: "write", Resource: resource})
		}
	}
	return authorized, listed
}

func verdictInput() (input []any) {
	for _, cl := range clusters {
		input = append(input, cl.String(), cl.tokens(true))
	}
	authorized, listed := questions(true)
	return append(input, authorized, listed)
}

// create writes a holder's policies and roles through Consul's own API, and returns the body for the holder itself.
func (o holder) create(c *h.Consul) map[string]any {
	var policies, roles, services, nodes []map[string]any
	for _, p := range o.Policies {
		policies = append(policies, map[string]any{"ID": c.API("PUT", "policy", p).Get("ID").Str})
	}
	for _, role := range o.Roles {
		body := role.create(c)
		body["Name"] = role.Name
		roles = append(roles, map[string]any{"ID": c.API("PUT", "role", body).Get("ID").Str})
	}
	for _, s := range o.Services {
		services = append(services, map[string]any{"ServiceName": s.Name, "Datacenters": s.Datacenters})
	}
	for _, n := range o.Nodes {
		nodes = append(nodes, map[string]any{"NodeName": n.Name, "Datacenter": n.Datacenter})
	}
	body := map[string]any{}
	for field, list := range map[string][]map[string]any{"Policies": policies, "Roles": roles, "ServiceIdentities": services, "NodeIdentities": nodes} {
		if list != nil {
			body[field] = list
		}
	}
	return body
}

// judge creates tokens, and has the server answer every question for each.
// A token can list a key if a real listing of that prefix shows the key.
func judge(c *h.Consul, tokens []holder) (accessors []string, verdicts []bits) {
	authorized, listed := questions(c.Since("1.13"))
	for _, q := range listed {
		c.PutKey(q.Segment)
	}
	for _, token := range tokens {
		made := c.API("PUT", "token", token.create(c))
		secret := made.Get("SecretID").Str
		allowed := c.Judge(secret, authorized)
		for _, q := range listed {
			allowed = append(allowed, c.Lists(secret, q.Segment, q.Segment))
		}
		accessors = append(accessors, made.Get("AccessorID").Str)
		verdicts = append(verdicts, allowed)
	}
	return accessors, verdicts
}

// tally compares the evaluator's answers with a server's.
type tally struct {
	agreed, unknown int
	wrong           []string
}

func (sum *tally) add(ours *access.Access, token holder, withMesh bool, allowed bits) {
	for i, q := range slices.Concat(questions(withMesh)) {
		switch d := ours.Decide(rules.Resource(q.Resource), q.Segment, rules.Level(q.Access)); {
		case d.Verdict() == access.Unknown:
			sum.unknown++
		case (d.Verdict() == access.Allowed) == allowed[i]:
			sum.agreed++
		default:
			sum.wrong = append(sum.wrong, fmt.Sprintf("%v: the server allows: %t, we say: %s\n%s", q, allowed[i], d.Reason(), h.JSON(token)))
		}
	}
}

func (sum *tally) mustAgreeOn(t *testing.T, decisions int) {
	t.Helper()
	t.Logf("%d decisions agree, %d are unknown and %d wrong", sum.agreed, sum.unknown, len(sum.wrong))
	if len(sum.wrong) > 0 {
		t.Errorf("the first wrong one: %s", sum.wrong[0])
	}
	h.Equal(t, fmt.Sprintf("at least %d decisions agree", decisions), sum.agreed >= decisions, true)
}

// The estate and the setting are read from the server, as a task reads them.
func TestEvaluatorAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	for name, old := range map[string]bool{"main": false, "old": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var sum tally
			for _, cl := range clusters {
				options := cl.options()
				options.Old = old
				c := h.Start(t, options)
				tokens := cl.tokens(c.Since("1.8.1"))
				accessors, verdicts := judge(c, tokens)
				estate, cluster := load(t, c)
				for i, accessor := range accessors {
					sum.add(access.Of(estate, cluster, estate.Token(accessor)), tokens[i], c.Since("1.13"), verdicts[i])
				}
				c.Kill()
			}
			sum.mustAgreeOn(t, 100_000)
		})
	}
}

func load(t *testing.T, c *h.Consul) (*acl.Estate, acl.ClusterConfig) {
	t.Helper()
	var report diag.Report
	client, err := consul.Dial(consul.Options{Host: "127.0.0.1", Port: c.HTTPPort, Scheme: "http", Token: c.Root, Timeout: time.Minute}, &report.Secrets)
	h.Must(t, err)
	estate, cluster, err := engine.Engine{Store: client, Report: &report}.Survey(t.Context(), engine.Extent{Tokens: func(estate *acl.Estate, _ acl.TokenlessAccess) []*acl.Token { return acl.All[*acl.Token](estate) }})
	h.Must(t, err)
	return estate, cluster
}

// grants puts a holder's policies and roles into an estate, and returns its links to them.
func (o holder) grants(estate *acl.Estate) acl.Grants {
	grants := acl.Grants{Services: o.Services, Nodes: o.Nodes}
	for _, p := range o.Policies {
		estate.Put(&acl.Policy{Meta: acl.Meta{ID: p.Name, Name: p.Name}, Rules: &acl.Rules{Text: p.Rules}, Datacenters: p.Datacenters})
		grants.Policies = append(grants.Policies, acl.Link{ID: p.Name})
	}
	for _, role := range o.Roles {
		estate.Put(&acl.Role{Meta: acl.Meta{ID: role.Name, Name: role.Name}, Grants: role.grants(estate)})
		grants.Roles = append(grants.Roles, acl.Link{ID: role.Name})
	}
	return grants
}

// replay compares recorded verdicts with the evaluator's, which is told the true setting as altered by tell.
func replay(server release.Range, verdicts map[string][]bits, tell func(*acl.ClusterConfig)) *tally {
	sum := &tally{}
	for _, cl := range clusters {
		cluster := acl.ClusterConfig{Datacenter: "dc1", Release: server, DefaultAllow: release.Known(cl.defaultAllow), KeyListPolicy: release.Known(cl.keyListPolicy)}
		tell(&cluster)
		for i, token := range cl.tokens(true) {
			estate := acl.NewEstate()
			sum.add(access.Of(estate, cluster, &acl.Token{Grants: token.grants(estate)}), token, true, verdicts[cl.String()][i])
		}
	}
	return sum
}

func TestEvaluatorAgreesWithRecordedVerdicts(t *testing.T) {
	eachRecording(t, "verdicts", verdictInput(), func(t *testing.T, version string, verdicts map[string][]bits) {
		server, _ := release.Parse(version)
		informed := replay(server, verdicts, func(*acl.ClusterConfig) {})
		informed.mustAgreeOn(t, 100_000)
		if server.Has(release.ScopedIdentityWins) != release.Unknown {
			h.Equal(t, "unknown answers", informed.unknown, 0)
		}

		// What the evaluator is not told costs answers, and never makes one wrong.
		for what, withhold := range map[string]func(*acl.ClusterConfig){
			"release":         func(s *acl.ClusterConfig) { s.Release = release.Range{} },
			"default policy":  func(s *acl.ClusterConfig) { s.DefaultAllow = release.Unknown },
			"key list policy": func(s *acl.ClusterConfig) { s.KeyListPolicy = release.Unknown },
		} {
			blind := replay(server, verdicts, withhold)
			blind.mustAgreeOn(t, 40_000)
			h.Equal(t, "the "+what+" matters to some answer", blind.unknown > 0, true)
		}
	})
}

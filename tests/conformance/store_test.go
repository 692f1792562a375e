package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"keyward/internal/acl"
	"keyward/internal/consul"
	"keyward/internal/diag/redact"
	"keyward/internal/engine"
	"keyward/internal/engine/enginetest"
	h "keyward/tests/harness"
)

// The engine's own tests run on the in-memory store, so it must answer as the real client does on a real server.
func TestInMemoryStoreAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	c := h.Start(t, h.Options{})
	options := consul.Options{Host: "127.0.0.1", Port: c.HTTPPort, Scheme: "http", Token: c.Root, Timeout: time.Minute}
	server, err := consul.Dial(options, &redact.Secrets{})
	h.Must(t, err)
	rival, err := consul.Dial(options, &redact.Secrets{})
	h.Must(t, err)
	memory := enginetest.NewStore()
	memory.HidesSecrets = !c.Since("1.10.1")

	key := h.NewKey(t, nil, "issuer").Public
	actual, imitated := playContract(t, server, rival, key), playContract(t, memory, memory, key)
	if difference := cmp.Diff(actual, imitated); difference != "" {
		t.Errorf("the server (-) and the in-memory store (+) differ:\n%s", difference)
	}
	h.Contains(t, strings.Join(actual, "\n"), `create role "dangling": refused`, `create policy "p": stored`, "stale: true", "locked: true")
}

// contract notes what a store answers, without the IDs that it chooses.
type contract struct {
	t     *testing.T
	store engine.Store
	log   []string
}

func playContract(t *testing.T, store, rival engine.Store, publicKey string) []string {
	c := &contract{t: t, store: store}
	h.Must(t, errors.Join(store.Connect(t.Context()), store.CheckCaller(t.Context())))
	h.Must(t, errors.Join(rival.Connect(t.Context()), rival.CheckCaller(t.Context())))
	c.writeAndRead(publicKey)
	c.lock(rival)
	c.describeServer()
	return c.log
}

func (c *contract) notef(format string, args ...any) {
	c.log = append(c.log, fmt.Sprintf(format, args...))
}

func (c *contract) write(change acl.Change) acl.Object {
	stored, err := c.store.Write(c.t.Context(), change)
	if err != nil {
		c.notef("%s: refused, unconfirmed: %t", change, errors.Is(err, acl.ErrUnconfirmed))
		return nil
	}
	c.notef("%s: stored %s", change, describe(stored))
	return stored
}

func (c *contract) create(o acl.Object) acl.Object { return c.write(acl.Change{After: o}) }
func (c *contract) remove(o acl.Object)            { c.write(acl.Change{Before: o}) }

func describe(o acl.Object) string {
	if o == nil {
		return "nothing"
	}
	text := fmt.Sprintf("%spartial: %t, has an ID: %t", acl.Describe(o, nil), o.Base().IsListEntry, !acl.IsPlanned(o.Base().ID))
	if token, ok := o.(*acl.Token); ok {
		text = strings.ReplaceAll(text, acl.Timestamp(token.Created().Add(token.Lifetime))+"\n", "the end of its lifetime\n")
		hasCheck := token.Marker.Check != ""
		text += fmt.Sprintf(", has a secret: %t, a check: %t, maybe legacy: %t", token.Secret != "", hasCheck, token.MaybeLegacy)
	}
	if policy, ok := o.(*acl.Policy); ok {
		text += ", hash: " + policy.Hash
	}
	return text
}

// list notes every object that a user could declare, as it is listed and as it is read in full.
func (c *contract) list() *acl.Estate {
	estate := acl.NewEstate()
	h.Must(c.t, c.store.Load(c.t.Context(), estate, acl.Kinds...))
	for _, o := range acl.All[acl.Object](estate) {
		if estate.Manageable(o) {
			h.Must(c.t, c.store.ReadInFull(c.t.Context(), estate, []acl.Object{o}))
			c.notef("listed %s\nread %s", describe(o), describe(estate.Get(o.Kind(), o.Base().ID)))
		}
	}
	c.notef("the caller is a management token: %t, locked: %t", estate.Caller().IsManagement(), estate.Locked)
	return estate
}

func (c *contract) writeAndRead(publicKey string) {
	named := func(name string) acl.Meta {
		return acl.Meta{ID: acl.PlannedID(name), Name: name, Marker: acl.Marker{Owner: "us"}}
	}
	byName := func(name string) []acl.Link { return []acl.Link{{ID: acl.PlannedID(name), Name: name}} }
	secret := uuid.NewString()

	policy := c.create(&acl.Policy{Meta: named("p"), Rules: &acl.Rules{Text: `acl = "read"`}, Datacenters: []string{"dc1"}})
	role := c.create(&acl.Role{Meta: named("r"), Grants: acl.Grants{Policies: byName("p"), Services: []acl.ServiceIdentity{{Name: "web"}}}})
	token := c.create(&acl.Token{Meta: named("t"), Secret: secret, Lifetime: time.Hour, Grants: acl.Grants{Policies: byName("p"), Roles: byName("r")}})
	c.create(&acl.Token{Meta: acl.Meta{Description: "bare"}, Local: true})
	method := c.create(&acl.AuthMethod{Meta: acl.Meta{ID: "m", Name: "m"}, Type: "jwt", Config: acl.Config{"JWTValidationPubKeys": []any{publicKey}}})
	c.create(&acl.BindingRule{Meta: named("b"), AuthMethod: "m", BindType: "role", BindName: "r"})

	c.create(&acl.Policy{Meta: named("P"), Rules: &acl.Rules{}})
	c.create(&acl.Role{Meta: named("r")})
	c.create(&acl.Role{Meta: named("dangling"), Grants: acl.Grants{Policies: byName("missing")}})
	c.create(&acl.Token{Meta: named("same secret"), Secret: secret})
	c.create(&acl.Token{Meta: acl.Meta{ID: token.Base().ID, Name: "same accessor"}})
	c.create(&acl.BindingRule{Meta: named("dangling"), AuthMethod: "missing", BindType: "role", BindName: "r"})

	edited := *token.(*acl.Token)
	edited.Description = "edited"
	c.write(acl.Change{Before: token, After: &edited})
	estate := c.list()

	found := acl.NewEstate()
	h.Must(c.t, c.store.FindBySecret(c.t.Context(), found, []string{secret, uuid.NewString()}))
	c.notef("found %d by secret: %s", len(acl.All[acl.Object](found)), describe(found.Token(token.Base().ID)))

	c.remove(policy)
	c.remove(policy)
	c.remove(method)
	c.remove(&acl.Token{Meta: acl.Meta{ID: estate.CallerID, Name: "the caller"}})
	c.remove(estate.Token(acl.AnonymousID))
	c.write(acl.Change{Before: policy, After: policy})
	c.notef("stale: %t", errors.Is(c.store.ReadInFull(c.t.Context(), estate, []acl.Object{policy}), acl.ErrStale))
	c.list()
	c.remove(role)
	c.list()
}

func (c *contract) lock(rival engine.Store) {
	unlock, err := c.store.Lock(c.t.Context())
	h.Must(c.t, err)
	c.list()
	briefly, cancel := context.WithTimeout(c.t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = rival.Lock(briefly)
	c.notef("a rival is kept out: %t", err != nil)
	unlock()
	unlock()
	c.notef("waiting ends: %v", rival.WaitForLock(c.t.Context()))
	c.list()
}

func (c *contract) describeServer() {
	cluster, err := c.store.ClusterConfig(c.t.Context(), c.list())
	h.Must(c.t, err)
	c.notef("setting: %s %v %v %v", cluster.Datacenter, cluster.Datacenters, cluster.DefaultAllow, cluster.KeyListPolicy)
	for _, feature := range []acl.Feature{acl.EnterpriseEdition, acl.LocalChange} {
		reason, err := c.store.Lacks(c.t.Context(), feature)
		h.Must(c.t, err)
		c.notef("lacks %s: %t", feature.Name, reason != "")
	}
}

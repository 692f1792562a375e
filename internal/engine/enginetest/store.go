package enginetest

import (
	"context"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"keyward/internal/access"
	"keyward/internal/diag"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
)

// Store is a stand-in for a Consul cluster that lives in memory. It can fail at any write.
// tests/conformance holds it to the behaviour of a real server.
//
// It is one datacenter of Community Edition that denies by default and has no legacy API.
// It does not check the caller's permissions.
type Store struct {
	// Fail, if it is set, is asked before each write. Writes are numbered from 1.
	Fail func(number int, change acl.Change) Fault
	// AfterWrite, if it is set, is called with the objects after each write that was stored.
	AfterWrite func(*acl.Estate)
	// BeforeLock, if it is set, is called when a run asks for the lock, where another run could still write.
	BeforeLock func()
	// HidesSecrets makes token lists leave out the secrets, as they do before Consul 1.10.1.
	HidesSecrets bool

	// turn holds a value while some run has the lock.
	turn chan struct{}

	mutex   sync.Mutex
	objects *acl.Estate
	// entries has the JSON of each destination's intentions.
	entries  map[string]string
	callerID string
	attempts int
}

// NewStore returns a cluster that has just been bootstrapped. The caller is its management token.
func NewStore() *Store {
	s := &Store{objects: acl.NewEstate(), entries: map[string]string{}, turn: make(chan struct{}, 1)}
	for _, builtIn := range acl.All[acl.Object](access.EmptyCluster()) {
		s.objects.Put(asStored(builtIn, builtIn.Base().ID))
	}
	management := acl.LinkTo(s.objects.Get(acl.PolicyKind, acl.ManagementID))
	caller := (&acl.Token{
		Meta:   acl.Meta{Description: "Bootstrap Token (Global Management)"},
		Grants: acl.Grants{Policies: []acl.Link{management}},
	}).WithIDs()
	s.objects.Put(asStored(caller, caller.ID))
	s.callerID = caller.ID
	return s
}

// ActAs makes another token the caller.
func (s *Store) ActAs(token *acl.Token) { s.callerID = token.ID }

// Estate returns every object, in full.
func (s *Store) Estate() *acl.Estate {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.estate()
}

func (s *Store) estate() *acl.Estate {
	estate := acl.NewEstate()
	estate.CallerID = s.callerID
	estate.Unreached = map[string]diag.Text{}
	for _, o := range acl.All[acl.Object](s.objects) {
		estate.Put(reread(o))
	}
	for _, kind := range acl.Kinds {
		estate.Loaded[kind] = true
	}
	return estate
}

// Connect does nothing.
func (*Store) Connect(context.Context) error { return nil }

// CheckCaller accepts any.
func (*Store) CheckCaller(context.Context) error { return nil }

// Close has nothing to give up.
func (*Store) Close(context.Context) error { return nil }

// Load lists the kinds that the estate does not have yet.
func (s *Store) Load(_ context.Context, estate *acl.Estate, kinds ...acl.Kind) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	estate.CallerID = s.callerID
	if slices.Contains(kinds, acl.PolicyKind) && s.IsLocked() {
		estate.Locked = true
	}
	for _, o := range acl.All[acl.Object](s.objects) {
		if slices.Contains(kinds, o.Kind()) && !estate.Loaded[o.Kind()] {
			estate.Put(s.listEntry(o))
		}
	}
	for _, kind := range kinds {
		estate.Loaded[kind] = true
	}
	return nil
}

// ReadInFull replaces list entries with complete objects.
func (s *Store) ReadInFull(_ context.Context, estate *acl.Estate, objects []acl.Object) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, o := range objects {
		stored := s.objects.Get(o.Kind(), o.Base().ID)
		if stored == nil {
			return acl.ErrStale
		}
		estate.Put(reread(stored))
	}
	return nil
}

// FindBySecret adds the tokens that have these secrets.
func (s *Store) FindBySecret(_ context.Context, estate *acl.Estate, secrets []string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, token := range acl.All[*acl.Token](s.objects) {
		if slices.Contains(secrets, token.Secret) {
			estate.Put(reread(token))
		}
	}
	return nil
}

var ownRelease = release.Range{Oldest: "1.16.4", Newest: "1.16.4"}

// Release is the newest one that the contract test can run against.
func (*Store) Release(context.Context) (release.Range, error) { return ownRelease, nil }

// Lacks says why the store cannot do something.
func (*Store) Lacks(_ context.Context, feature acl.Feature) (string, error) {
	if feature.Legacy || feature.Enterprise {
		return feature.Name + " is not in the in-memory store", nil
	}
	return feature.LackedBy("the in-memory store", ownRelease), nil
}

// Templates returns none, because they came with a later release.
func (*Store) Templates(context.Context) (acl.TemplateCatalog, error) { return nil, nil }

// TemplateRules returns none either.
func (*Store) TemplateRules(context.Context, acl.Template) (*acl.Rules, error) { return nil, nil }

// ClusterConfig returns what a server with the default configuration would.
func (*Store) ClusterConfig(context.Context, *acl.Estate) (acl.ClusterConfig, error) {
	return acl.ClusterConfig{Datacenter: "dc1", Datacenters: []string{"dc1"}, Release: ownRelease}, nil
}

// Staleness is empty, because the store is a primary datacenter.
func (*Store) Staleness(context.Context) (diag.Text, error) { return diag.Text{}, nil }

// Lock waits until no other run has the lock, and takes it.
func (s *Store) Lock(ctx context.Context) (unlock func(), err error) {
	if s.BeforeLock != nil {
		s.BeforeLock()
	}
	return s.takeTurn(ctx)
}

func (s *Store) takeTurn(ctx context.Context) (unlock func(), err error) {
	select {
	case s.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-s.turn }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ConfirmLock succeeds, because nothing takes this lock from its holder.
func (*Store) ConfirmLock(context.Context) error { return nil }

// WaitForLock returns when no run has the lock.
func (s *Store) WaitForLock(ctx context.Context) error {
	unlock, err := s.takeTurn(ctx)
	if err == nil {
		unlock()
	}
	return err
}

// IsLocked reports whether some run has the lock.
func (s *Store) IsLocked() bool { return len(s.turn) > 0 }

// LoadOtherDatacenters finds none.
func (*Store) LoadOtherDatacenters(_ context.Context, estate *acl.Estate) error {
	estate.Unreached = map[string]diag.Text{}
	return nil
}

// Services finds none.
func (*Store) Services(context.Context) ([]string, error) { return nil, nil }

// TokenlessAccess finds none.
func (*Store) TokenlessAccess(context.Context) (acl.TokenlessAccess, error) {
	return acl.TokenlessAccess{}, nil
}

// Inspect finds no catalog.
func (*Store) Inspect(context.Context) (acl.Inspection, error) { return acl.Inspection{}, nil }

// Lookup finds nothing.
func (*Store) Lookup(context.Context, string) gjson.Result { return gjson.Result{} }

// Find leaves every search to the lists.
func (*Store) Find(context.Context, acl.ObjectRef) (acl.Object, error) { return nil, nil }

// Package engine does the work on a real cluster. It reads what package plan asks for,
// takes the lock, writes the changes and delivers secrets. It knows nothing of Ansible, and has no words for users.
//
// Every method checks its request first, and contacts the server only if the report has no errors,
// whoever put them there. If it stops because of those, it returns diag.ErrReported.
package engine

import (
	"context"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/plan"
)

// Engine works on one cluster, for one task or command.
type Engine struct {
	Store  Store
	Report *diag.Report
	// Confirm gets the plan of a sync that IsAskedFirst. If it returns an error, nothing is written.
	Confirm func(plan.Outcome) error
	// Progress, unless it is nil, hears how many of a plan's changes have been written.
	Progress func(done, all int)
}

// Store is a Consul cluster as the engine sees it. consul.Client is the real one, and tests use enginetest.Store.
type Store interface {
	// Connect checks the server, and obtains the credential if that takes a login. It comes before any other call.
	Connect(ctx context.Context) error
	// CheckCaller checks the credential. Only Find may come before it.
	CheckCaller(ctx context.Context) error
	// Close gives up the credential, if Connect obtained it. It is called even if that failed.
	Close(ctx context.Context) error
	EstateReader
	ServerReader
	Writer
	MeshStore
}

// EstateReader adds objects to an estate. It replaces objects there, and never modifies one.
type EstateReader interface {
	// Load lists the kinds that the estate does not have yet.
	Load(ctx context.Context, estate *acl.Estate, kinds ...acl.Kind) error
	// ReadInFull replaces list entries with complete objects. It fails with acl.ErrStale if one is gone.
	ReadInFull(ctx context.Context, estate *acl.Estate, objects []acl.Object) error
	// Find reads one object in full. It returns nil if there is none, or if only the lists can tell.
	Find(ctx context.Context, key acl.ObjectRef) (acl.Object, error)
	// FindBySecret adds the tokens that have these secrets, in full.
	FindBySecret(ctx context.Context, estate *acl.Estate, secrets []string) error
	// LoadOtherDatacenters adds their local tokens and binding rules, and sets the estate's Unreached.
	LoadOtherDatacenters(ctx context.Context, estate *acl.Estate) error
}

// ServerReader learns about the servers.
type ServerReader interface {
	Release(ctx context.Context) (release.Range, error)
	// Lacks says why the server cannot do something. It returns "" if the server can, or does not say.
	Lacks(ctx context.Context, feature acl.Feature) (string, error)
	// Templates returns the templates that the server lists, if it lists any.
	Templates(ctx context.Context) (acl.TemplateCatalog, error)
	// ClusterConfig learns what decides access besides the estate and the rules of templates.
	ClusterConfig(ctx context.Context, estate *acl.Estate) (acl.ClusterConfig, error)
	// Staleness says why the task's datacenter may not have the primary's global objects. It is empty if it has them.
	Staleness(ctx context.Context) (diag.Text, error)
	// TokenlessAccess learns the ways in that the datacenter's ACL objects do not show.
	TokenlessAccess(ctx context.Context) (acl.TokenlessAccess, error)
	// Inspect learns what only an audit needs.
	Inspect(ctx context.Context) (acl.Inspection, error)
	// Lookup reads a path for the table of calls. The result does not exist if the agent does not give it.
	Lookup(ctx context.Context, path string) gjson.Result
	// TemplateRules returns the rules of a template, or nil if the server does not show them.
	TemplateRules(ctx context.Context, template acl.Template) (*acl.Rules, error)
	// Services returns the names in the catalog, as far as the caller may read them.
	Services(ctx context.Context) ([]string, error)
}

// Writer changes objects.
type Writer interface {
	// Lock waits until no other run is writing, and keeps other runs out until unlock is called.
	// It is safe to call unlock more than once.
	Lock(ctx context.Context) (unlock func(), err error)
	// ConfirmLock fails if the server no longer has the lock that this run took. A restored snapshot does not have it.
	ConfirmLock(ctx context.Context) error
	// WaitForLock returns when the present holder has released the lock. It releases the lock of a dead holder.
	WaitForLock(ctx context.Context) error
	// CreatePlaceholder makes a token that has no access, and a secret that is not a UUID.
	CreatePlaceholder(ctx context.Context, token *acl.Token) error
	// Write makes one change. It returns the object as it is now stored, or nil after a removal.
	// If the change may have been made in spite of an error, that error is acl.ErrUnconfirmed.
	Write(ctx context.Context, change acl.Change) (acl.Object, error)
}

// MeshStore reads and writes intentions.
type MeshStore interface {
	// LoadMesh reads those of one destination and those for every destination, or for mesh.Any all of them.
	LoadMesh(ctx context.Context, estate *acl.Estate, destination string) (*mesh.Mesh, error)
	// Catalog reads the services and their proxies.
	Catalog(ctx context.Context, estate *acl.Estate) (*mesh.Catalog, error)
	// WriteIntentions keeps what others write to the same entry meanwhile, or fails with mesh.ErrConflict.
	// Its other errors are as those of Write.
	WriteIntentions(ctx context.Context, write mesh.Write) error
}

// open connects to the server and checks the caller, unless errors have been reported.
func (e Engine) open(ctx context.Context) error {
	if err := e.connect(ctx); err != nil {
		return err
	}
	err := e.Store.CheckCaller(ctx)
	if err != nil {
		e.close(ctx)
	}
	return err
}

// connect is open without the check of the caller.
func (e Engine) connect(ctx context.Context) error {
	if err := e.Report.Err(); err != nil {
		return err
	}
	err := e.Store.Connect(ctx)
	if err != nil {
		e.close(ctx)
	}
	return err
}

// close follows every open or connect that has succeeded.
func (e Engine) close(ctx context.Context) {
	if err := e.Store.Close(ctx); err != nil {
		e.Report.Problems.AddWarning(err)
	}
}

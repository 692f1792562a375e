package plan

import (
	"time"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/diag"
	"keyward/internal/mesh"
	"keyward/internal/secretfile"
)

// Snapshot is all that has been read so far.
type Snapshot struct {
	Estate *acl.Estate
	// Mesh is nil until the intentions have been read.
	Mesh *mesh.Mesh
	// SearchedSecrets holds the secrets whose tokens have been looked for. Those that were found are in the estate.
	SearchedSecrets map[string]bool
	// Files holds the state of the request's secret files.
	Files  secretfile.Files
	Server Server
	// Now is when it was read.
	Now time.Time
	// UnderLock is true if it has been read under the lock. Only the plan of such a one is applied.
	UnderLock bool
}

// Server is what has been learned about the Consul servers. A nil field has not been asked for yet.
type Server struct {
	Release *release.Range
	// Lacks holds, by a feature's name, the reason why the server lacks it. The reason is empty if it may have it.
	Lacks map[string]string
	// Templates is empty, but not nil, if the server lists none.
	Templates acl.TemplateCatalog
	Cluster   *acl.ClusterConfig
	Tokenless *acl.TokenlessAccess
	// Staleness is empty unless the datacenter is a secondary whose replication has stalled.
	Staleness *diag.Text
	// TemplateRules holds the rules of templates by Template.Call, with nil where the server would not show them.
	TemplateRules map[string]*acl.Rules
	// Services are those in the catalog. It is empty, but not nil, if the caller sees none.
	Services []string
	Catalog  *mesh.Catalog
}

// KnownTokenless returns none if they have not been asked for.
func (s Server) KnownTokenless() acl.TokenlessAccess {
	if s.Tokenless == nil {
		return acl.TokenlessAccess{}
	}
	return *s.Tokenless
}

// Missing says what must be added to a Snapshot before planning can go on.
type Missing struct {
	// Kinds must be listed.
	Kinds []acl.Kind
	// Secrets must be searched for.
	Secrets []string
	// Objects must be read in full.
	Objects []acl.Object
	// OtherDatacenters must be asked for their local objects.
	OtherDatacenters bool

	// Mesh, unless it is empty, is the destination whose intentions must be read, as in a MeshScope.
	Mesh string
	// The others are the fields of Server.
	Release, Templates, Cluster, Tokenless, Services, Catalog, Staleness bool
	Features                                                             []acl.Feature
	TemplateRules                                                        []acl.Template
}

// IsEmpty reports whether nothing is missing.
func (m Missing) IsEmpty() bool {
	listed := len(m.Kinds) + len(m.Secrets) + len(m.Objects) + len(m.Features) + len(m.TemplateRules)
	needsFacts := m.Release || m.Templates || m.Cluster || m.Tokenless || m.Services || m.Catalog || m.Staleness
	return listed == 0 && !m.OtherDatacenters && m.Mesh == "" && !needsFacts
}

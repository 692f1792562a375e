package enginetest

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/mesh"
)

// Mesh returns every intention.
func (s *Store) Mesh() *mesh.Mesh {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var entries []*mesh.Entry
	for _, text := range s.entries {
		entries = append(entries, mesh.DecodeEntry(gjson.Parse(text)))
	}
	return mesh.New(entries...).Under(acl.ClusterConfig{})
}

// LoadMesh reads more than one destination needs.
func (s *Store) LoadMesh(context.Context, *acl.Estate, string) (*mesh.Mesh, error) {
	return s.Mesh(), nil
}

// Catalog finds no service.
func (*Store) Catalog(context.Context, *acl.Estate) (*mesh.Catalog, error) {
	return &mesh.Catalog{}, nil
}

// WriteIntentions does not fail, and nobody else writes meanwhile.
func (s *Store) WriteIntentions(_ context.Context, write mesh.Write) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	entry := write.Entry()
	text, err := json.Marshal(entry)
	if s.entries[write.Destination] = string(text); entry.IsEmpty() {
		delete(s.entries, write.Destination)
	}
	return err
}

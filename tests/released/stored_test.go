package released_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

type object = map[string]any

// stored is what a release left behind after a scenario.
type stored struct {
	// Objects holds the server's JSON, by kind.
	Objects map[string][]object
	// Entries are the config entries that hold intentions.
	Entries []object `json:",omitempty"`
	// Files are the secret files, by name.
	Files map[string]string
	// Export is how that release read the objects.
	Export any
	// Finished is the number of objects once that release had run its cut-off tasks again.
	Finished int
}

// kinds are in dependency order. Each has the path of its list, and the field with its ID.
var kinds = []struct{ path, list, id string }{
	{"policy", "policies", "ID"},
	{"role", "roles", "ID"},
	{"token", "tokens", "AccessorID"},
	{"auth-method", "auth-methods", "Name"},
	{"binding-rule", "binding-rules", "ID"},
}

const anonymous = "00000000-0000-0000-0000-000000000002"

func TestStoredEstateIsReadUnchanged(t *testing.T) {
	eachScenario(t, func(t *testing.T, r release, name string, s scenario) {
		text := r.frozen(t, "stored/"+name+".json", func() string {
			c, _ := s.play(t)
			record := stored{Objects: c.objects(), Files: c.files(), Export: c.export()}
			if s.Server == "mesh" {
				h.Must(t, json.Unmarshal([]byte(c.ByHand("GET", "config/service-intentions", nil).Raw), &record.Entries))
			}
			record.Finished = c.finish(s)
			return indented(t, record)
		})

		c := s.start(t, false)
		record := c.restore(text)
		if difference := cmp.Diff(record.Export, c.export()); difference != "" {
			t.Errorf("the export differs from the release's own:\n%s", difference)
		}
		h.Equal(t, "objects once every task has finished", c.finish(s), record.Finished)
		for _, step := range s.Steps {
			if !step.Superseded {
				c.task(step).Check().Unchanged()
				c.task(step).Holds()
			}
		}
	})
}

// finish runs the tasks that were cut off, and counts the objects.
func (c cluster) finish(s scenario) (count int) {
	c.Env = []string{"KEYWARD_CLAIM_SECONDS=0.5"}
	for _, step := range s.Steps {
		if step.CutAfter > 0 {
			c.task(step).Run().Changed()
		}
	}
	for _, kind := range kinds {
		count += c.Count(kind.list)
	}
	return count
}

func (c cluster) export() any {
	return c.Task("consul_acl_info", "{return_secrets: true}").Run().OK().Get("estate").Value()
}

// objects reads all but the built-in policies and the management token.
func (c cluster) objects() map[string][]object {
	objects := map[string][]object{}
	for _, kind := range kinds {
		for _, id := range c.Get(kind.list).Get("#." + kind.id).Array() {
			o, _ := c.AsTasksSeeIt("GET", kind.path+"/"+id.Str, nil).Value().(object)
			builtIn := kind.path == "policy" && strings.HasPrefix(id.Str, "00000000-")
			if !builtIn && o["SecretID"] != root {
				objects[kind.path] = append(objects[kind.path], o)
			}
		}
	}
	return objects
}

func (c cluster) files() map[string]string {
	entries, err := os.ReadDir(c.folder)
	h.Must(c.t, err)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = h.ReadFile(c.t, filepath.Join(c.folder, entry.Name()))
	}
	return files
}

// restore writes a record's objects through Consul's own API, and its files.
func (c cluster) restore(text string) (record stored) {
	// Only the legacy API takes a secret that is no UUID, and it chooses the accessor.
	for _, token := range gjson.Get(text, "Objects.token").Array() {
		secret, accessor := token.Get("SecretID").Str, token.Get("AccessorID").Str
		if uuid.Validate(secret) != nil && accessor != anonymous {
			chosen := c.Legacy(secret, token.Get("Description").Str, "client", token.Get("Rules").Str)
			text = strings.ReplaceAll(text, accessor, chosen)
		}
	}
	h.Must(c.t, json.Unmarshal([]byte(text), &record))
	for _, kind := range kinds {
		for _, o := range record.Objects[kind.path] {
			c.put(kind.path, maps.Clone(o))
		}
	}
	for _, entry := range record.Entries {
		c.ByHand("PUT", "config", object{"Kind": entry["Kind"], "Name": entry["Name"], "Sources": entry["Sources"]})
	}
	for name, content := range record.Files {
		h.Must(c.t, os.WriteFile(filepath.Join(c.folder, name), []byte(content), 0o600))
	}
	return record
}

func (c cluster) put(path string, o object) {
	existing := gjson.Parse(h.JSON(o))
	if path == "token" && existing.Get("Rules").Exists() {
		return // a legacy token, which restore has made
	}
	if path == "token" && c.Knows(existing.Get("SecretID").Str) {
		path += "/" + existing.Get("AccessorID").Str
	}
	if expires := existing.Get("ExpirationTime"); expires.Exists() {
		o["ExpirationTTL"] = expires.Time().Sub(existing.Get("CreateTime").Time()).Round(time.Second).String()
	}
	for _, serversOwn := range []string{"ID", "Hash", "CreateIndex", "ModifyIndex", "CreateTime", "ExpirationTime"} {
		delete(o, serversOwn)
	}
	// The server chooses new IDs, so links go by name.
	for _, links := range []string{"Policies", "Roles"} {
		if existing.Get(links).IsArray() {
			o[links] = existing.Get(links + ".#.{Name}").Value()
		}
	}
	c.AsTasksSeeIt("PUT", path, o)
}

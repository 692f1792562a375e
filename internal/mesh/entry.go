package mesh

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
)

// EntryKind is the kind of config entry that holds intentions.
const EntryKind = "service-intentions"

// Entry is all the intentions of one destination. Consul has no entry without any.
type Entry struct {
	Destination string
	// Index is what check-and-set compares. It is 0 for an entry that the server does not have.
	Index uint64
	// IsLegacy is true if the legacy API has made the entry. That API refuses one that was written otherwise.
	IsLegacy bool
	// JWT is the entry's own requirement, in Consul's JSON. It is empty if there is none.
	JWT string
	// HasMeta is true if the entry has metadata, and ExternalSource is the program that this says keeps it.
	HasMeta        bool
	ExternalSource string

	sources map[Source]*Intention
	// hasBroadSource is true if a source that is not local may stand for local services too.
	hasBroadSource bool
	raw            string
}

// DecodeEntry reads Consul's JSON.
func DecodeEntry(stored gjson.Result) *Entry {
	fields := stored.Map()
	e := &Entry{Destination: fields["Name"].Str, Index: fields["ModifyIndex"].Uint(), raw: stored.Raw}
	e.HasMeta, e.ExternalSource = len(fields["Meta"].Map()) > 0, fields["Meta"].Get("external-source").Str
	if jwt := fields["JWT"]; jwt.Get("Providers.#").Int() > 0 {
		e.JWT = encode(canonical(jwt.Value()))
	}
	e.sources = map[Source]*Intention{}
	for position, source := range fields["Sources"].Array() {
		own := source.Map()
		i := &Intention{Action: own["Action"].Str, Permissions: permissionsOf(own["Permissions"])}
		i.Pair = Pair{Source{Name: own["Name"].Str, Peer: own["Peer"].Str, Scope: scopeOf(own, fields)}, e.Destination}
		i.raw, i.position = source.Raw, position+1
		if i.Description, i.Marker = acl.SplitMarker(own["Description"].Str); i.Marker == (acl.Marker{}) {
			i.Description, i.Marker, i.MarkerIsDisplaced = acl.FindMarker(i.Description)
		}
		e.sources[i.Source] = i
		e.IsLegacy = e.IsLegacy || own["LegacyID"].Str != ""
		e.hasBroadSource = e.hasBroadSource || own["Namespace"].Str == Any || own["SamenessGroup"].Str != ""
	}
	return e
}

// scopeOf is empty for a source that is where Consul puts one of which only the name and the peer are given.
func scopeOf(source, entry map[string]gjson.Result) (scope string) {
	usualNamespace := entry["Namespace"].Str
	if source["Peer"].Str != "" {
		usualNamespace = "default"
	}
	if group := source["SamenessGroup"].Str; group != "" {
		scope += "sameness-group:" + group + "/"
	}
	if partition := source["Partition"].Str; partition != "" && partition != entry["Partition"].Str {
		scope += "partition:" + partition + "/"
	}
	if namespace := source["Namespace"].Str; namespace != "" && namespace != usualNamespace {
		scope += "namespace:" + namespace + "/"
	}
	return scope
}

// IsEmpty is true for nil too.
func (e *Entry) IsEmpty() bool { return e == nil || len(e.sources) == 0 }

func (e *Entry) clone() *Entry {
	clone := *e
	clone.sources = maps.Clone(e.sources)
	return &clone
}

// fields keep their values as text, because a number such as a hash does not survive being parsed.
type fields map[string]any

func rawFields(object string, without ...string) fields {
	kept := fields{}
	for key, value := range gjson.Parse(object).ForEach {
		if !slices.Contains(without, key.Str) {
			kept[key.Str] = json.RawMessage(value.Raw)
		}
	}
	return kept
}

// MarshalJSON gives what a write sends. The sources keep their order, and new ones come last.
func (e *Entry) MarshalJSON() ([]byte, error) {
	rank := func(i *Intention) int { return cmp.Or(i.position, math.MaxInt) }
	intentions := slices.SortedFunc(maps.Values(e.sources), func(a, b *Intention) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Source.compare(b.Source))
	})
	sources := make([]fields, len(intentions))
	for n, i := range intentions {
		sources[n] = i.body()
	}
	body := rawFields(e.raw, "Hash", "CreateIndex", "ModifyIndex")
	body["Kind"], body["Name"], body["Sources"] = EntryKind, e.Destination, sources
	return json.Marshal(body)
}

// body leaves as it is stored whatever has not changed. Only the legacy API may send its own fields.
func (i *Intention) body() fields {
	body := rawFields(i.raw, "Precedence", "LegacyID", "LegacyMeta", "LegacyCreateTime", "LegacyUpdateTime")
	set := func(key, text string) {
		if body[key] = text; text == "" {
			delete(body, key)
		}
	}
	set("Name", i.Source.Name)
	set("Peer", i.Source.Peer)
	set("Action", i.Action)
	set("Description", i.describedAs())
	switch {
	case i.Permissions == "":
		delete(body, "Permissions")
	case i.Permissions != permissionsOf(gjson.Get(i.raw, "Permissions")):
		body["Permissions"] = json.RawMessage(i.Permissions)
	}
	return body
}

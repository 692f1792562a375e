package acl

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/internal/diag"
	"keyward/internal/option"
)

// samples has a value that is not empty for every type of option.
var samples = []any{
	json.Number("2"), "1h", "2030-01-31T18:00:00Z", true, "global", "jwt", "role",
	[]any{"web"}, []any{map[string]any{"name": "web", "datacenter": "dc1"}}, map[string]any{"name": "web"},
	[]any{map[string]any{"bind_namespace": "team"}},
}

// withSample returns an object that has a value in one field only, as a task would give it.
func withSample(t *testing.T, kind Kind, field *Field) Object {
	t.Helper()
	for _, sample := range samples {
		o := kinds[kind].newObject()
		bound := field.Option
		bound.Value = field.Value.bind(o, func() {})
		var report diag.Report
		option.Decode(&report, nil, []option.Option{bound}, map[string]any{bound.Name: sample})
		if len(report.Problems) == 0 {
			return o
		}
	}
	t.Fatal("no sample fits the field")
	return nil
}

// This test covers a new field without being told of it.
func TestEveryFieldIsComparedShownExportedAndStored(t *testing.T) {
	for _, kind := range Kinds {
		for _, field := range kinds[kind].fields {
			if !field.isOption() || field.Unlisted {
				continue
			}
			t.Run(kind.Key()+"."+field.Option.Name, func(t *testing.T) {
				empty, o := kinds[kind].newObject(), withSample(t, kind, field)
				if Same(empty, o) || Describe(empty, nil) == Describe(o, nil) || Export(o)[field.Option.Name] == nil {
					t.Errorf("the value does not count: %s%v", Describe(o, nil), Export(o))
				}

				copied := kinds[kind].newObject()
				Initialize(copied, o, FieldSet{field}, ExactLinks)
				if !Same(copied, o) {
					t.Errorf("a new object does not get the value: %s", Describe(copied, nil))
				}

				text, err := json.Marshal(JSON(o))
				if err != nil || !field.Value.equal(Decode(kind, gjson.ParseBytes(text)), o) {
					t.Errorf("the value does not survive Consul's JSON %s: %v", text, err)
				}
			})
		}
	}
}

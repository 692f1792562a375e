package calls_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/internal/access/calls"
)

func FuzzBody(f *testing.F) {
	for _, body := range []string{
		`[{"KV": {"Verb": "set", "Key": "a", "Value": "VALUE"}}, {"Check": {"Verb": "get", "Check": {"ServiceID": "a"}}}]`,
		`{"name": "a", "connect": {"sidecar_service": {}}, "Meta": {"password": "VALUE"}, "Token": "VALUE"}`,
		`{"Node": "a", "Service": {"Kind": "connect-proxy"}, "Checks": [{"ServiceID": "b", "Output": "VALUE"}], "CheckID": "a"}`,
		`{"Kind": "service-resolver", "Name": "a", "Failover": {"*": {"Targets": [{"Service": "b"}]}}}`, "", "{", "null",
	} {
		f.Add([]byte(body))
	}
	anything := func(string) gjson.Result {
		return gjson.Parse(`{"a": {"Service": "s"}, "Node": {}, "Services": {"a": {}}}`)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, route := range calls.Table() {
			call := calls.Call{Method: strings.Fields(route.Methods)[0], Path: route.Path, Body: body}
			if !calls.ReadsBody(call) {
				continue
			}
			mapping := calls.Map(call, calls.Cluster{Node: "n1", Get: anything})
			if body != nil && !gjson.ValidBytes(body) && strings.TrimSpace(string(body)) != "" && mapping.WhyUnknown.IsEmpty() {
				t.Errorf("%s guesses at a body that is not JSON", call)
			}
			// Only the name of a need may come from the body.
			if text := fmt.Sprint(mapping.Label, mapping.WhyUnknown); strings.Contains(text, "VALUE") {
				t.Errorf("%s shows a part of its body: %s", call, text)
			}
			for _, need := range mapping.Needs {
				if need.Resource == "" || need.Level == "" {
					t.Errorf("%s has an incomplete need: %v", call, need)
				}
			}
		}
	})
}

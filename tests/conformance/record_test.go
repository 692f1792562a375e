//go:build record

package conformance_test

import (
	"encoding/json"
	"testing"

	h "keyward/tests/harness"
)

// TestRecord asks only the server. Keyward has no part in what is recorded.
func TestRecord(t *testing.T) {
	_, release := h.ConsulBinary(t, h.Options{})
	if !h.Start(t, h.Options{}).Since("1.15") {
		t.Fatalf("set CONSUL_BIN to Consul 1.15 or later; the tests run %s for real", release)
	}
	verdicts := map[string][]bits{}
	for _, cl := range clusters {
		c := h.Start(t, cl.options())
		_, verdicts[cl.String()] = judge(c, cl.tokens(true))
	}
	save(t, release, "verdicts", verdictInput(), verdicts)

	c := h.Start(t, h.Options{})
	var accepted bits
	for _, l := range logins(newMaterial(t), allMethodTypes) {
		accepted = append(accepted, l.refusalBy(c) == "")
	}
	save(t, release, "logins", loginInput(), accepted)

	save(t, release, "answers", conversation, converse(t, h.Start(t, newCluster)))

	save(t, release, "mesh", meshConversation, converseAboutMesh(h.Start(t, h.Options{Mesh: true, Root: root})))
	c = prepareForEntries(h.Start(t, h.Options{Mesh: true}))
	var forms []string
	for _, entry := range randomEntries() {
		forms = append(forms, storedForm(c, entry))
	}
	save(t, release, "entries", randomEntries(), forms)
}

func save(t *testing.T, release, name string, input, answers any) {
	t.Helper()
	text, err := json.MarshalIndent(recording[any]{release, digest(input), answers}, "", "  ")
	h.Must(t, err)
	h.WriteFile(t, recordingPath(release, name), string(text)+"\n")
}

package engine_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"keyward/internal/access"
	"keyward/internal/access/expect"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/query"
	"keyward/internal/query/export"
)

// deletingStore deletes each object just before it is read in full, as a rival might.
type deletingStore struct{ *enginetest.Store }

func (s deletingStore) ReadInFull(ctx context.Context, into *acl.Estate, objects []acl.Object) error {
	for _, o := range objects {
		if _, err := s.Write(ctx, acl.Change{Before: o}); err != nil {
			return err
		}
	}
	return s.Store.ReadInFull(ctx, into, objects)
}

func TestReadingStartsAgainIfAnObjectVanishes(t *testing.T) {
	store := enginetest.NewStore()
	enginetest.MustConverge(t, store, enginetest.Sync(t, plan.Sync{}, "policies: [{name: p}]"))
	outcome := enginetest.MustConverge(t, deletingStore{store}, enginetest.Sync(t, plan.Sync{}, "policies: [{name: p, rules: [{acl: read}]}]"))
	equal(t, "changes", enginetest.Changes(outcome.Done), `create policy "p"`)
}

func TestAskReadsTheRulesThatListsLeaveOut(t *testing.T) {
	store := enginetest.NewStore()
	enginetest.MustConverge(t, store, enginetest.Sync(t, plan.Sync{},
		"policies: [{name: p, rules: [{key: a, policy: write}]}], roles: [{name: r, policies: [p]}], tokens: [{name: t, roles: [r]}, {name: u}]"))
	question := access.Question{Resource: rules.Key, NameMatch: access.NameMatch{Name: "a"}, Level: rules.Write}
	answer, err := engine.Engine{Store: store, Report: &diag.Report{}}.Ask(t.Context(), query.Query{WhoCan: &question})
	equal(t, "the error", err, nil)
	label := func(holder expect.Holder) string { return holder.Token.Label() }
	equal(t, "holders", diag.Abridge(answer.Holders, label), "Bootstrap Token (Global Management), t")
	equal(t, "the verdict", answer.Holders[1].Decision.Verdict(), access.Allowed)
}

func TestAnExportRebuildsTheCluster(t *testing.T) {
	m := newMigration(t)
	enginetest.MustConverge(t, m, m.request)
	options := export.Options{Kinds: acl.Kinds, WithSecrets: true}
	elements, err := engine.Engine{Store: m, Report: &diag.Report{}}.Export(t.Context(), options)
	equal(t, "the error", err, nil)

	lists := map[string][]map[string]any{}
	for _, element := range elements.Elements {
		lists[element.Kind.ListKey()] = append(lists[element.Kind.ListKey()], element.Fields)
	}
	text, err := json.Marshal(lists)
	equal(t, "the error", err, nil)
	request := enginetest.Sync(t, pruning, strings.TrimSuffix(strings.TrimPrefix(string(text), "{"), "}"))
	equal(t, "syncing it changes the cluster", enginetest.MustConverge(t, m, request).Changed, false)

	rebuilt := enginetest.NewStore()
	enginetest.MustConverge(t, rebuilt, request)
	equal(t, "objects", enginetest.Describe(rebuilt.Estate()), enginetest.Describe(m.Estate()))
	equal(t, "the secret", m.tokenInFile(rebuilt.Estate()), `token "rotated" (generation 2)`)
}

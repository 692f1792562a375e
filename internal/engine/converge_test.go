package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/engine/enginetest"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

var pruning = plan.Sync{Owner: "us", Prune: true, MaxDeletes: new(100)}

// From the first of these estates to the second, every kind is created, updated and removed.
// Each has a token whose secret goes to the file $FILE.
const (
	oldEstate = `
		policies: [{name: kept}, {name: edited, rules: [{key: a, policy: read}]}, {name: old}],
		roles: [{name: edited, policies: [old]}, {name: old}],
		tokens: [{name: rotated, roles: [old], secret_file: $FILE}, {name: edited}, {name: old}],
		auth_methods: [{name: edited, $METHOD}, {name: old, $METHOD}],
		binding_rules: [{name: edited, auth_method: edited, $RULE}, {name: old, auth_method: old, $RULE}]`
	newEstate = `
		policies: [{name: kept}, {name: edited, rules: [{key: a, policy: deny}]}, {name: new}],
		roles: [{name: edited, policies: [new]}, {name: new, policies: [kept, new]}],
		tokens: [{name: rotated, roles: [new], secret_file: $FILE, generation: 2, retire_before: 2}, {name: edited, policies: [edited]}],
		auth_methods: [{name: edited, description: d, $METHOD}, {name: new, $METHOD}],
		binding_rules: [{name: edited, auth_method: edited, description: d, $RULE}, {name: new, auth_method: new, $RULE}]`
)

// migration is a store that has the old estate, with the request for the new one.
type migration struct {
	*enginetest.Store
	request plan.Request
	file    string
}

func newMigration(t *testing.T) migration {
	t.Helper()
	m := migration{Store: enginetest.NewStore(), file: filepath.Join(t.TempDir(), "secret")}
	m.HidesSecrets = true
	fill := strings.NewReplacer("$FILE", `"`+m.file+`"`, "$RULE", "bind_type: service, bind_name: web",
		"$METHOD", "type: jwt, config: {jwks_url: 'https://127.0.0.1/keys'}")
	enginetest.MustConverge(t, m, enginetest.Sync(t, pruning, fill.Replace(oldEstate)))
	m.request = enginetest.Sync(t, pruning, fill.Replace(newEstate))
	return m
}

// tokenInFile returns the title of the token whose secret is in the file.
func (m migration) tokenInFile(objects *acl.Estate) string {
	secret, _ := os.ReadFile(m.file) // a missing file matches no token
	for _, token := range acl.All[*acl.Token](objects) {
		if token.Secret == string(secret) {
			return acl.Title(token)
		}
	}
	return "no token"
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s:\n%s", what, difference)
	}
}

func failsWith(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want %q", err, part)
	}
}

func TestCheckModePredictsAndARerunChangesNothing(t *testing.T) {
	m := newMigration(t)
	writes := m.Attempts()
	preview := m.request
	preview = enginetest.Preview(preview)
	predicted := enginetest.MustConverge(t, m, preview)
	equal(t, "writes in check mode", m.Attempts(), writes)

	applied := enginetest.MustConverge(t, m, m.request)
	equal(t, "changes", enginetest.Changes(applied.Done), enginetest.Changes(predicted.Done))
	equal(t, "checksum", applied.Plan.Checksum, predicted.Plan.Checksum)
	equal(t, "objects", enginetest.Describe(m.Estate()), enginetest.Describe(predicted.Plan.Desired))
	equal(t, "writes", m.Attempts()-writes, len(applied.Done))

	m.BeforeLock = func() { t.Error("a run with nothing to write took the lock") }
	equal(t, "the rerun changed something", enginetest.MustConverge(t, m, m.request).Changed, false)
}

func TestARerunFinishesAfterAFailureAtAnyWrite(t *testing.T) {
	reference := newMigration(t)
	all := enginetest.MustConverge(t, reference, reference.request).Done
	equal(t, "writes to fail at", len(all), 16)

	for name, failure := range map[string]enginetest.Fault{
		"refused": enginetest.Refused, "lost request": enginetest.LostRequest, "lost answer": enginetest.LostAnswer,
	} {
		for _, failing := range all {
			t.Run(name+", "+failing.String(), func(t *testing.T) {
				m := newMigration(t)
				var accepted []string
				m.Fail = func(_ int, change acl.Change) enginetest.Fault {
					if change.String() == failing.String() {
						return failure
					}
					accepted = append(accepted, change.String())
					return enginetest.NoFailure
				}
				m.AfterWrite = func(objects *acl.Estate) {
					if m.tokenInFile(objects) == "no token" || !m.IsLocked() {
						t.Error("the secret in the file does not work, or the write was made without the lock")
					}
				}

				outcome, err := enginetest.Converge(t, m, m.request)
				failsWith(t, err, "could not "+failing.String())
				equal(t, "the error is the store's", errors.Is(err, enginetest.ErrInjected), true)
				equal(t, "the write is called uncertain", strings.Contains(err.Error(), "Perhaps written: "+failing.String()), failure != enginetest.Refused)
				equal(t, "what is reported as written", sortedTexts(outcome.Done), acl.Sorted(accepted))
				equal(t, "changed", outcome.Changed, len(accepted) > 0 || failure != enginetest.Refused)
				equal(t, "locked", m.IsLocked(), false)

				m.Fail = nil
				enginetest.MustConverge(t, m, m.request)
				equal(t, "objects after the rerun", enginetest.Describe(m.Estate()), enginetest.Describe(reference.Estate()))
				equal(t, "the file", m.tokenInFile(m.Estate()), `token "rotated" (generation 2)`)
			})
		}
	}
}

func sortedTexts(changes []acl.Change) []string {
	var texts []string
	for _, change := range changes {
		texts = append(texts, change.String())
	}
	return acl.Sorted(texts)
}

func TestRacingRunsMakeOneToken(t *testing.T) {
	store := enginetest.NewStore()
	outcomes := make([]plan.Outcome, 20)
	var group sync.WaitGroup
	for i := range outcomes {
		request := enginetest.Single(t, &estate.TokenArgs{}, "name: shared")
		group.Go(func() { outcomes[i] = enginetest.MustConverge(t, store, request) })
	}
	group.Wait()

	changed, secrets := 0, map[string]bool{}
	for _, outcome := range outcomes {
		if outcome.Changed {
			changed++
		}
		secrets[outcome.Effect(0).After.(*acl.Token).Secret] = true
	}
	equal(t, "writes, runs that changed, and secrets", []int{store.Attempts(), changed, len(secrets)}, []int{1, 1, 1})
}

func TestThePlanIsMadeAgainUnderTheLock(t *testing.T) {
	store := enginetest.NewStore()
	request := enginetest.Sync(t, plan.Sync{}, "policies: [{name: a}, {name: b}]")
	checksum := enginetest.MustConverge(t, store, enginetest.Preview(request)).Plan.Checksum
	request = enginetest.WithTerms(request, func(sync *plan.Sync) { sync.Checksum = checksum })

	store.BeforeLock = func() {
		store.BeforeLock = nil
		enginetest.MustConverge(t, store, enginetest.Sync(t, plan.Sync{}, "policies: [{name: a}]"))
	}
	_, err := enginetest.Converge(t, store, request)
	failsWith(t, err, "plan_checksum: is stale")
	equal(t, "objects", enginetest.Describe(store.Estate()), "policy \"a\"\n")
}

// These guards hold for any caller of the engine, not only for a module.
func TestGuardsStopAllWrites(t *testing.T) {
	for refusal, request := range map[string]plan.Request{
		"prune: needs owner":            enginetest.Sync(t, plan.Sync{Prune: true}, "policies: [{name: a}]"),
		"is not a name that Consul":     enginetest.Sync(t, plan.Sync{}, "policies: [{name: a}, {name: b c}]"),
		"needs this name for its lock":  enginetest.Sync(t, plan.Sync{}, "policies: [{name: Keyward-Claim}]"),
		"a value that Consul reserves":  enginetest.Sync(t, plan.Sync{}, "tokens: [{secret_id: deny}]"),
		"cannot write in the folder":    enginetest.Sync(t, plan.Sync{}, "tokens: [{name: t, secret_file: /no/such/folder}]"),
		"needs Consul 1.17.0":           enginetest.Sync(t, plan.Sync{}, "roles: [{name: r, templated_policies: [builtin/dns]}]"),
		"refuses a lifetime under 1m":   enginetest.Sync(t, plan.Sync{}, "tokens: [{name: t, expiration_ttl: 5s}]"),
		"expected that t can read key":  enginetest.Sync(t, plan.Sync{}, "tokens: [{name: t}], expect: [{token: t, can: read, key: a}]"),
		"is built in, and Consul will ": enginetest.Sync(t, plan.Sync{}, "policies: [{name: global-management, state: absent}]"),
	} {
		store := enginetest.NewStore()
		_, err := enginetest.Converge(t, store, request)
		failsWith(t, err, refusal)
		equal(t, "writes despite "+refusal, store.Attempts(), 0)
	}
}

func TestAnErrorInTheReportKeepsTheEngineFromTheServer(t *testing.T) {
	var report diag.Report
	report.Problems.Errorf(diag.Path{"port"}, "is invalid")
	_, err := engine.Engine{Report: &report}.Converge(t.Context(), enginetest.Sync(t, plan.Sync{Prune: true}, ""))
	equal(t, "the error is in the report", errors.Is(err, diag.ErrReported), true)
	equal(t, "problems", len(report.Problems), 2)
}

// asOperator returns a store whose caller has acl:write from the policy "first".
func asOperator(t *testing.T) *enginetest.Store {
	t.Helper()
	store := enginetest.NewStore()
	made := enginetest.MustConverge(t, store, enginetest.Sync(t, plan.Sync{},
		"policies: [{name: first, rules: [{acl: write}]}], tokens: [{name: me, policies: [first]}]"))
	store.ActAs(made.Effect(1).After.(*acl.Token))
	return store
}

func callerMayWrite(objects *acl.Estate) bool {
	return access.Of(objects, acl.ClusterConfig{}, objects.Caller()).Decide(rules.ACL, "", rules.Write).Granted
}

func TestTheCallerKeepsItsAccessAfterEveryWrite(t *testing.T) {
	store := asOperator(t)
	var log []bool
	store.AfterWrite = func(objects *acl.Estate) { log = append(log, callerMayWrite(objects)) }
	enginetest.MustConverge(t, store, enginetest.Sync(t, plan.Sync{},
		"policies: [{name: first, rules: []}, {name: second, rules: [{acl: write}]}], tokens: [{name: me, policies: [first, second]}]"))
	equal(t, "acl:write after each write", log, []bool{true, true, true})
}

func TestALockoutIsRefusedOrComesLast(t *testing.T) {
	store := asOperator(t)
	request := enginetest.Sync(t, plan.Sync{}, "policies: [{name: first, rules: []}], roles: [{name: r}]")
	_, err := enginetest.Converge(t, store, request)
	failsWith(t, err, "would lock out its own mgmt_token")

	var log []string
	store.AfterWrite = func(objects *acl.Estate) {
		log = append(log, fmt.Sprintf("may write: %t, locked: %t", callerMayWrite(objects), store.IsLocked()))
	}
	request = enginetest.WithTerms(request, func(sync *plan.Sync) { sync.AllowLockout = true })
	enginetest.MustConverge(t, store, request)
	equal(t, "states", log, []string{"may write: true, locked: true", "may write: false, locked: false"})
}

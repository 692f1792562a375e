package recipes

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"keyward/internal/estate/recipe"
	h "keyward/tests/harness"
)

// proofs have the job that real programs do with nothing but the tokens of the recipes.
var proofs = map[string]func(*site){
	"vault":              vaultKeepsToItsFolder,
	"vault-registration": vaultRegisters,
	"patroni":            func(s *site) { s.use("patroni", "scope: "+patroniScope+", namespace: /service"); patroniFailsOver(s) },
	"nomad-namespace":    aJobOfAnotherNamespaceLogsIn,
	"nomad-server":       nomadRunsAJob,
	"nomad-client":       nomadRunsAJob,
	"nomad-workloads":    aNomadJobLogsIn,
	"prometheus":         prometheusScrapes,
	"traefik":            traefikRoutes,
	"dns":                dnsAnswers,
	"replication":        aSecondDatacenterReplicates,
}

// use syncs a recipe as a user would, and then takes out the rule that it is to lack.
func (s *site) use(name, with string) {
	hasToken := name != "nomad-workloads" && name != "nomad-namespace"
	if hasToken {
		with = "secret_file: " + name + ", " + with
	}
	made := s.admin.Task("consul_acl_sync", "{use: [{recipe: keyward/%s, with: {%s}}]}", name, with).Run().Changed().Has("warnings", "")
	if hasToken {
		s.secrets[name] = strings.TrimSpace(s.admin.Read(name))
	}
	if index, lacksOne := s.without[name]; lacksOne {
		name = made.Text(`changes.#(kind=="policy").name`)
		rules := s.admin.Task("consul_acl_info", "{filter: 'name == %q'}", name).Run().Get("estate.policies.0.rules").Value().([]any)
		s.t.Log("without", rules[index])
		s.admin.Task("consul_policy", "{name: %s, rules: %s}", name, h.JSON(slices.Delete(rules, index, index+1))).Run().Changed()
	}
}

func rulesOf(t *testing.T, name string) int {
	for _, builtIn := range recipe.BuiltIn() {
		if builtIn.Name == "keyward/"+name {
			return len(gjson.Get(h.JSON(builtIn.Body), "policies.0.rules").Array())
		}
	}
	t.Fatal("there is no recipe", name)
	return 0
}

func TestEachProgramDoesItsJobWithItsRecipe(t *testing.T) {
	t.Parallel()
	for name, job := range proofs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.givesUp = true
			if !s.completes(job) {
				t.Error(*s.hindrance.Load())
			}
		})
	}
}

func TestWithoutEachRuleSomeCallIsRefusedOrFiltered(t *testing.T) {
	t.Parallel()
	for name, job := range proofs {
		for index := range rulesOf(t, name) {
			t.Run(fmt.Sprint(name, " ", index), func(t *testing.T) {
				t.Parallel()
				s := newSite(t)
				s.givesUp, s.without = true, map[string]int{name: index}
				if s.completes(job) {
					t.Fatal("the job needs no such rule")
				}
				t.Log(*s.hindrance.Load())
			})
		}
	}
}

func TestEveryRecipeHasAProofAndExplainsItsHighFindings(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"keys": []}`) }))
	defer keys.Close()
	descriptions := map[string]string{}
	values := map[string]string{
		"patroni": "scope: db", "nomad-workloads": "nomad_namespace: default, jwks_url: " + keys.URL, "nomad-namespace": "nomad_namespace: data, path: data",
	}
	for _, builtIn := range slices.Backward(recipe.BuiltIn()) { // nomad-namespace needs nomad-workloads
		name := strings.TrimPrefix(builtIn.Name, "keyward/")
		descriptions[name] = builtIn.Description
		s.use(name, values[name])
		h.Equal(t, "a proof of "+name, proofs[name] != nil, true)
	}
	for _, finding := range s.admin.Task("consul_acl_audit", "{}").Run().OK().Get(`findings.#(severity=="high")#`).Array() {
		subject := strings.TrimPrefix(finding.Get("subject").Str, "login:")
		if !strings.HasSuffix(subject, " Token") && !strings.Contains(descriptions[subject], "`"+finding.Get("id").Str+"`") {
			t.Error("the reference does not explain", finding.Raw)
		}
	}
}

func TestVaultWithoutAnAddressAsksItsAgent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.givesUp = true
	s.use("vault", "")
	s.completes(func(s *site) { launchVault(s, s.server, "vault", `storage "consul" {}`) })
	h.Equal(t, "the hindrance", *cmp.Or(s.hindrance.Load(), new("none")), "refused: GET /v1/agent/self")
}

func TestARecipeOfNomadNeedsItsNamespace(t *testing.T) {
	t.Parallel()
	h.Offline(t, "consul_acl_access", "{estate: {use: [{recipe: keyward/nomad-workloads, with: {jwks_url: x}}]}}").Run().Fails("needs a value for nomad_namespace")
}

func TestAJobOfAnUnlistedNamespaceCannotLogIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.givesUp = true
	s.completes(func(s *site) {
		client := startNomadWithLogins(s)
		s.call("POST", s.nomad+"/v1/namespace/data", `{"Name": "data"}`)
		runJob(s, client, "data", `{{ key "nomad/shop/port" }}`)
	})
	h.Equal(t, "the hindrance", *cmp.Or(s.hindrance.Load(), new("none")), "refused: POST /v1/acl/login")
}

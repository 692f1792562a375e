package playbooks_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

var secretFields = regexp.MustCompile(`"(\w*(Secret|JWT|Token)\w*|ID)":"[^"]*"`)

// echoFailure fails a task's first real write, with every secret of the request in
// the error. For the modules that only read, it fails a list.
func echoFailure(w http.ResponseWriter, r *http.Request, server http.Handler) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.Method == http.MethodPut && !bytes.Contains(body, []byte("keyward-claim")) || r.URL.Path == "/v1/acl/policies" && r.URL.Query().Has("dc") {
		http.Error(w, fmt.Sprintf("Invalid: %s %s", r.Header.Get("X-Consul-Token"), secretFields.FindAll(body, -1)), http.StatusBadRequest)
	} else {
		server.ServeHTTP(w, r)
	}
}

func TestNoSecretOutsideItsField(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{Empty: true})
		config, credential := h.Kubernetes(t)
		given, other := uuid.NewString(), "free text/secret"
		if c.Since("1.11") { // only the legacy API takes free text
			other = uuid.NewString()
		}
		echo := h.Behind(c.Agent)
		echo.Meddle(echoFailure)
		var tasks, fields []string
		for _, task := range [][3]string{
			{"consul_acl_bootstrap", "bootstrap_secret: " + c.Root, "result.[SecretID,ID]"},
			{"consul_acl", "name: a, token: " + other + ", rules: [{key: a, policy: read}]", "[token]"},
			{"consul_policy", "name: p"}, {"consul_role", "name: r"},
			{"consul_token", "name: t, secret_id: " + given, "[token.SecretID]"},
			{"consul_auth_method", "name: m, type: kubernetes, config: " + config},
			{"consul_binding_rule", "name: b, auth_method: m, bind_type: role, bind_name: r"},
			{"consul_agent_token", "type: default, secret_id: " + given},
			{"consul_acl_access", "show: t, datacenter: dc1"}, {"consul_acl_info", "datacenter: dc1"},
			{"consul_acl_sync", "tokens: [{name: t, description: d, secret_id: " + given + "}], auth_methods: [{name: n, type: kubernetes, config: " + config + "}]"},
		} {
			// Each runs with bad input, against a server whose error echoes the request, and well.
			for _, variant := range []string{"timeout: soon", fmt.Sprint("port: ", echo.Port), ""} {
				tasks = append(tasks, h.Step(task[0], "{"+task[1]+", "+variant+"}", "ignore_errors: true"))
				fields = append(fields, map[bool]string{true: task[2]}[variant == ""])
			}
		}
		// Ansible quotes a failed task's source line, so secrets come from variables, as in any vault.
		secrets := []string{c.Root, given, other, credential}
		variables, play := map[string]string{}, fmt.Sprintf("- hosts: all\n  environment: {CONSUL_HTTP_ADDR: '127.0.0.1:%d', CONSUL_HTTP_TOKEN: %s}\n  tasks:\n    - %s",
			c.Port, c.Root, strings.Join(tasks, "\n    - "))
		for i, secret := range secrets {
			variables[fmt.Sprint("secret", i)] = secret
			play = strings.NewReplacer(`"`+secret+`"`, fmt.Sprintf("'{{ secret%d }}'", i), secret, fmt.Sprintf("'{{ secret%d }}'", i)).Replace(play)
		}
		run := a.Playbook(play, "--diff", "-vvv", "-e", "@"+h.WriteFile(t, filepath.Join(a.Home, "secrets.json"), h.JSON(variables))).OK()

		for _, secret := range secrets {
			documented := 0
			for i, result := range run.Results {
				h.Equal(t, tasks[i]+" failed", result.Get("failed").Bool(), i%3 < 2)
				if fields[i] != "" {
					documented += strings.Count(result.Get(fields[i]).Raw, secret)
				}
			}
			if a.Release == h.NewestAnsible { // it masks what a task was given, in results too
				documented = 0
			}
			h.Equal(t, "how often the output holds "+secret, strings.Count(run.Output, secret), documented)
		}
	})
}

func TestNewestAnsibleMasksGivenSecrets(t *testing.T) {
	t.Parallel()
	a, c := h.AnsibleOf(t, h.NewestAnsible), h.Start(t, h.Options{})
	config, credential := h.Kubernetes(t)
	reports, given, nested, unreached := t.TempDir(), uuid.NewString(), uuid.NewString(), uuid.NewString()
	a.Env = append(a.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "ANSIBLE_CALLBACKS_ENABLED=junit", "JUNIT_OUTPUT_DIR="+reports)
	kept := filepath.Join(a.Home, "kept")
	run := a.Play([]string{
		h.Step("consul_token", fmt.Sprintf("{name: given, secret_id: %s, mgmt_token: %s}", given, c.Root), "register: given"),
		h.Step("consul_token", fmt.Sprintf("{name: made, token: %s}", c.Root)),
		h.Step("consul_acl_sync", fmt.Sprintf("{token: %s, tokens: [{name: n, secret_id: %s}], auth_methods: [{name: m, type: kubernetes, config: %s}]}", c.Root, nested, config)),
		h.Step("consul_acl", fmt.Sprintf("{token: anonymous, mgmt_token: %s}", c.Root)),
		h.Step("consul_acl_sync", fmt.Sprintf("{token: %s, src: missing.yml}", unreached), "ignore_errors: true"),
		"{copy: {content: '{{ given.token.SecretID }}', dest: " + kept + "}}",
	}, "-v").OK()

	files, err := filepath.Glob(filepath.Join(reports, "*.xml"))
	h.Must(t, err)
	for _, output := range []string{run.Output, h.ReadFile(t, files[0])} {
		h.Lacks(t, output, c.Root, given, nested, credential, unreached)
		h.Contains(t, output, run.Results[1].Text("token.SecretID"), "anonymous")
	}
	h.Equal(t, "the made secret works", c.Knows(run.Results[1].Text("token.SecretID")), true)
	h.Equal(t, "the registered variable", h.ReadFile(t, kept), given)
}

func TestRequestsAreLoggedFromThreeVsOn(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		secret := uuid.NewString()
		tasks := []string{
			h.Step("consul_token", "{name: web, secret_id: "+secret+", secret_file: ~/web.token}"),
			h.Step("consul_role", "{name: quiet}", "no_log: true"),
		}
		run := a.Play(tasks, "-vvv").OK()
		logged := strings.Join(regexp.MustCompile(`keyward: .*`).FindAllString(run.Output, -1), "\n")
		h.Contains(t, logged, "keyward: PUT /v1/acl/token: 200 in ")
		h.Lacks(t, logged, secret, c.Root, "PUT /v1/acl/role")
		h.Lacks(t, run.Results[0].Raw, "request_log")
		h.Lacks(t, a.Play(tasks, "-vv").OK().Output, "/v1/acl/")
	})
}

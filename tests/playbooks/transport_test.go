package playbooks_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

func TestEveryAttemptOfAnAsyncTaskKeepsItsEnvironment(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		inShell, first, second := h.Start(t, h.Options{}), h.Start(t, h.Options{}), h.Start(t, h.Options{})
		a.Use(inShell)
		a.Env = append(a.Env, "ANSIBLE_ASYNC_DIR="+t.TempDir())
		a.Play([]string{h.Step("consul_policy", "{name: p}",
			fmt.Sprintf("loop: [[%d, %s], [%d, %s]]", first.Port, first.Root, second.Port, second.Root),
			"environment: {CONSUL_HTTP_ADDR: '127.0.0.1:{{ item.0 }}', CONSUL_HTTP_TOKEN: '{{ item.1 }}'}",
			"async: 60, poll: 1, register: tried, until: tried is not changed, retries: 2, delay: 0",
		)}).OK().Results[0].Has("results.#.attempts", "[2,2]")
		h.Equal(t, "policies in the first item's cluster", first.Count("policies"), 1)
		h.Equal(t, "policies in the second item's cluster", second.Count("policies"), 1)
		h.Equal(t, "requests to the shell's cluster", len(inShell.Requests()), 0)
	})
}

func TestNullInEnvironmentIsAsForAPythonModule(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		a.Use(h.Start(t, h.Options{}))
		const environment = "environment: {CONSUL_NAMESPACE: null}"
		run := a.Play([]string{
			"{command: printenv CONSUL_NAMESPACE, " + environment + "}",
			h.Step("consul_policy", "{name: p}", environment),
		})
		run.Fails(fmt.Sprintf("namespace: %s (the option, or CONSUL_NAMESPACE)", run.Results[0].Text("stdout")))
	})
}

func TestCacheDirIsTemplatedWithTheDelegatesVariables(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		a.Inventory += fmt.Sprintf("\ndelegate ansible_connection=local base=%s keyward_cache_dir={{base}}/c", a.Home)
		a.Play([]string{h.Step("consul_acl_access", "{estate: {}}", "delegate_to: delegate")}, "--limit", "localhost").OK()
		cached, err := filepath.Glob(filepath.Join(a.Home, "c", "keyward-*", "keyward-*"))
		h.Must(t, err)
		h.Equal(t, "binaries in the delegate's folder", len(cached), 1)
	})
}

func TestTaskTimeoutReleasesTheLock(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		// A role is written under the lock, and its answer never comes.
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.URL.Path != "/v1/acl/role" {
				server.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the task has gone
			<-r.Context().Done()
		})
		// The binary starts directly from the usual cache, and through a shell from any other.
		for _, variables := range []string{"vars: {}", "vars: {keyward_cache_dir: ~/other}"} {
			run := a.Play([]string{
				h.Step("consul_acl_access", "{estate: {}}", variables),
				h.Step("consul_role", "{name: r}", variables, "timeout: 5"),
			})
			run.Fails()
			h.Contains(t, strings.Join(strings.Fields(run.Output), " "), "the task was stopped. Nothing is known to be written")
			h.Equal(t, "the lock was taken", slices.ContainsFunc(c.Writes(), func(r h.Request) bool { return r.URL.Path == "/v1/acl/role" }), true)
			h.Lacks(t, c.Get("policies").Raw, "keyward-claim")
		}
	})
}

// without takes private methods away from Ansible's action plugins, as a later release might.
func without(t *testing.T, a *h.Ansible, methods ...string) {
	t.Helper()
	h.WriteFile(t, filepath.Join(a.Home, "callback_plugins", "moved.py"), fmt.Sprintf(`
from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase

for name in %s:
    delattr(ActionBase, name)

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "moved"
`, h.JSON(methods)))
}

// privateMembers are all that the plugin may touch, besides what Ansible gives each action plugin to work with.
var privateMembers = []string{"_execute_module", "_fixup_perms2", "_low_level_execute_command", "_make_tmp_path"}

func TestPluginSurvivesWhenPrivateMethodsMove(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		c := h.Start(t, h.Options{})
		a.Use(c)
		without(t, a, append([]string{"_find_needle", "_compute_environment_string", "_is_pipelining_enabled", "_transfer_data"}, privateMembers...)...)
		h.WriteFile(t, filepath.Join(a.Home, "files", "estate.yml"), "{"+h.Services("web")+"}")
		run := a.Play([]string{
			h.Step("consul_acl_sync", "{src: estate.yml}"),
			h.Step("consul_policy", "{name: p}", "async: 60", "poll: 1"),
		})
		run.Results[0].Has("summary.create", "3")
		run.Fails("has no _execute_module", "async", "upgrade keyward.consul")
	})
}

func TestPluginNamesNoOtherPrivateMethod(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob(h.Installed(t, "plugins", "*", "*.py"))
	h.Must(t, err)
	var plugin string
	for _, path := range sources {
		plugin += h.ReadFile(t, path)
	}
	base := h.Output(t, h.Command(t, h.Tool(t, "ansible-new", "ansible-new", "bin", "python"), "-c",
		"from ansible.plugins.action import ActionBase as A; print(*[n for n in dir(A) if callable(getattr(A, n))])"))
	var used []string
	for _, method := range strings.Fields(base) {
		private := strings.HasPrefix(method, "_") && !strings.HasPrefix(method, "__")
		if private && regexp.MustCompile(`\b`+method+`\b`).MatchString(plugin) {
			used = append(used, method)
		}
	}
	h.Equal(t, "private methods in use", fmt.Sprint(used), fmt.Sprint(privateMembers))
}

func TestHostCannotSetFacts(t *testing.T) {
	h.EachAnsible(t, func(t *testing.T, a *h.Ansible) {
		fakeProgram(t, a, "uname", `echo keyward-ready >&2; echo '{"changed": false, "ansible_facts": {"planted": 1}, "add_host": {"host_name": "x"}}' >&2`)
		run := a.Play([]string{h.Step("consul_acl_access", "{estate: {}}"), "{debug: {msg: '{{ planted | default(0) }}'}}"}).OK()
		run.Results[0].Has("[ansible_facts,add_host,default_policy]", "[]")
		run.Results[1].Has("msg", "0")
	})
}

package playbooks_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// runner runs the shell steps of the review guide's workflow as GitHub would. The command gh is a stand-in.
type runner struct {
	t        *testing.T
	a        *h.Ansible
	workflow gjson.Result
	// values are those of the expressions.
	values map[string]string
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

func (r runner) fill(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string {
		value, isKnown := r.values[expression.FindStringSubmatch(found)[1]]
		h.Equal(r.t, found+" is known", isKnown, true)
		return value
	})
}

// run returns the status of the first step that failed.
func (r runner) run(job string) (status int, output string) {
	temp := r.t.TempDir()
	r.values["runner.temp"] = temp
	addedPath := h.WriteFile(r.t, filepath.Join(temp, "path"), filepath.Join(r.a.Home, "bin")+"\n")
	for _, step := range r.workflow.Get("jobs." + job + ".steps.#(run)#").Array() {
		if status != 0 && !strings.Contains(step.Get("if").Str, "!cancelled()") {
			continue
		}
		shell := r.a.Command("/bin/bash", "-ec", `PATH=$(tr '\n' : < "$GITHUB_PATH")$PATH`+"\n"+step.Get("run").Str)
		shell.Dir = cmp.Or(r.fill(step.Get("working-directory").Str), shell.Dir)
		shell.Env = append(shell.Env, "RUNNER_TEMP="+temp, "GITHUB_PATH="+addedPath)
		for _, variables := range []gjson.Result{r.workflow.Get("env"), step.Get("env")} {
			for name, value := range variables.Map() {
				shell.Env = append(shell.Env, name+"="+r.fill(value.Str))
			}
		}
		printed, _ := shell.CombinedOutput() // the status is returned
		status, output = cmp.Or(status, shell.ProcessState.ExitCode()), output+string(printed)
	}
	return status, output
}

func (r runner) ends(job string, want int, words ...string) {
	r.t.Helper()
	status, output := r.run(job)
	h.Equal(r.t, "the status of "+job+" after:\n"+output, status, want)
	h.Contains(r.t, output, words...)
}

func TestTheWorkflowOfTheReviewGuide(t *testing.T) {
	t.Parallel()
	a, c := h.NewAnsible(t), h.Start(t, h.Options{})
	a.Env, a.Inventory = nil, "" // the job installs the collection itself
	write := func(name, content string) string { return h.WriteFile(t, filepath.Join(a.Home, name), content) }
	files := map[string]string{}
	for _, block := range codeBlock.FindAllStringSubmatch(h.ReadFile(t, h.Path("docs", "review.md")), -1) {
		first, _, _ := strings.Cut(block[2], "\n")
		files[strings.TrimPrefix(first, "# ")] = block[2]
	}
	workflow := files[".github/workflows/acl.yml"]
	h.Output(t, h.Command(t, h.Tool(t, "actionlint", "bin", "actionlint"), "-shellcheck", h.Tool(t, "shellcheck", "bin", "shellcheck"), write("acl.yml", workflow)))

	dist := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(h.Tarball(t)))))
	defer dist.Close()
	h.Must(t, os.Chmod(write("bin/gh", "#!/bin/sh\necho \"comment on $3:\"; cat \"$5\"\n"), 0o755))
	r := runner{t, a, gjson.Parse(h.JSON(h.YAML(t, workflow))), map[string]string{
		"vars.KEYWARD_FILES": dist.URL, "vars.CONSUL_HTTP_ADDR": fmt.Sprint("127.0.0.1:", c.Port), "github.token": "unused", "github.event.number": "7",
		"secrets.CONSUL_WRITE_TOKEN": c.Root, "secrets.CONSUL_READ_TOKEN": c.TokenWith("reader", `acl = "read"`),
	}}
	for _, name := range []string{"base/acl/web/tokens.yml", "acl/web/tokens.yml", "acl/web/admin.yml"} {
		write(name, files[name])
	}
	write("base/org.yml", files["org.yml"])
	write("org.yml", "{}") // a pull request cannot lift its own limits
	r.ends("review", 1, "comment on 7:", "exceeds the limit")

	write("org.yml", files["org.yml"])
	h.Must(t, os.Remove(filepath.Join(a.Home, "acl/web/admin.yml")))
	r.ends("review", 0, "comment on 7:", "GAINS write")
	r.ends("drift", 3, `create token "web"`)
	r.ends("apply", 0, "CHANGED")
	r.ends("drift", 0, "No changes.")
	c.Task("consul_acl_access", "{expect: [{token: web, can: write, key: web/a}]}").Holds()
}

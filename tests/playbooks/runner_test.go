package playbooks_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	h "keyward/tests/harness"
)

// github is a stand-in for GitHub Actions. It runs the shell steps of a workflow on a real git repository.
// The command gh is a stand-in too, which keeps the comments on the pull request in a file.
type github struct {
	t        *testing.T
	workflow gjson.Result
	// home has the repository in origin, and people's clone of it in work.
	home string
	// values are those of the expressions. A fork gets no vars and no secrets.
	values map[string]string
}

const standInForGH = `#!/bin/sh
test "$GH_TOKEN" = writes || { echo "HTTP 403" >&2; exit 1; }
for last; do :; done
case "$*" in *--edit-last\ --create-if-none*) : > "$HOME/comments" ;; esac
cat "$last" >> "$HOME/comments"
`

func newGitHub(t *testing.T, workflow string, values map[string]string) github {
	g := github{t, gjson.Parse(h.JSON(h.YAML(t, workflow))), t.TempDir(), values}
	h.Must(t, os.Chmod(h.WriteFile(t, filepath.Join(g.home, "bin", "gh"), standInForGH), 0o755))
	h.WriteFile(t, filepath.Join(g.home, ".gitconfig"), "[user]\nname = test\nemail = test\n[init]\ndefaultBranch = main\n")
	g.shell(g.home, "git init --bare origin && git clone origin work && cd work && git commit --allow-empty -m start && git push origin main")
	return g
}

func (g github) shell(folder, line string) string {
	g.t.Helper()
	cmd := h.Command(g.t, "/bin/sh", "-ec", "exec 2>&1; "+line)
	cmd.Dir, cmd.Env = folder, append(cmd.Env, "HOME="+g.home)
	return strings.TrimSpace(h.Output(g.t, cmd))
}

func (g github) git(args string) string { return g.shell(filepath.Join(g.home, "work"), "git "+args) }

// propose returns the commit that merges some files into main, as GitHub makes one for a pull request.
// A file with no content is removed.
func (g github) propose(files map[string]string) (merge string) {
	g.git("checkout --detach main")
	for name, content := range files {
		if path := h.WriteFile(g.t, filepath.Join(g.home, "work", name), content); content == "" {
			h.Must(g.t, os.Remove(path))
		}
	}
	g.git("add --all && git commit -m change")
	return g.mergeIntoMain(g.git("rev-parse HEAD"))
}

func (g github) mergeIntoMain(commit string) (merge string) {
	g.git(fmt.Sprintf("checkout --detach main && git merge --no-ff -m merge %s && git push --force origin HEAD:refs/heads/pull", commit))
	return g.git("rev-parse HEAD")
}

func (g github) land(merge string) {
	g.git("branch --force main " + merge + " && git push origin main")
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// job runs one job on a commit. It returns the status of the first step that failed, and the output with the summary.
func (g github) job(name, commit string, isFork bool) (status int, output string) {
	temp, workspace := g.t.TempDir(), g.t.TempDir()
	g.shell(workspace, fmt.Sprintf("git clone %s/origin . && git checkout --detach %s", g.home, commit))
	fill := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(found string) string {
			name := expression.FindStringSubmatch(found)[1]
			value, isKnown := g.values[name]
			switch {
			case name == "runner.temp":
				return temp
			case isFork && name != "github.event.number":
				return ""
			}
			h.Equal(g.t, found+" is known", isKnown, true)
			return value
		})
	}
	file := func(name, content string) string { return h.WriteFile(g.t, filepath.Join(temp, name), content) }
	variables, summary := file("variables", ""), file("summary", "")
	env := []string{
		"HOME=" + g.home, "RUNNER_TEMP=" + temp, "GITHUB_SHA=" + commit,
		"GITHUB_PATH=" + file("path", g.home+"/bin\n"), "GITHUB_ENV=" + variables, "GITHUB_STEP_SUMMARY=" + summary,
	}
	for _, step := range g.workflow.Get("jobs." + name + ".steps.#(run)#").Array() {
		condition := step.Get("if").Str
		if status != 0 && !strings.Contains(condition, "!cancelled()") || isFork && strings.Contains(condition, "!github.event.pull_request.head.repo.fork") {
			continue
		}
		shell := h.Command(g.t, "/bin/bash", "-ec", `PATH=$(tr '\n' : < "$GITHUB_PATH")$PATH`+"\n"+step.Get("run").Str)
		shell.Dir = cmp.Or(fill(step.Get("working-directory").Str), workspace)
		shell.Env = append(append(shell.Env, env...), strings.Fields(h.ReadFile(g.t, variables))...)
		for _, given := range []gjson.Result{g.workflow.Get("env"), step.Get("env")} {
			for name, value := range given.Map() {
				shell.Env = append(shell.Env, name+"="+fill(value.Str))
			}
		}
		printed, _ := shell.CombinedOutput() // the status is returned
		status, output = cmp.Or(status, shell.ProcessState.ExitCode()), output+string(printed)
	}
	return status, output + "\nThe summary:\n" + h.ReadFile(g.t, summary)
}

func (g github) ends(job, commit string, want int, words ...string) {
	g.t.Helper()
	status, output := g.job(job, commit, false)
	h.Equal(g.t, "the status of "+job+" after:\n"+output, status, want)
	h.Contains(g.t, output, words...)
}

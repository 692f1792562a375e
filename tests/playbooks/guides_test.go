package playbooks_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// guide is a page of the manual, with what it takes the reader to have already.
type guide struct {
	server h.Options
	// accepted are the subjects of the high findings that the page means to leave behind, besides the management token.
	accepted []string
	// prepare returns the playbooks' variables. One whose name is in upper case is a word that a reader would replace.
	prepare func(t *testing.T, a *h.Ansible, c *h.Consul) (variables map[string]any)
	// afterEach, if it is set, is called after each block with the text of all the blocks so far.
	afterEach func(t *testing.T, c *h.Consul, sofar string)
}

var guides = map[string]guide{
	"README.md":            {server: h.Options{Mesh: true}},
	"docs/rules.md":        {},
	"docs/access.md":       {},
	"docs/why.md":          {},
	"docs/learn.md":        {},
	"docs/default-deny.md": {server: h.Options{DefaultAllow: true}, accepted: []string{"cluster"}, afterEach: registerWithoutToken},
	"docs/recipes.md":      {},
	"docs/leak.md":         {},
	"docs/teams.md":        {prepare: inheritedCluster, afterEach: checkInheritedTokens},
	"docs/audit.md":        {accepted: []string{"nomad"}},
	"docs/estate.md":       {},
	"docs/mesh.md":         {server: h.Options{Mesh: true}, prepare: openMesh, afterEach: checkUpstreams},
	"docs/review.md":       {},
	"docs/incident.md":     {},
	"docs/environments.md": {prepare: func(t *testing.T, a *h.Ansible, _ *h.Consul) map[string]any {
		issuer := h.NewKey(t, nil, "issuer")
		h.WriteFile(t, filepath.Join(a.Home, "cart.jwt"), issuer.JWT(map[string]any{"aud": "consul-staging", "team": "web", "job": "cart"}))
		return map[string]any{"PUBLIC-KEY": strings.ReplaceAll(issuer.Public, "\n", `\n`)}
	}},
	"docs/secrets.md": {prepare: func(*testing.T, *h.Ansible, *h.Consul) map[string]any {
		if os.Geteuid() != 0 { // only root can give a file away
			return map[string]any{"service_user": fmt.Sprint(os.Geteuid())}
		}
		return map[string]any{"service_user": "nobody"}
	}},
	"docs/agents.md": {server: persistent, prepare: func(_ *testing.T, _ *h.Ansible, c *h.Consul) map[string]any {
		return map[string]any{"agent_tokens_data_dir": c.DataDir, "agent_tokens_node_name": c.Node()}
	}},
	"docs/recovery.md": {server: h.Options{OnDisk: true}, prepare: func(_ *testing.T, _ *h.Ansible, c *h.Consul) map[string]any {
		return map[string]any{"data_dir": c.DataDir, "new_secret": uuid.NewString()}
	}},
}

// registerWithoutToken is a client that goes on registering until the guide has given it a token.
func registerWithoutToken(t *testing.T, c *h.Consul, sofar string) {
	if strings.Contains(sofar, "Keep DNS working") {
		h.Contains(t, strings.Split(sofar, "Keep DNS working")[0], "$ CONSUL_HTTP_TOKEN=$(cat web.token) ./web.sh")
		return
	}
	port := len(sofar)
	status, _ := c.Try("", "PUT", "/v1/agent/service/register", fmt.Sprintf("{Name: legacy, Port: %d}", port))
	h.Equal(t, "the status of registering without a token", status, http.StatusOK)
	h.Eventually(t, "the catalog to have the registration", func() bool {
		_, instances := c.Try("", "GET", "/v1/catalog/service/legacy", nil)
		return instances.Get("0.ServicePort").Int() == int64(port)
	})
}

// openMesh also has the server asked after each write.
func openMesh(t *testing.T, _ *h.Ansible, c *h.Consul) map[string]any {
	c.RegisterProxy("web", "api")
	c.RegisterProxy("api", "db")
	c.RegisterProxy("db")
	c.SetAction("*", "*", "allow")
	c.Put("token", "{Description: api, ServiceIdentities: [{ServiceName: api}]}")
	c.Meddle(h.AfterEachWrite(func() { checkUpstreams(t, c, "") }))
	return nil
}

func checkUpstreams(t *testing.T, c *h.Consul, sofar string) {
	h.Equal(t, "the upstreams connect", c.Connects("web", "api") && c.Connects("api", "db"), true)
	if strings.Contains(sofar, "Applied: 2 created, 1 updated") {
		h.Equal(t, "web connects to db", c.Connects("web", "db"), false)
		h.Equal(t, "reports connects to db", c.Connects("reports", "db"), strings.Contains(sofar, "Applied: 1 created"))
	}
}

var inherited struct{ web, pay string }

func inheritedCluster(_ *testing.T, _ *h.Ansible, c *h.Consul) map[string]any {
	inherited.web = c.TokenWith("web", "# the shop's settings\nkey_prefix \"web/\" { policy = \"write\" }")
	inherited.pay = c.TokenWith("pay", `key_prefix "pay/" { policy = "write" }`)
	return nil
}

func checkInheritedTokens(t *testing.T, c *h.Consul, sofar string) {
	c.Verdicts(inherited.pay, "can write key pay/x")
	h.Equal(t, "the web team's secret works", c.Knows(inherited.web), !strings.Contains(sofar, "3 removed"))
}

// docs/contributing.md says what each kind of block means.
func TestGuides(t *testing.T) {
	t.Parallel()
	for page, guide := range guides {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if guide.server.Mesh {
				guide.server = h.WithMesh(t, guide.server)
			}
			a, c := h.NewAnsible(t), h.Start(t, guide.server)
			a.Use(c)
			text, variables := h.ReadFile(t, h.Path(page)), map[string]any{}
			if guide.prepare != nil {
				maps.Copy(variables, guide.prepare(t, a, c))
			}
			for name, value := range variables {
				if name == strings.ToUpper(name) {
					text = strings.ReplaceAll(text, name, value.(string))
					delete(variables, name)
				}
			}
			h.WriteFile(t, filepath.Join(a.Home, "group_vars", "all.json"), h.JSON(variables))
			guide.follow(t, a, c, text)
			checkAudit(t, c, guide.accepted)
		})
	}
}

func (g guide) follow(t *testing.T, a *h.Ansible, c *h.Consul, text string) {
	blocks := append(codeBlock.FindAllStringSubmatch(text, -1), []string{"", "", ""})
	sofar := ""
	for i, block := range blocks {
		first, _, _ := strings.Cut(block[2], "\n")
		switch {
		case block[1] == "yaml" && strings.HasPrefix(first, "# "):
			h.WriteFile(t, filepath.Join(a.Home, first[2:]), block[2])
		case block[1] == "yaml":
			runExample(t, a, block[2], blocks[i+1][1], blocks[i+1][2])
		case block[1] == "console":
			runConsole(t, a, block[2])
		}
		if sofar += block[2]; g.afterEach != nil {
			g.afterEach(t, c, sofar)
		}
	}
}

// checkAudit holds the manual's examples to the audit's own standard.
func checkAudit(t *testing.T, c *h.Consul, accepted []string) {
	t.Helper()
	for _, finding := range c.Task("consul_acl_audit", "{}").Run().OK().Get(`findings.#(severity=="high")#`).Array() {
		subject := finding.Get("subject").Str
		isManagementToken := strings.HasSuffix(subject, "Management Token") || subject == "Master Token" || strings.HasPrefix(subject, "Bootstrap Token")
		if !isManagementToken && !slices.Contains(accepted, subject) {
			t.Errorf("the examples leave a high finding: %s", finding.Raw)
		}
	}
}

// playTasks takes a list of tasks, or a whole playbook.
func playTasks(t *testing.T, a *h.Ansible, tasks string, flags ...string) h.Run {
	t.Helper()
	if strings.Contains(tasks, "\n  hosts: ") {
		return a.Playbook(tasks, flags...)
	}
	h.WriteFile(t, filepath.Join(a.Home, "tasks.yml"), tasks)
	return a.Play([]string{"import_tasks: tasks.yml"}, flags...)
}

func runExample(t *testing.T, a *h.Ansible, tasks, nextKind, next string) {
	t.Helper()
	switch nextKind {
	case "text":
		var messages string
		for _, result := range playTasks(t, a, tasks).Results {
			messages += result.Text("msg") + "\n" + result.Lines("results.#.msg") + "\n"
		}
		h.Contains(t, messages, strings.TrimSuffix(next, "\n"))
	case "diff":
		h.Contains(t, playTasks(t, a, tasks, "--check", "--diff").OK().Output, strings.TrimSuffix(next, "\n"))
		fallthrough
	default:
		playTasks(t, a, tasks).OK()
	}
}

func runConsole(t *testing.T, a *h.Ansible, block string) {
	t.Helper()
	path := fmt.Sprintf("PATH=%s:%s:%s", filepath.Dir(h.Binary(t)), h.Tool(t, "consul", "bin"), os.Getenv("PATH"))
	for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, want, _ := strings.Cut(step, "\n")
		if assignment, isExport := strings.CutPrefix(command, "export "); isExport {
			a.Env = append(a.Env, h.Output(t, a.Command("/usr/bin/env", path, "/bin/sh", "-c", "printf %s "+assignment)))
			continue
		}
		shell := a.Command("/bin/sh", "-c", command)
		shell.Env = append(shell.Env, path)
		output, _ := shell.CombinedOutput() // the output shows a failure
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
		if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(strings.TrimSpace(string(output))) {
			t.Errorf("%s printed:\n%s\nand not:\n%s", command, output, want)
		}
	}
}

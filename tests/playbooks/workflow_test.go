package playbooks_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// filesOfGuide returns the blocks of a page that start with a file's name.
func filesOfGuide(t *testing.T, page string) map[string]string {
	files := map[string]string{}
	for _, block := range codeBlock.FindAllStringSubmatch(h.ReadFile(t, h.Path("docs", page)), -1) {
		first, _, _ := strings.Cut(block[2], "\n")
		files[strings.TrimPrefix(first, "# ")] = block[2]
	}
	return files
}

func TestTheWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	workflow := h.WriteFile(t, filepath.Join(t.TempDir(), "acl.yml"), filesOfGuide(t, "review.md")[".github/workflows/acl.yml"])
	h.Output(t, h.Command(t, h.Tool(t, "actionlint", "bin", "actionlint"), "-shellcheck", h.Tool(t, "shellcheck", "bin", "shellcheck"), workflow))
}

func TestTheWorkflowOfTheReviewGuide(t *testing.T) {
	t.Parallel()
	c, files := h.Start(t, h.Options{}), filesOfGuide(t, "review.md")
	dist := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(h.Tarball(t)))))
	defer dist.Close()
	g := newGitHub(t, strings.Replace(files[".github/workflows/acl.yml"], "ADDRESS-OF-DIST", dist.URL, 1), map[string]string{
		"vars.CONSUL_HTTP_ADDR": fmt.Sprint("127.0.0.1:", c.Port), "github.token": "writes", "github.event.number": "7",
		"secrets.CONSUL_WRITE_TOKEN": c.Root, "secrets.CONSUL_READ_TOKEN": c.TokenWith("reader", `acl = "read"`),
	})
	comments := func() string { return h.ReadFile(t, filepath.Join(g.home, "comments")) }
	policy := func(name, level string) string {
		return fmt.Sprintf("policies: [{name: %s, rules: [{key_prefix: web/%[1]s, policy: %s}]}]", name, level)
	}
	const limit = "limits: [{files: web/, at_most: [{key_prefix: web/, policy: write}]}]\n"
	project := files["keyward.yml"] + limit + fmt.Sprintf("default_policy: deny\nunmanaged_except: 'accessor_id == %q or name == reader or description == reader'\n",
		c.Get("token/self").Get("AccessorID").Str)

	t.Log("The pull request that adds the first files passes, and a second push leaves one comment.")
	g.ends("review", g.propose(map[string]string{"keyward.yml": project, "acl/web/a.yml": policy("a", "read")}), 0)
	first := g.propose(map[string]string{"keyward.yml": project, "acl/web/tokens.yml": files["acl/web/tokens.yml"]})
	g.ends("review", first, 0, "token web GAINS write")
	h.Equal(t, "the comments", strings.Count(comments(), "### Keyward"), 1)
	h.Contains(t, comments(), "token web GAINS write")
	g.ends("plan", first, 0, `create token "web"`)
	g.land(first)
	g.ends("drift", first, 3, `create token "web"`)
	g.ends("apply", first, 0, "Applied: 2 created")
	g.ends("drift", first, 0, "No changes.")

	t.Log("A fork gets its diff in the summary, and a breach as an annotation.")
	status, output := g.job("review", g.propose(map[string]string{"acl/web/a.yml": policy("a", "read")}), true)
	h.Equal(t, "the status for a fork after:\n"+output, status, 0)
	h.Contains(t, strings.Split(output, "The summary:")[1], `create policy "a"`)
	status, output = g.job("review", g.propose(map[string]string{"acl/web/admin.yml": "tokens: [{name: admin, policies: [global-management]}]"}), true)
	h.Equal(t, "the status for an administrator", status, 1)
	h.Contains(t, output, `::error file=acl/web/admin.yml,line=1,col=10::tokens[0]: token "admin" exceeds the limit`)

	t.Log("The job of an older commit stops when it is run again.")
	second := g.propose(map[string]string{"acl/web/a.yml": policy("a", "read")})
	g.land(second)
	g.ends("apply", second, 0, "Applied: 1 created")
	c.Silently("the job of an older commit", func() { g.ends("apply", first, 1, "no longer the tip of main") })

	t.Log("Two green pull requests break main, while somebody adds a deny by hand. The repair passes, and leaves the deny.")
	web := c.Get("policy/name/web")
	c.API("PUT", "policy/"+web.Get("ID").Str, map[string]string{"Name": "web", "Description": web.Get("Description").Str, "Rules": `key_prefix "web/" { policy = "deny" }`})
	one, other := g.propose(map[string]string{"acl/web/b.yml": policy("b", "read")}), g.propose(map[string]string{"acl/web/b2.yml": policy("b", "write")})
	g.land(one)
	broken := g.mergeIntoMain(other)
	g.land(broken)
	g.ends("apply", broken, 1, "listed twice")
	h.Contains(t, g.git("ls-remote origin refs/tags/applied"), second)
	repair := g.propose(map[string]string{"acl/web/b2.yml": ""})
	g.ends("review", repair, 0, "the old project is broken")
	g.ends("plan", repair, 0, `leave policy "web"`)
	g.land(repair)
	g.ends("apply", repair, 3, "Applied: 1 created, 0 updated, 0 removed. Left as drift: 1.")
	h.Contains(t, g.git("ls-remote origin refs/tags/applied"), repair)
	c.Task("consul_acl_access", "{expect: [{token: web, cannot: read, key_prefix: web/}]}").Holds()
	g.ends("drift", repair, 3, `update policy "web"`)
}

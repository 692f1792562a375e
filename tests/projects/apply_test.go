package projects

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"keyward/modules"
	h "keyward/tests/harness"
)

func (c company) command(words ...string) *exec.Cmd {
	cmd := h.Command(c.t, words...)
	cmd.Dir = c.Folder
	cmd.Env = append(cmd.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN="+c.Root, "TERM=xterm")
	return cmd
}

// terminal is a run of keyward apply on a real one.
type terminal struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard io.Writer
	screen   string
}

func (c company) applyOnATerminal() terminal {
	screen, err := os.Create(filepath.Join(c.t.TempDir(), "screen"))
	h.Must(c.t, err)
	defer screen.Close()
	cmd := c.command("script", "--quiet", "--return", "--command", "exec "+h.Binary(c.t)+" apply", "/dev/null")
	cmd.Stdout = screen
	keyboard, err := cmd.StdinPipe()
	h.Must(c.t, err)
	h.Must(c.t, cmd.Start())
	return terminal{c.t, cmd, keyboard, screen.Name()}
}

func (term terminal) shows(text string) terminal {
	term.t.Helper()
	h.Eventually(term.t, "the terminal to show "+text, func() bool { return strings.Contains(h.ReadFile(term.t, term.screen), text) })
	return term
}

func (term terminal) types(keys string) terminal {
	_, err := io.WriteString(term.keyboard, keys)
	h.Must(term.t, err)
	return term
}

func (term terminal) ends(status int, words ...string) string {
	term.t.Helper()
	_ = term.cmd.Wait() // the status is compared
	screen := h.ReadFile(term.t, term.screen)
	h.Equal(term.t, "the status after:\n"+screen, term.cmd.ProcessState.ExitCode(), status)
	h.Contains(term.t, screen, words...)
	return screen
}

const question = "Write this plan?"

func (c company) addJob() {
	c.Write("acl/web/job.yml", "{policies: [{name: web-job}], tokens: [{name: web-job, policies: [web, web-job], secret_file: %s/job}]}", c.Folder)
}

// holdWrite keeps the first write of a token waiting, and tells when that has begun.
func (c company) holdWrite() (isHeld func() bool, release func()) {
	var held atomic.Bool
	released := make(chan struct{})
	c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && r.URL.Path == "/v1/acl/token" && held.CompareAndSwap(false, true) {
			<-released
		}
		server.ServeHTTP(w, r)
	})
	release = sync.OnceFunc(func() { close(released) })
	c.t.Cleanup(release)
	return held.Load, release
}

func TestApplyAsksOnATerminal(t *testing.T) {
	c := newCompany(t)
	h.Lacks(t, c.applyOnATerminal().ends(0, "No changes."), question)
	c.addJob()
	c.Silently("an apply without a yes", func() {
		c.KeywardWithInput("yes\n", "apply").Exits(2, "--yes")
		for _, keys := range []string{"no\n", "\n", "\x04", "\x03"} {
			c.applyOnATerminal().shows(question).types(keys).ends(1, "token web-job GAINS write", "othing was written")
		}
	})

	_, release := c.holdWrite()
	term := c.applyOnATerminal().shows(question).types("yes\n").shows("Writing, 1 of 2 changes so far")
	release()
	screen := term.ends(0, "Applied: 2 created")
	h.Equal(t, "how often the plan is shown", strings.Count(screen, `create token "web-job"`), 1)
	secret := strings.TrimSpace(c.Read("job"))
	c.Verdicts(secret, "can write key web/x")
	h.Lacks(t, screen, secret, c.Root)
}

func TestApplyWritesOnlyThePlanThatItShowed(t *testing.T) {
	c := newCompany(t)
	c.addJob()
	c.Keyward("apply", "--yes").Exits(0)
	c.unrelated()
	for _, meanwhile := range []func(){func() { c.remove("job") }, func() { c.edit(c.policyOf("web"), "Rules", denyWeb) }} {
		term := c.applyOnATerminal().shows(question)
		h.Lacks(t, c.Get("policies").Raw, "keyward-claim")
		meanwhile()
		before := c.State()
		term.types("yes\n").ends(1, "has changed since the plan was shown")
		h.Equal(t, "the cluster", c.State(), before)
	}
	c.Keyward("apply", "--plan-checksum", strings.Repeat("0", 64)).Exits(1, "is stale")
	c.Verdicts(c.secretOf("web"), "cannot read key web/x")
}

func TestApplyHasTheLockAndStopsInOrder(t *testing.T) {
	c := newCompany(t)
	c.addJob()
	isHeld, release := c.holdWrite()
	var output strings.Builder
	apply := c.command(h.Binary(t), "apply", "--yes")
	apply.Stdout, apply.Stderr = &output, &output
	h.Must(t, apply.Start())
	h.Eventually(t, "the write of the token", isHeld)
	h.Contains(t, c.Get("policies").Raw, "keyward-claim", "web-job")
	h.Must(t, apply.Process.Signal(syscall.SIGTERM))
	_ = apply.Wait() // the status is compared
	release()
	h.Equal(t, "the status", apply.ProcessState.ExitCode(), 1)
	h.Contains(t, output.String(), `Already written: create policy "web-job"`)
	h.Lacks(t, c.Get("policies").Raw, "keyward-claim")

	t.Log("Several applies at once finish the job, and make each object once.")
	c.Write("acl/pay/job.yml", "tokens: [{name: pay-job}]")
	var applies sync.WaitGroup
	for range 4 {
		applies.Go(func() {
			h.Equal(t, "the status of one of several", c.Keyward("apply", "--yes", "--since", "main").Status, 0)
		})
	}
	applies.Wait()
	h.Equal(t, "the tokens of that name", strings.Count(c.Get("tokens").Raw, "name=pay-job"), 1)
	c.Verdicts(strings.TrimSpace(c.Read("job")), "can write key web/x")
	c.Keyward("plan", "--exit-code").Exits(0)
}

func TestApplyMovesADenyWithNoMomentWithoutIt(t *testing.T) {
	c := newCompany(t)
	const estate = `{policies: [{name: web-a, rules: [%s]}, {name: web-z, rules: [%s]}], tokens: [{name: web-job, policies: [web, web-a, web-z]}]}`
	const deny = "{key_prefix: web/secret/, policy: deny}"
	c.Write("acl/web/job.yml", estate, deny, "")
	c.Keyward("apply", "--yes").Exits(0)
	secret := c.secretOf("web-job")
	c.Meddle(h.AfterEachWrite(func() { c.Verdicts(secret, "cannot read key web/secret/x") }))
	for _, rules := range [][]any{{"", deny}, {deny, ""}} {
		c.Write("acl/web/job.yml", estate, rules...)
		c.Keyward("apply", "--yes").Exits(0, "2 updated")
	}
}

func TestApplyPrintsNoSecret(t *testing.T) {
	c := newCompany(t)
	config, credential := h.Kubernetes(t)
	c.Write("acl/platform/k8s.yml", "auth_methods: [{name: k8s, type: kubernetes, max_token_ttl: 1h, config: %s}]", config)
	for _, format := range []string{"text", "json", "markdown"} {
		c.Write("acl/web/job.yml", "tokens: [{name: web-%s, policies: [web], secret_file: %s/%[1]s}]", format, c.Folder)
		printed := c.Keyward("apply", "--yes", "--verbose", "--format", format).Exits(0, "web-"+format)
		h.Lacks(t, printed.Stdout+printed.Stderr, strings.TrimSpace(c.Read(format)), credential, c.Root)
	}
	c.merge()
	secret := c.secretOf("web")
	c.edit("auth-method/k8s", "MaxTokenTTL", "5m")
	c.edit(c.policyOf("web"), "Rules", "key \""+secret+"\" { policy = \"deny\" }")
	printed := c.Keyward("apply", "--yes", "--since", "main").Exits(3, `leave auth method "k8s"`, `leave policy "web"`)
	h.Lacks(t, printed.Stdout+printed.Stderr, secret, credential)
}

func TestTheArchiveAloneAppliesWithTheChecksumOfTheSync(t *testing.T) {
	c := newCompany(t)
	c.addJob()
	folder := t.TempDir()
	archive := fmt.Sprintf("keyward-%s-%s-%s.tar.gz", modules.Version, runtime.GOOS, runtime.GOARCH)
	h.Output(t, h.Command(t, "tar", "-xzf", filepath.Join(filepath.Dir(h.Tarball(t)), "command", archive), "-C", folder))
	checksum := c.sync("since: main", "--check").OK().Results[0].Changed().Text("checksum")
	apply := c.command("/bin/sh", "-c", "keyward apply --since main --plan-checksum "+checksum)
	apply.Env = append(apply.Env, "PATH="+folder)
	h.Contains(t, h.Output(t, apply), "Applied: 2 created", checksum)
	c.sync("").OK().Results[0].Unchanged()
}

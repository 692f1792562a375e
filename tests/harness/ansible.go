package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Ansible is a controller with a home of its own, outside the checkout.
type Ansible struct {
	tb  testing.TB
	bin string
	// Release is OldAnsible, MainAnsible or NewestAnsible.
	Release string
	// Home is the working folder too.
	Home string
	// Env holds further variables. A later one beats an earlier.
	Env []string
	// Inventory is in INI form. The hosts of a play are all of it.
	Inventory string
}

// The releases of ansible-core that the tests run on.
const (
	OldAnsible    = "2.16"
	MainAnsible   = "2.20"
	NewestAnsible = "newest"
)

func ansibleFolder(tb testing.TB, release string) string {
	tb.Helper()
	switch release {
	case OldAnsible:
		return Tool(tb, "ansible-old", "ansible-old", "bin")
	case NewestAnsible:
		return Tool(tb, "ansible-new", "ansible-new", "bin")
	}
	return Tool(tb, "ansible", "bin")
}

var (
	installOnce sync.Once
	installed   string
)

// NewAnsible is AnsibleOf the main release.
func NewAnsible(tb testing.TB) *Ansible {
	tb.Helper()
	return AnsibleOf(tb, MainAnsible)
}

// AnsibleOf has the collection, installed from the tarball. Its package's TestMain must call Main.
func AnsibleOf(tb testing.TB, release string) *Ansible {
	tb.Helper()
	a := &Ansible{
		tb: tb, bin: ansibleFolder(tb, release), Release: release, Home: tb.TempDir(),
		Inventory: "localhost ansible_connection=local ansible_python_interpreter={{ansible_playbook_python}}",
	}
	tarball := Tarball(tb)
	installOnce.Do(func() {
		Output(tb, a.Command("ansible-galaxy", "collection", "install", "-p", installed, tarball))
	})
	a.Env = []string{"ANSIBLE_COLLECTIONS_PATH=" + installed}
	return a
}

// Installed is a path within the installed collection.
func Installed(tb testing.TB, parts ...string) string {
	tb.Helper()
	NewAnsible(tb)
	return filepath.Join(append([]string{installed, "ansible_collections", "keyward", "consul"}, parts...)...)
}

// ShippedBinary unpacks the installed collection's binary for a platform, and returns its path.
func ShippedBinary(tb testing.TB, platform string) string {
	tb.Helper()
	packed := Installed(tb, "plugins", "plugin_utils", "bin", "keyward-"+platform+".xz")
	path := WriteFile(tb, filepath.Join(tb.TempDir(), "keyward.xz"), ReadFile(tb, packed))
	Output(tb, Command(tb, Tool(tb, "xz", "bin", "xz"), "--decompress", path))
	return strings.TrimSuffix(path, ".xz")
}

// Main runs a package's tests with a folder for the installed collection.
func Main(m *testing.M) {
	var err error
	if installed, err = os.MkdirTemp("", "keyward-collections-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(installed)
	m.Run()
}

// EachAnsible runs a test on each release of ansible-core.
func EachAnsible(t *testing.T, test func(*testing.T, *Ansible)) {
	t.Helper()
	t.Parallel()
	for _, release := range []string{OldAnsible, MainAnsible, NewestAnsible} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			test(t, AnsibleOf(t, release))
		})
	}
}

// Use points the controller at a server, through the Consul CLI's variables.
func (a *Ansible) Use(c *Consul) {
	a.Env = append(a.Env, fmt.Sprint("CONSUL_HTTP_ADDR=127.0.0.1:", c.Port), "CONSUL_HTTP_TOKEN="+c.Root)
}

// UseMitogen makes mitogen_linear the strategy. Only NewestAnsible has it.
func (a *Ansible) UseMitogen() {
	a.tb.Helper()
	found, _ := filepath.Glob(filepath.Join(a.bin, "..", "lib", "python3*", "site-packages", "ansible_mitogen", "plugins", "strategy"))
	if len(found) == 0 {
		a.tb.Fatal("this Ansible has no Mitogen")
	}
	// Ansible warns that all strategies but its own are deprecated.
	a.Env = append(a.Env, "ANSIBLE_STRATEGY_PLUGINS="+found[0], "ANSIBLE_STRATEGY=mitogen_linear", "ANSIBLE_DEPRECATION_WARNINGS=false")
	// Mitogen sets ssh's checking of host keys by this alone, and a test host's key is new each time.
	a.Env = append(a.Env, "ANSIBLE_HOST_KEY_CHECKING=false")
}

// Command prepares one of Ansible's programs, or another by its full path.
func (a *Ansible) Command(program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(a.bin, program)
	}
	cmd := Command(a.tb, append([]string{program}, args...)...)
	cmd.Dir = a.Home
	cmd.Env = append(cmd.Env, "HOME="+a.Home, "PATH="+a.bin+":"+os.Getenv("PATH"), "LC_ALL=C.UTF-8", "ANSIBLE_NOCOLOR=1", "ANSIBLE_GATHERING=explicit",
		"ANSIBLE_INVENTORY="+WriteFile(a.tb, filepath.Join(a.Home, "inventory.ini"), a.Inventory), "ANSIBLE_REMOTE_TMP=~/.ansible/tmp")
	cmd.Env = append(cmd.Env, a.Env...)
	return cmd
}

// Run is what came of a playbook or an ad-hoc command.
type Run struct {
	tb     testing.TB
	err    error
	Output string
	// Results has an element for each task and host, in order.
	Results []Result
}

// Run runs ansible or ansible-playbook.
func (a *Ansible) Run(program string, args ...string) Run {
	a.tb.Helper()
	results := WriteFile(a.tb, filepath.Join(a.Home, "results.json"), "")
	cmd := a.Command(program, args...)
	cmd.Env = append(cmd.Env, "KEYWARD_TEST_RESULTS="+results, "ANSIBLE_LOAD_CALLBACK_PLUGINS=1", "ANSIBLE_CALLBACK_PLUGINS="+Path("tests", "harness", "callback"))
	output, err := cmd.CombinedOutput()
	run := Run{tb: a.tb, err: err, Output: string(output)}
	for line := range strings.Lines(ReadFile(a.tb, results)) {
		run.Results = append(run.Results, Result{gjson.Get(line, "@ugly"), a.tb})
	}
	return run
}

// Playbook runs the text of a playbook.
func (a *Ansible) Playbook(text string, flags ...string) Run {
	a.tb.Helper()
	return a.Run("ansible-playbook", append(flags, WriteFile(a.tb, filepath.Join(a.Home, "play.yml"), strings.ReplaceAll(text, "\t", "  ")))...)
}

// Play runs tasks, each a YAML flow mapping, on all hosts.
func (a *Ansible) Play(tasks []string, flags ...string) Run {
	a.tb.Helper()
	return a.Playbook("- hosts: all\n  tasks:\n    - "+strings.Join(tasks, "\n    - "), flags...)
}

// Step writes a task for Play. Keywords are such as "become: true".
func Step(module, args string, keywords ...string) string {
	return fmt.Sprintf("{keyward.consul.%s: %s, %s}", module, strings.NewReplacer("\n", " ", "\t", "").Replace(args), strings.Join(keywords, ", "))
}

// OK fails the test unless Ansible ended well.
func (r Run) OK() Run {
	r.tb.Helper()
	if r.err != nil || len(r.Results) == 0 {
		r.tb.Fatalf("Ansible failed (%v):\n%s", r.err, r.Output)
	}
	Lacks(r.tb, r.Output, "DEPRECATION")
	return r
}

// Fails fails the test unless the last task failed with these words.
func (r Run) Fails(words ...string) {
	r.tb.Helper()
	if r.err == nil || len(r.Results) == 0 {
		r.tb.Fatalf("no task failed:\n%s", r.Output)
	}
	r.Results[len(r.Results)-1].Fails(words...)
}

// Changes is the number of results that report a change.
func (r Run) Changes() (count int) {
	r.tb.Helper()
	for _, result := range r.OK().Results {
		if result.Get("changed").Bool() {
			count++
		}
	}
	return count
}

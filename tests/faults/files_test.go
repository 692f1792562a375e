package faults_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

// delivery says which token each secret file gets. Its estate has those tokens and no others.
type delivery map[string]string

func (d delivery) task(c *h.Consul, folder string) h.Task {
	var tokens []map[string]string
	for file, name := range d {
		tokens = append(tokens, map[string]string{"name": name, "secret_file": filepath.Join(folder, file)})
	}
	return c.Task("consul_acl_sync", "{owner: us, prune: true, max_deletes: 9, tokens: %s}", h.JSON(tokens))
}

var tokenName = regexp.MustCompile(`name=(\w+)`)

func TestTwoSyncsThatMoveSecretFiles(t *testing.T) {
	t.Parallel()
	agent, folder, d := h.StartAgent(t, h.Options{}), t.TempDir(), h.NewDice(27, 2)
	hosts := []*h.Consul{h.Behind(agent), h.Behind(agent)}
	draw := func() delivery {
		names := d.Perm(3)
		return delivery{"first": fmt.Sprint("t", names[0]), "second": fmt.Sprint("t", names[1])}
	}
	byLockers := map[int]int{}
	for round := range 80 {
		deliveries := []delivery{draw(), draw()}
		var mutex sync.Mutex
		var lockers []int
		var tasks []h.Task
		for i, host := range hosts {
			pauses := h.NewDice(uint64(round), uint64(i))
			host.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				mutex.Lock()
				pause := time.Duration(pauses.IntN(4)) * time.Millisecond
				if r.Method == http.MethodDelete && strings.HasPrefix(r.URL.Path, "/v1/acl/policy/") { // it releases the lock
					lockers = append(lockers, i)
				}
				mutex.Unlock()
				server.ServeHTTP(w, r)
				time.Sleep(pause)
			})
			tasks = append(tasks, deliveries[i].task(host, folder))
		}
		for _, result := range h.Race(tasks...) {
			result.OK()
		}

		byLockers[len(lockers)]++
		for _, file := range []string{"first", "second"} {
			status, token := agent.Try(h.ReadFile(t, filepath.Join(folder, file)), "GET", "/v1/acl/token/self", nil)
			if status != http.StatusOK {
				t.Fatalf("round %d, %v: the file %s has a dead secret", round, deliveries, file)
			}
			// A run that only writes files takes no lock, so either may then have been the last to write this one.
			allowed := []string{deliveries[0][file], deliveries[1][file]}
			if len(lockers) == 2 {
				allowed = []string{deliveries[lockers[1]][file]}
			}
			if name := tokenName.FindStringSubmatch(token.Get("Description").Str)[1]; !slices.Contains(allowed, name) {
				t.Fatalf("round %d, %v, locked by %v: the file %s has the secret of %s", round, deliveries, lockers, file, name)
			}
		}
	}
	t.Logf("rounds by the number of runs that took the lock: %v", byLockers)
	h.Equal(t, "runs with and without the lock meet often", min(byLockers[1], byLockers[2]) >= 5, true)
}

func TestAFileIsWrittenWhileAnotherRunRemovesItsToken(t *testing.T) {
	t.Parallel()
	agent, folder := h.StartAgent(t, h.Options{}), t.TempDir()
	slow, quick := h.Behind(agent), h.Behind(agent)
	delivery{"file": "old"}.task(slow, folder).Run().Changed()
	h.Must(t, os.Remove(filepath.Join(folder, "file")))

	// The other run does all its work between this one's reading and its writing.
	var once sync.Once
	isLastRead := func(r *http.Request) bool {
		return r.URL.Path == "/v1/acl/binding-rules" && slow.Since("1.10.1") || strings.HasPrefix(r.URL.Path, "/v1/acl/token/") && uuid.Validate(path.Base(r.URL.Path)) == nil
	}
	slow.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r) // the answer is sent only once this function returns
		if isLastRead(r) {
			once.Do(func() {
				time.Sleep(100 * time.Millisecond) // the other lists are read at the same time
				delivery{"file": "new"}.task(quick, folder).Run().Changed()
			})
		}
	})
	delivery{"file": "old"}.task(slow, folder).Run().Changed()
	_, token := agent.Try(h.ReadFile(t, filepath.Join(folder, "file")), "GET", "/v1/acl/token/self", nil)
	h.Contains(t, token.Get("Description").Str, "name=old")
	h.Equal(t, "tokens", agent.Count("tokens"), 1)
}

func TestASnapshotIsRestoredDuringTheLastWrites(t *testing.T) {
	t.Parallel()
	// The lock is the first write. A snapshot from after that has it too.
	for takenAt, cause := range map[int]string{1: "restored a snapshot", 2: "no longer knows a token"} {
		c, folder := h.Start(t, h.Options{OnDisk: true}), t.TempDir()
		var snapshot []byte
		var writes atomic.Int32
		c.Env = []string{"KEYWARD_CLAIM_SECONDS=600"} // no renewal comes between
		c.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			write := 0
			if (h.Request{Method: r.Method}).IsWrite() {
				write = int(writes.Add(1))
			}
			if write == takenAt {
				snapshot = c.Snapshot()
			}
			server.ServeHTTP(w, r)
			if write == 2 {
				c.Restore(snapshot)
			}
		})
		task := delivery{"file": "web"}.task(c, folder)
		task.Run().Fails(cause, "a rerun finishes the job")
		c.Meddle(nil)
		h.Equal(t, "files with a dead secret", len(filesIn(t, folder)), 0)
		task.Converges()
		h.Equal(t, "the file's secret works", c.Knows(h.ReadFile(t, filepath.Join(folder, "file"))), true)
	}
}

func filesIn(t *testing.T, folder string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	h.Must(t, err)
	return files
}

// unfinishedSecret returns the path of a temporary file that has content, if there is one.
func unfinishedSecret(t *testing.T, folder string) string {
	for _, file := range filesIn(t, folder) {
		if info, err := os.Stat(file); err == nil && info.Size() > 0 && strings.HasPrefix(info.Name(), ".") {
			return file
		}
	}
	return ""
}

func TestAKillWhileASecretFileIsWritten(t *testing.T) {
	t.Parallel()
	c, folder, many := h.Start(t, h.Options{}), t.TempDir(), delivery{}
	for _, name := range h.Names(200) {
		many[name] = name
	}
	task := many.task(c, folder)
	task.Run().Changed()

	var writer *exec.Cmd
	var leftover string
	h.Eventually(t, "a run to be frozen in the middle of a file", func() bool {
		for _, file := range filesIn(t, folder) {
			h.Must(t, os.Remove(file))
		}
		writer = task.Command(false)
		h.Must(t, writer.Start())
		h.Eventually(t, "the first file", func() bool { return len(filesIn(t, folder)) > 0 })
		h.Must(t, writer.Process.Signal(syscall.SIGSTOP))
		time.Sleep(50 * time.Millisecond) // a call that is under way still ends
		if leftover = unfinishedSecret(t, folder); leftover == "" {
			_ = writer.Process.Kill() // it may have ended
			_ = writer.Wait()
		}
		return leftover != ""
	})
	h.Equal(t, "the temporary file has a live secret", c.Knows(h.ReadFile(t, leftover)), true)
	task.Run().OK()
	h.Equal(t, "the file of a run that is still alive", unfinishedSecret(t, folder), leftover)

	h.Must(t, writer.Process.Kill())
	_ = writer.Wait() // it has been killed
	task.Check().Unchanged()
	h.Equal(t, "the file after check mode", unfinishedSecret(t, folder), leftover)
	task.Holds()
	h.Equal(t, "the files after the next run", len(filesIn(t, folder)), len(many))
}

package bench_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	h "keyward/tests/harness"
)

// bareProxyVariable makes the test binary a reverse proxy, so that both sides are processes of their own.
const bareProxyVariable = "KEYWARD_BARE_PROXY"

func serveBareProxy(listen, agent string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: agent})
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 32, DisableCompression: true}
	fmt.Fprintln(os.Stderr, "ready")
	panic(http.ListenAndServe(listen, proxy))
}

// startProxy returns once the proxy answers.
func startProxy(b *testing.B, agent string, command func(address string) *exec.Cmd) (address string, pid int) {
	b.Helper()
	address = fmt.Sprint("127.0.0.1:", h.FreePort(b))
	cmd := command(address)
	cmd.Env = append(cmd.Env, "CONSUL_HTTP_ADDR="+agent)
	stderr, err := cmd.StderrPipe()
	h.Must(b, err)
	h.Must(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, err = bufio.NewReader(stderr).ReadString('\n')
	h.Must(b, err)
	time.Sleep(100 * time.Millisecond)
	return address, cmd.Process.Pid
}

func recorder(b *testing.B, agent string) (address string, pid int) {
	b.Helper()
	return startProxy(b, agent, func(address string) *exec.Cmd { return h.Command(b, h.Binary(b), "learn", "--listen", address) })
}

var loadClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}

func readKeys(b *testing.B, address, secret string, from, to int) {
	b.Helper()
	for i := from; i < to; i++ {
		request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, fmt.Sprintf("http://%s/v1/kv/tenant-%d/item-%d", address, i%50_000, i), nil)
		h.Must(b, err)
		request.Header.Set("X-Consul-Token", secret)
		response, err := loadClient.Do(request)
		h.Must(b, err)
		_, _ = io.Copy(io.Discard, response.Body)
		h.Must(b, response.Body.Close())
	}
}

func BenchmarkRecorderLatency(b *testing.B) {
	agent := server(b)
	upstream := fmt.Sprint("127.0.0.1:", agent.HTTPPort)
	ours, _ := recorder(b, upstream)
	bare, _ := startProxy(b, upstream, func(address string) *exec.Cmd {
		cmd := h.Command(b, os.Args[0])
		cmd.Env = append(cmd.Env, bareProxyVariable+"="+address)
		return cmd
	})
	through := func(address string) side {
		return func() []time.Duration {
			start := time.Now()
			readKeys(b, address, agent.Root, 0, 5000)
			return []time.Duration{time.Since(start)}
		}
	}
	m := medians(through(ours), through(bare))
	within("5,000 calls through learn, against a bare proxy", m[0][0], m[1][0], 1.3)
}

// The agent is a stand-in that only answers, because a real one would take many minutes.
func BenchmarkRecorderMemory(b *testing.B) {
	agent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer agent.Close()
	address, pid := recorder(b, strings.TrimPrefix(agent.URL, "http://"))
	peakAfter := func(from, to int) float64 {
		const workers = 4
		var group sync.WaitGroup
		for share, worker := (to-from)/workers, 0; worker < workers; worker++ {
			group.Go(func() { readKeys(b, address, "", from+worker*share, from+(worker+1)*share) })
		}
		group.Wait()
		peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(h.ReadFile(b, fmt.Sprintf("/proc/%d/status", pid)))
		kilobytes, err := strconv.ParseFloat(peak[1], 64)
		h.Must(b, err)
		return kilobytes * 1024 / 1e6
	}
	early, late := peakAfter(0, 100_000), peakAfter(100_000, 1_000_000)
	fmt.Printf("%-52s %7.1f MB against %5.1f MB after 100,000 (goal 1.2 times, %s)\n", "peak memory of learn after a million distinct keys", late, early, verdict(late <= 1.2*early))
}

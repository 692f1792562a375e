package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"keyward/internal/cli"
	"keyward/modules"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"keyward": keyward, "client": client})
}

// TestScripts runs each file in testdata, which has a user's files, commands, and their exact output.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("CONSUL_HTTP_ADDR", "unix://no-agent")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "page": page, "scrub": scrub, "stand-in": standIn,
		},
	})
}

func keyward() {
	program := cli.Program{
		Version: "VERSION", Modules: modules.All(), Plugins: modules.Plugins(),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	os.Exit(program.Run(os.Args))
}

// client makes the calls in its arguments, such as "GET /v1/kv/a", with the token in CLIENT_TOKEN.
func client() {
	for _, call := range os.Args[1:] {
		method, path, _ := strings.Cut(call, " ")
		request, err := http.NewRequest(method, "http://"+os.Getenv("CONSUL_HTTP_ADDR")+path, nil)
		if err != nil {
			panic(err)
		}
		request.Header.Set("X-Consul-Token", os.Getenv("CLIENT_TOKEN"))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			panic(err)
		}
		response.Body.Close()
	}
}

// exits STATUS COMMAND... runs a command that must end with exactly that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want the status %s, got: %v", args[0], err)
	}
}

var pageData = regexp.MustCompile(`(?s)<script[^>]*application/json[^>]*>(.*?)</script>`)

// page prints the data of the HTML page in the last output. All else in that page is fixed.
func page(ts *testscript.TestScript, _ bool, _ []string) {
	match := pageData.FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output is no page")
	}
	var indented bytes.Buffer
	ts.Check(json.Indent(&indented, []byte(match[1]), "", " "))
	fmt.Fprintln(ts.Stdout(), &indented)
}

// scrub FILE PATTERN TEXT prints a file, which may be stdout or stderr, with a text in place of what differs on each run.
func scrub(ts *testscript.TestScript, _ bool, args []string) {
	fmt.Fprint(ts.Stdout(), regexp.MustCompile(args[1]).ReplaceAllString(ts.ReadFile(args[0]), args[2]))
}

// stand-in starts a stand-in for an agent, for learn to pass calls on to. It refuses the keys under forbidden/.
func standIn(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := "[]"
		switch {
		case r.URL.Path == "/v1/agent/self":
			answer = `{"Config": {"NodeName": "n1", "Version": "1.16.4"}}`
		case r.URL.Path == "/v1/acl/token/self":
			answer = `{"AccessorID": "5d6a3b1c-0000-4000-8000-000000000001", "Description": "web"}`
		case strings.HasPrefix(r.URL.Path, "/v1/kv/forbidden/"):
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, answer) // the client may have gone
	}))
	ts.Defer(server.Close)
	ts.Setenv("CONSUL_HTTP_ADDR", server.URL)
}

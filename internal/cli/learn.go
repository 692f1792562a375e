package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"keyward/internal/ansible"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/learn"
	"keyward/internal/option"
	"keyward/internal/report"
)

func learnCommand() *Command {
	return &Command{
		Name:     "learn",
		Operands: "[-- COMMAND...]",
		Summary:  "Record a client's calls, and write the rules that they need",
		Doc: []string{
			"The command starts a proxy before the agent that `CONSUL_HTTP_ADDR` names. " +
				"It passes on the client's own token, and never adds one.",
			"With a command, it runs that with `CONSUL_HTTP_ADDR` set to the proxy, and ends with its exit status. " +
				"Otherwise it records until it is interrupted.",
		},
		Examples: []string{
			"keyward learn --out rules.hcl -- consul lock jobs/nightly ./job",
			"keyward learn --listen 127.0.0.1:8501 --out rules.yml",
			"keyward learn --against web -- ./web",
		},
		newArgs: func() commandArgs { return &learnArgs{} },
	}
}

type learnArgs struct {
	out, listen, against, node, format string
	allowRemote                        bool
	source                             tokenSource
}

func (a *learnArgs) options() []option.Option {
	return slices.Concat([]option.Option{
		{
			Name: "out", Value: option.Into(&a.out, option.Path), IfEmpty: "name a file",
			Doc: "The file for the rules, which is replaced. " +
				"They are typed if its name ends in `.yml`, `.yaml` or `.json`, and otherwise HCL. " +
				"The clients of further tokens get files such as `rules-2.hcl`. If it is omitted, the rules are printed.",
		},
		{
			Name: "listen", Value: option.Into(&a.listen, option.Text), IfEmpty: "write HOST:PORT",
			Doc: "The address of the proxy. If it is omitted, that is a free port on loopback.",
		},
		{
			Name: "allow_remote", Value: option.Into(&a.allowRemote, option.Bool),
			Doc: "Allow an address that is not loopback. The proxy has no TLS, and lends its own way to the agent to anybody.",
		},
		{
			Name: "against", Value: option.Into(&a.against, option.Text), IfEmpty: "name a token",
			Doc: "Print which calls this token would be refused under default deny, and which of its rules no call used.",
		},
		estate.NodeOption(&a.node),
		formatOption(&a.format, "`json` has a list `clients`."),
	}, a.source.options())
}

func (a *learnArgs) run(p Program, command []string) int {
	if len(command) == 0 && a.listen == "" {
		return p.misuse("learn needs a command after --, or an address in --listen")
	}
	if a.source.estate != nil && a.against == "" {
		return p.misuse("--estate is where --against finds its token; give both")
	}
	if err := a.source.server.finish(); err != nil {
		return p.misuse("%v", err)
	}
	environment := os.Environ() // dialling takes the CONSUL_ variables away
	task := &ansible.Task{}
	recorder, listener, err := a.prepare(&task.Report)
	if err != nil {
		return p.failWith(task, err)
	}
	server := &http.Server{Handler: recorder, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed

	status := exitOK
	if len(command) > 0 {
		status, err = p.runClient(command, environment, listener.Addr())
	} else {
		p.awaitInterrupt(recorder, listener.Addr())
	}
	_ = server.Close() // the calls that are still open have been recorded
	if err != nil {
		return p.failWith(task, err)
	}
	if status != exitOK && recorder.Calls() > 0 {
		task.Problems.Warnf(nil, "the command ended with the status %d, so it may not have made all its calls", status)
	}
	a.finish(p, task, recorder)
	if status == exitOK && task.Problems.HasErrors() {
		return exitFailed
	}
	return status
}

func (p Program) failWith(task *ansible.Task, err error) int {
	if !errors.Is(err, diag.ErrReported) {
		task.Problems.AddError(err)
	}
	printProblems(p.Stderr, task.Located())
	return exitFailed
}

// prepare checks all that it can before the client starts, so that no recording is made in vain.
func (a *learnArgs) prepare(problems *diag.Report) (*learn.Recorder, net.Listener, error) {
	address, err := a.address()
	if err != nil {
		return nil, nil, err
	}
	if err := checkWritable(a.out); err != nil {
		return nil, nil, err
	}
	client := a.source.server.dial(problems)
	if client == nil {
		return nil, nil, diag.ErrReported
	}
	options := learn.Options{Node: a.node, Stated: a.source.server.connection.Stated, Secrets: &problems.Secrets}
	options.Agent, options.Transport = client.Upstream()
	if agent, err := net.ResolveTCPAddr("tcp", options.Agent.Host); err == nil && agent.String() == address.String() {
		return nil, nil, errors.New("--listen: CONSUL_HTTP_ADDR names the same address; it must name the agent")
	}
	if a.against != "" {
		query := engine.Query{Show: a.against, ShowAt: diag.Path{"--against"}, DefaultDeny: true}
		answer, err := a.source.ask(problems, query)
		if answer.Shown == nil {
			return nil, nil, cmp.Or(err, diag.ErrReported)
		}
		options.Against = &learn.Against{Access: answer.Shown, Setting: answer.Setting}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("--listen: %w", err)
	}
	return learn.NewRecorder(options), listener, nil
}

func (a *learnArgs) address() (*net.TCPAddr, error) {
	if a.listen == "" {
		return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil
	}
	address, err := net.ResolveTCPAddr("tcp", a.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; write HOST:PORT, such as 127.0.0.1:8501", err)
	}
	if !address.IP.IsLoopback() && !a.allowRemote {
		return nil, errors.New("--listen: the address is not loopback, so tokens would cross the network in clear; " +
			"use 127.0.0.1, or add --allow-remote")
	}
	return address, nil
}

func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if missing != nil {
		defer os.Remove(path) //nolint:errcheck // it has just been made
	}
	return file.Close()
}

func (p Program) awaitInterrupt(recorder *learn.Recorder, address net.Addr) {
	ctx, stopListening := untilSignal()
	defer stopListening()
	fmt.Fprintf(p.Stderr, "Recording on %s. Point the client there, and press Ctrl-C at the end.\n", address)
	defer p.showProgress(func() string { return fmt.Sprintf("%d calls so far", recorder.Calls()) })()
	<-ctx.Done()
}

// finish writes and prints what has been learned.
func (a *learnArgs) finish(p Program, task *ansible.Task, recorder *learn.Recorder) {
	clients, err := recorder.Clients()
	if err != nil {
		task.Problems.AddError(err)
	}
	if len(clients) == 0 {
		task.Problems.Warnf(nil, "no call came, so there are no rules; the client must talk to the proxy's address")
	}
	mask := task.Secrets.LongMasker()
	var parts []string
	for i, client := range clients {
		learned := report.Learned{Client: client}
		if len(client.Unknown) > 0 {
			task.Problems.Warnf(nil, "the rules for %s lack what unknown calls need, such as %s", client.Name, client.Unknown[0])
		}
		if len(client.Forbidden) > 0 && a.against == "" {
			task.Problems.Warnf(nil, "the rules for %s allow calls that the agent refused, such as %s",
				client.Name, client.Forbidden[0])
		}
		isSaved := a.out != "" && a.save(p, task, numbered(a.out, i), learned)
		if !isSaved && (a.against == "" || a.out != "") {
			parts = append(parts, learned.File(a.out))
		}
		if a.against != "" {
			parts = append(parts, learned.Comparison())
		}
	}

	switch text := mask(strings.Join(parts, "\n")); a.format {
	case "json":
		p.printJSON(task.Output(nil, ansible.Result{Fields: report.LearnedFields(clients)}, nil))
		return
	case "markdown":
		fmt.Fprint(p.Stdout, report.AsMarkdown("Keyward", fmt.Sprintf("Calls recorded: %d.", recorder.Calls()), text))
	default:
		fmt.Fprint(p.Stdout, text)
	}
	printProblems(p.Stderr, task.Located())
}

func (a *learnArgs) save(p Program, task *ansible.Task, path string, learned report.Learned) bool {
	mask := task.Secrets.LongMasker()
	if err := os.WriteFile(path, []byte(mask(learned.File(path))), 0o644); err != nil {
		task.Problems.Errorf(nil, "%v; the rules are printed instead", err)
		return false
	}
	summary := fmt.Sprintf("Wrote %s for %s to %s.", report.Count(len(learned.Rules), "rule"), learned.Name, path)
	fmt.Fprintln(p.Stderr, diag.OneLine(mask(summary)), report.BlindSpots)
	return true
}

// numbered gives each client but the first a file of its own.
func numbered(path string, index int) string {
	if index == 0 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), index+1, extension)
}

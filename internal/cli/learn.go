package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/schema"
	"keyward/internal/learn"
	"keyward/internal/learn/proxy"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/query"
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
			"keyward learn --any-node --prefix vault/ --out vault.hcl -- vault server -config vault.d",
			"keyward learn --against web -- ./web",
		},
		newArgs: func() commandArgs { return &learnArgs{} },
	}
}

type learnArgs struct {
	formatFlag
	out, listen, against, node string
	merge                      string
	widening                   learn.Widening
	// earlier has the rules of the file in merge.
	earlier     rules.Set
	allowRemote bool
	source      tokenSource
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
			Name: "any_node", Value: option.Into(&a.widening.AnyNode, option.Bool),
			Doc: "Widen the rules that name the agent's node, so that the client also works on other hosts.",
		},
		{
			Name: "prefix", Value: option.Into(&a.widening.KeyPrefixes, option.ListOf(option.Text)), IfEmpty: "name a prefix",
			Doc: "A prefix of keys. The keys under it become one rule, with the highest level that any of them needs.",
		},
		{
			Name: "merge", Value: option.Into(&a.merge, option.Path), IfEmpty: "name a file",
			Doc: "A file of earlier rules, to which those of the busiest client are added. Its denies stay. " +
				"It can be the file in `--out`.",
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
		schema.NodeOption(&a.node),
		a.formatOption("How to print the answer. `json` has a list `clients`.", output.Markdown),
	}, a.source.options())
}

func (a *learnArgs) run(s *session, command []string) (output.Result, error) {
	if len(command) == 0 && a.listen == "" {
		return output.Result{}, misuse("learn needs a command after --, or an address in --listen")
	}
	if a.source.estate != nil && a.against == "" {
		return output.Result{}, misuse("--estate is where --against finds its token; give both")
	}
	if err := a.source.server.finish(s); err != nil {
		return output.Result{}, err
	}
	environment := os.Environ() // dialling takes the CONSUL_ variables away
	relay, listener, err := a.prepare(&s.report)
	if err != nil {
		return output.Result{}, err
	}
	server := &http.Server{Handler: relay, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed

	if len(command) > 0 {
		s.status, err = s.runClient(command, environment, listener.Addr())
	} else {
		s.awaitInterrupt(relay, listener.Addr())
	}
	_ = server.Close() // the calls that are still open have been recorded
	if err != nil {
		return output.Result{}, err
	}
	if s.status != exitOK && relay.Calls() > 0 {
		s.report.Problems.Warnf(nil, "the command ended with the status %d, so it may not have made all its calls", s.status)
	}
	return a.finish(&s.report, relay)
}

// prepare checks all that it can before the client starts, so that no recording is made in vain.
func (a *learnArgs) prepare(problems *diag.Report) (*proxy.Recorder, net.Listener, error) {
	address, err := a.address()
	if err != nil {
		return nil, nil, err
	}
	if err := checkWritable(a.out); err != nil {
		return nil, nil, err
	}
	a.checkPrefixes(problems)
	if a.merge != "" {
		a.earlier = estate.Reader{Report: problems}.ReadRules(a.merge)
	}
	client := a.source.server.dial(problems)
	if client == nil || problems.Problems.HasErrors() {
		return nil, nil, diag.ErrReported
	}
	options := proxy.Options{Node: a.node, Overrides: a.source.server.connection.Overrides, Secrets: &problems.Secrets}
	options.Log, options.Widening = problems.Log, a.widening
	options.Agent, options.Transport = client.Upstream()
	if agent, err := net.ResolveTCPAddr("tcp", options.Agent.Host); err == nil && agent.String() == address.String() {
		return nil, nil, errors.New("--listen: CONSUL_HTTP_ADDR names the same address; it must name the agent")
	}
	if a.against != "" {
		q := query.Query{Show: a.against, ShowAt: diag.Path{diag.Option("against")}, DefaultDeny: true}
		answer, err := a.source.ask(problems, q)
		if answer.Shown == nil {
			return nil, nil, cmp.Or(err, diag.ErrReported)
		}
		options.Against = &learn.Against{Access: answer.Shown, Cluster: answer.Cluster}
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("--listen: %w", err)
	}
	return proxy.New(options), listener, nil
}

func (a *learnArgs) checkPrefixes(problems *diag.Report) {
	for _, prefix := range a.widening.KeyPrefixes {
		if strings.HasPrefix(prefix, "/") {
			problems.Problems.Errorf(diag.Path{diag.Option("prefix")}, "%s", rules.LeadingSlash)
		}
	}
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

func (s *session) awaitInterrupt(relay *proxy.Recorder, address net.Addr) {
	ctx, stopListening := untilSignal()
	defer stopListening()
	s.note("Recording on %s. Point the client there, and press Ctrl-C at the end.", address)
	defer s.showProgress(func() string { return fmt.Sprintf("%d calls so far", relay.Calls()) })()
	<-ctx.Done()
}

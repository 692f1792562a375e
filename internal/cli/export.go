package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/output"
	"keyward/internal/query/export"
)

func exportCommand() *Command {
	return &Command{
		Name:    "export",
		Summary: "Write a cluster's ACLs as an estate",
		Doc: []string{
			"The estate is authoritative, and a sync of it changes nobody's access.",
			"It leaves out the tokens' secrets and the tokens of logins. Unless they have an owner, it also leaves out " +
				"tokens that expire and its own token, which needs only `acl = \"read\"`.",
			"For tokens that look like Vault's or Nomad's, it writes `issuers`.",
			"For intentions, its token must be able to read every service, and for upstreams every node too.",
		},
		Examples: []string{
			"keyward export --intentions --out acl",
			"keyward export --filter owner==web --out web",
			"keyward export --upstreams --filter kind==intention",
		},
		newArgs: func() commandArgs { return &exportArgs{} },
	}
}

type exportArgs struct {
	formatFlag
	out    string
	export export.Options
	server serverFlags
}

func (a *exportArgs) options() []option.Option {
	return append([]option.Option{
		{
			Name: "out", Value: option.Into(&a.out, option.Path), IfEmpty: "name a folder",
			Doc: "A new or empty folder for the estate. Each owner gets a subfolder, and rules with comments get a file. " +
				"If it is omitted, the estate is printed as one file.",
		},
		estate.FilterOption(&a.export.Filter, false),
		{
			Name: "intentions", Value: option.Into(&a.export.WithIntentions, option.Bool),
			Doc: "Write the intentions too. Without this, the command says how many it has left out.",
		},
		{
			Name: "upstreams", Value: option.Into(&a.export.WithUpstreams, option.Bool),
			Doc: "Write an allow for each upstream that a registered proxy declares, and that no intention names yet.",
		},
	}, a.server.options()...)
}

func (a *exportArgs) run(s *session, operands []string) (output.Result, error) {
	if len(operands) > 0 {
		return output.Result{}, misuse("export takes only flags; give the folder with --out")
	}
	if err := a.server.finish(s); err != nil {
		return output.Result{}, err
	}
	if entries, _ := os.ReadDir(a.out); len(entries) > 0 {
		return output.Result{}, fmt.Errorf("--out: %s is not empty, and the export would mix with its files; "+
			"name a new folder", a.out)
	}
	elements, err := a.read(s)
	if err != nil {
		return output.Result{}, err
	}
	if a.out == "" {
		text, err := export.Text(elements, estate.ExportedLists())
		return output.Result{File: text}, err
	}
	return a.write(&s.report, elements)
}

func (a *exportArgs) read(s *session) ([]export.Element, error) {
	ctx, stopListening := untilSignal()
	defer stopListening()
	client := a.server.dial(&s.report)
	defer s.showProgress(func() string { return fmt.Sprintf("Exporting, %d requests so far", client.Requests()) })()

	a.export.Kinds, a.export.ForFiles = acl.Kinds, true
	exported, err := engine.Engine{Store: client, Report: &s.report}.Export(ctx, a.export)
	if err != nil {
		return nil, err
	}
	s.report.Problems.Add(export.CheckSecrets(exported.Elements, &s.report.Secrets)...)
	if len(exported.Elements) == 0 && a.export.Filter != nil {
		s.report.Problems.Warnf(diag.Path{diag.Option("filter")}, "selects nothing, so the estate is empty")
	}
	return exported.Elements, s.report.Err()
}

func (a *exportArgs) write(problems *diag.Report, elements []export.Element) (output.Result, error) {
	files, err := export.Folder(elements, estate.ExportedLists())
	if err != nil {
		return output.Result{}, err
	}
	var written []output.Line
	for i, file := range files {
		files[i].Content = string(output.File(problems, file.Content))
		written = append(written, output.Linef("%s", filepath.Join(a.out, file.Path)))
	}
	if err := writeFolder(a.out, files); err != nil {
		return output.Result{}, fmt.Errorf("--out: %w; nothing was written", err)
	}
	return output.Result{Lines: func() []output.Line { return written }}, nil
}

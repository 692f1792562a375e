package cli

import (
	"fmt"
	"slices"

	"keyward/internal/ansible"
	"keyward/internal/engine"
	"keyward/internal/estate"
	"keyward/internal/option"
	"keyward/internal/plan"
)

func planCommand() *Command {
	return &Command{
		Name:     "plan",
		Operands: "ESTATE...",
		Summary:  "Show what consul_acl_sync would do to a cluster",
		Doc: []string{
			"The files and folders add up to one estate.",
			"The command finds the agent and its token through the `CONSUL_` variables, " +
				"and that token needs only `acl = \"read\"`.",
			"A sync with the same estate and options has the same checksum.",
		},
		Examples: []string{
			"keyward plan --owner platform --prune acl",
			"keyward plan --owner platform --prune --exit-code --auth-method ci --bearer-token-file jwt acl",
		},
		newArgs: func() commandArgs { return &planArgs{} },
	}
}

type planArgs struct {
	review                                  reviewFlags
	server                                  serverFlags
	sync                                    plan.Sync
	allowUnknownRules, allowLockout, strict bool
}

func (a *planArgs) options() []option.Option {
	return slices.Concat(a.review.options(), estate.SyncOptions(&a.sync), []option.Option{
		estate.ChecksumOption(&a.sync.Checksum),
		estate.UnknownRulesOption(&a.allowUnknownRules),
		estate.LockoutOption(&a.allowLockout),
		estate.StrictOption(&a.strict),
	}, a.server.options())
}

func (a *planArgs) run(p Program, operands []string) int {
	if len(operands) == 0 {
		return p.misuse("plan needs an estate, which is a file or a folder")
	}
	if err := a.server.finish(); err != nil {
		return p.misuse("%v", err)
	}
	ctx, stopListening := untilSignal()
	defer stopListening()
	task := &ansible.Task{}
	client := a.server.dial(&task.Report)
	stop := p.showProgress(func() string { return fmt.Sprintf("Planning, %d requests so far", client.Requests()) })

	request := readEstate(estate.Reader{Report: &task.Report, AllowUnknownRules: a.allowUnknownRules}, operands...)
	request.Sync = &a.sync
	request.AllowLockout = a.allowLockout
	request.Strict = a.strict
	request.Check = true
	request.ForReview = true
	outcome, err := engine.Engine{Store: client, Report: &task.Report}.Converge(ctx, request)
	stop()
	return p.showReview(a.review, task, outcome, err)
}

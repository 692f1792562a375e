package cli

import (
	"fmt"
	"io"
	"strings"

	"keyward/internal/diag"
	"keyward/internal/report"
)

// inCommandTerms rewrites the advice that names a module's options.
var inCommandTerms = strings.NewReplacer(
	"set mgmt_token or CONSUL_HTTP_TOKEN", "set CONSUL_HTTP_TOKEN",
	"check host and port", "check CONSUL_HTTP_ADDR",
	"with gains: warn", "with --gains warn",
	"prune: needs owner", "--prune: needs --owner",
	"strict: true would", "--strict would",
	"give it as data", "give it with --data",
	"give it as agent_node", "give it with --agent-node",
	"set default_policy", "give --default-policy",
	"set datacenter", "give --datacenter",
)

func printProblems(w io.Writer, problems []diag.Located) {
	for _, problem := range problems {
		fmt.Fprintln(w, inCommandTerms.Replace(report.ProblemLine(problem)))
	}
}

package cli

import (
	"slices"
	"strings"

	"keyward/internal/mesh"
	"keyward/internal/output"
	"keyward/internal/query"
	"keyward/internal/report"
)

// connectWord stands where a call has its method.
const connectWord = "CONNECT"

func (a *whyArgs) explainConnection(s *session, names []string) (output.Result, error) {
	isWildcard := func(name string) bool { return name == "" || strings.Contains(name, mesh.Any) }
	switch {
	case len(names) != 2 || slices.ContainsFunc(names, isWildcard):
		return output.Result{}, misuse("CONNECT takes the names of two services, as in: CONNECT web db")
	case a.token+a.data+a.log+a.node+a.login+a.claims != "":
		return output.Result{}, misuse("intentions decide about a connection, and no token does; " +
			"give only the names of the two services")
	}
	if err := a.source.server.finish(s); err != nil {
		return output.Result{}, err
	}
	pair := mesh.Pair{Source: mesh.ParseSource(names[0]), Destination: names[1]}
	answer, err := a.source.ask(&s.report, query.Query{Connection: &pair})
	if err != nil {
		return output.Result{}, err
	}
	return report.Connection(pair, *answer.Connection), nil
}

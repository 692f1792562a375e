package cli

import (
	"slices"
	"strings"

	"keyward/internal/consul"
	"keyward/internal/diag"
	"keyward/internal/engine/connection"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// serverFlags are those of every command that speaks to a cluster. No flag takes a secret itself.
type serverFlags struct {
	connection connection.Args
	login      consul.Login
	headers    []string
	verbose    bool
	client     *consul.Client
}

func (f *serverFlags) options() []option.Option {
	return slices.Concat([]option.Option{
		{
			Name: "auth_method", Value: option.Into(&f.login.AuthMethod, option.Text), IfEmpty: "name an auth method",
			Doc: "An auth method to log in to, in place of `CONSUL_HTTP_TOKEN`. The command always logs out again.",
		},
		{
			Name: "bearer_token_file", Value: option.Into(&f.login.BearerTokenFile, option.Path), IfEmpty: "name a file",
			Doc: "The file that holds the proof of identity for that login, such as a JWT.",
		},
		{
			Name: "header", Value: option.Into(&f.headers, option.ListOf(option.Text)), IfEmpty: "write NAME: VALUE",
			Doc: "An HTTP header for a gateway in front of the agent, as `NAME: VALUE`. " +
				"`@FILE` reads a header from each line of a file, which keeps a secret off the command line.",
		},
		{
			Name: "verbose", Value: option.Into(&f.verbose, option.Bool),
			Doc: "Log each request's method, path, status and time to standard error. The log holds no secret.",
		},
	},
		option.Pick(f.connection.Declare(), "datacenter", "namespace", "partition", "timeout"),
		schema.ClusterOptions(&f.connection.Overrides),
	)
}

// finish puts the flags that have no option of the same name into the connection.
func (f *serverFlags) finish(s *session) error {
	if f.verbose {
		s.report.Log = func(line string) { s.note("%s", line) }
	}
	if (f.login.AuthMethod == "") != (f.login.BearerTokenFile == "") {
		return misuse("a login takes both --auth-method and --bearer-token-file")
	}
	if f.login.AuthMethod != "" {
		f.connection.Login = &f.login
	}
	f.connection.Headers = map[string]string{}
	for _, lines := range f.headers {
		place := "--header"
		if file, isFile := strings.CutPrefix(lines, "@"); isFile {
			content, err := document.ReadText(file)
			if err != nil {
				return misuse("--header: %w", err)
			}
			place, lines = "--header: "+file, string(content)
		}
		if err := f.addHeaders(place, lines); err != nil {
			return err
		}
	}
	return nil
}

// addHeaders quotes no line, since one may hold a secret.
func (f *serverFlags) addHeaders(place, lines string) error {
	for i, line := range strings.Split(lines, "\n") {
		name, value, found := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case strings.HasPrefix(name, "#"), strings.HasPrefix(name, "//"):
			return misuse("%s: line %d is a comment, which a list of headers cannot have; remove it", place, i+1)
		case found:
			f.connection.Headers[name] = value
		case name != "":
			return misuse("%s: line %d has no colon; write NAME: VALUE", place, i+1)
		}
	}
	return nil
}

// dial returns the command's one client. It reports an error and returns nil if there can be none.
func (f *serverFlags) dial(report *diag.Report) *consul.Client {
	if f.client == nil {
		f.client = f.connection.Dial(report)
	}
	return f.client
}

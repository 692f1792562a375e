package consul

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"keyward/internal/diag/redact"
)

func TestAddress(t *testing.T) {
	const variable = "CONSUL_HTTP_ADDR"
	for name, tt := range map[string]struct {
		options Options
		env     environment
		want    string
	}{
		"the default":                 {want: "http localhost:8500"},
		"a host":                      {Options{Host: "a"}, nil, "http a:8500"},
		"an IPv6 address":             {Options{Host: "::1"}, nil, "http [::1]:8500"},
		"a URL with a path":           {Options{Host: "https://a:1/consul/"}, nil, "https a:1/consul"},
		"options beat the URL":        {Options{Host: "https://a:1", Port: 2, Scheme: "http"}, nil, "http a:2"},
		"the variable":                {env: environment{variable: "b:3"}, want: "http b:3"},
		"its well-known port":         {env: environment{variable: "https://b"}, want: "https b:443"},
		"its port for another host":   {Options{Host: "a"}, environment{variable: "b:3"}, "http a:3"},
		"TLS by its own variable":     {env: environment{variable: "b:3", "CONSUL_HTTP_SSL": "true"}, want: "https b:3"},
		"a socket":                    {env: environment{variable: "unix:///run/consul"}, want: "http /run/consul"},
		"a port beats the socket":     {Options{Port: 2}, environment{variable: "unix:///run/consul"}, "http localhost:2"},
		"a bad variable, not needed":  {Options{Host: "http://a:1"}, environment{variable: "ftp://b"}, "http a:1"},
		"a bad variable":              {env: environment{variable: "ftp://b"}, want: variable + " is not an address"},
		"a password in the host":      {Options{Host: "http://me:word@a"}, nil, "host is not an address"},
		"a flag that is no such word": {env: environment{"CONSUL_HTTP_SSL": "maybe"}, want: "CONSUL_HTTP_SSL must be true or false"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := tt.env.address(tt.options)
			if err != nil {
				failsWith(t, err, tt.want)
			} else {
				equal(t, "the address", got.scheme+" "+got.String()+got.prefix, tt.want)
			}
		})
	}
}

func TestCredential(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(file, []byte("from-file\r\n"), 0o600))
	both := environment{"CONSUL_HTTP_TOKEN_FILE": file, "CONSUL_HTTP_TOKEN": "from-variable"}
	for name, tt := range map[string]struct {
		option    string
		env       environment
		want, err string
	}{
		"the option comes first": {"given", both, "given", ""},
		"then the file":          {"", both, "from-file", ""},
		"then the variable":      {"", environment{"CONSUL_HTTP_TOKEN": " from-variable\n"}, "from-variable", ""},
		"a file that is missing": {"", environment{"CONSUL_HTTP_TOKEN_FILE": file + "x"}, "", "CONSUL_HTTP_TOKEN_FILE"},
		"several lines":          {"", environment{"CONSUL_HTTP_TOKEN": "a\nb"}, "", "holds several lines"},
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := tt.env.credential(tt.option)
			failsWith(t, err, tt.err)
			equal(t, "the secret", got, tt.want)
		})
	}
}

func TestOptionsThatCannotBeDialled(t *testing.T) {
	for want, options := range map[string]Options{
		"is Consul's own":           {Headers: map[string]string{"x-consul-token": "a"}},
		"give each name apart":      {Headers: map[string]string{"A: b": "c"}},
		"an unset variable?":        {Headers: map[string]string{"A": " "}},
		"a header's value is one":   {Headers: map[string]string{"A": "b\nc"}},
		"keep one":                  {Token: secret, Login: &Login{BearerToken: "a"}},
		"needs either bearer_token": {Login: &Login{}},
		"cannot set up TLS":         {Scheme: "https", CAPath: filepath.Join(t.TempDir(), "none.pem")},
	} {
		_, err := Dial(options, &redact.Secrets{})
		failsWith(t, err, want)
	}
}

func TestARequestCarriesTheOptions(t *testing.T) {
	s := newStandIn(t)
	s.on("GET /behind/v1/acl/replication", ok(`{"Enabled": false}`))
	s.on("GET /behind/v1/acl/token/self", ok(callerJSON))
	s.open(t, Options{Host: s.URL + "/behind/", Datacenter: "dc2", Headers: map[string]string{"X-Gate": "open", "Host": "consul"}})

	r := s.requests("GET /behind/v1/acl/token/self")[0]
	equal(t, "the token", r.Header.Get("X-Consul-Token"), secret)
	equal(t, "the header", r.Header.Get("X-Gate"), "open")
	equal(t, "the host", r.Host, "consul")
	equal(t, "the query", r.URL.RawQuery, "consistent=&dc=dc2")
}

func TestTLS(t *testing.T) {
	secure, plain := unstarted(t), newStandIn(t)
	secure.StartTLS()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))

	failsWith(t, secure.dial(t, Options{CAPath: ca}).Open(t.Context()), "")
	failsWith(t, secure.dial(t, Options{ValidateCerts: new(false)}).Open(t.Context()), "")
	failsWith(t, secure.dial(t, Options{}).Open(t.Context()), "set ca_path to the CA")
	failsWith(t, secure.dial(t, Options{Scheme: "http"}).Open(t.Context()), "it expects HTTPS")
	failsWith(t, plain.dial(t, Options{Scheme: "https"}).Open(t.Context()), "it speaks plain HTTP")
}

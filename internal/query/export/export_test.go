package export_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"keyward/internal/acl"
	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/option"
	"keyward/internal/query/export"
)

const (
	secret = "7f3c9a52-1b7e-4c55-9d0a-6e2f8b1c4d77"
	first  = "5d6a3b1c-0000-4000-8000-000000000001"
	second = "5d6a3b1c-0000-4000-8000-000000000002"
)

// stored is an object as a server shows it.
type stored struct {
	kind acl.Kind
	json string
}

func policy(name, rules string) stored {
	return stored{acl.PolicyKind, fmt.Sprintf(`{"ID": %q, "Name": %[1]q, "Rules": %q}`, name, rules)}
}

func token(accessor, description string, marker acl.Marker, more string) stored {
	const format = `{"AccessorID": %q, "Description": %q, "CreateTime": "2026-01-01T00:00:00Z" %s}`
	return stored{acl.TokenKind, fmt.Sprintf(format, accessor, marker.Join(description), more)}
}

func bindingRule(id, description string) stored {
	return stored{acl.BindingRuleKind, fmt.Sprintf(`{"ID": %q, "Description": %q, "AuthMethod": "k8s"}`, id, description)}
}

var kubernetes = stored{acl.AuthMethodKind, `{"Name": "k8s", "Type": "kubernetes", "Config": {"Host": "h", "ServiceAccountJWT": "jwt"}}`}

func estateOf(decode func(acl.Kind, gjson.Result) acl.Object, objects ...stored) *acl.Estate {
	estate := acl.NewEstate()
	for _, o := range objects {
		estate.Put(decode(o.kind, gjson.Parse(o.json)))
	}
	return estate
}

func filterOf(expression string) (filter *export.Filter, problems diag.List) {
	var report diag.Report
	if expression != "" {
		option.DecodeValue(&report, nil, option.Option{Value: option.Into(&filter, export.FilterType(false))}, expression)
	}
	return filter, report.Problems
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestElements(t *testing.T) {
	withSecret := `, "SecretID": "` + secret + `"`
	for name, tt := range map[string]struct {
		objects       []stored
		filter        string
		withSecrets   bool
		want, problem string
	}{
		"typed rules": {
			objects: []stored{policy("p", `key "a" { policy = "read" }`)},
			want:    `[{"name":"p","rules":[{"key":"a","policy":"read"}]}]`,
		},
		"text that a sync would refuse": {
			objects: []stored{policy("p", `kv = "read"`)},
			want:    `[{"name":"p","rules":"kv = \"read\"","verbatim":true}]`,
		},
		"a token without a name": {
			objects: []stored{token(first, "web", acl.Marker{}, withSecret)},
			want:    `[{"accessor_id":"` + first + `","description":"web"}]`,
		},
		"only the newest generation": {
			objects: []stored{token(first, "", acl.Marker{Name: "web"}, ""), token(second, "", acl.Marker{Name: "web", Generation: 2}, "")},
			want:    `[{"generation":2,"name":"web"}]`,
		},
		"a clone": {
			objects: []stored{token(first, "", acl.Marker{Name: "web"}, ""), token(second, "", acl.Marker{Name: "web"}, "")},
			want:    `[{"accessor_id":"` + first + `"},{"accessor_id":"` + second + `","name":"web"}]`,
		},
		"a secret on request": {
			objects: []stored{token(first, "", acl.Marker{Name: "web"}, withSecret)}, withSecrets: true,
			want: `[{"accessor_id":"` + first + `","name":"web","secret_id":"` + secret + `"}]`,
		},
		"a secret that is hidden": {
			objects: []stored{token(first, "", acl.Marker{Name: "web"}, "")}, withSecrets: true,
			want: `[{"accessor_id":"` + first + `","name":"web"}]`, problem: "Consul hides the secret",
		},
		"a secret in a description": {
			objects: []stored{token(first, "is "+secret, acl.Marker{Name: "web"}, withSecret)},
			want:    `[{"name":"web"}]`, problem: "holds a secret, so it is left out",
		},
		"no credential": {
			objects: []stored{kubernetes},
			want:    `[{"config":{"Host":"h"},"name":"k8s","type":"kubernetes"}]`,
		},
		"binding rules of one name": {
			objects: []stored{bindingRule("1", "web: a"), bindingRule("2", "web: b")},
			want:    `[{"auth_method":"k8s","description":"web: a"},{"auth_method":"k8s","description":"web: b"}]`,
		},
		"a filter": {
			objects: []stored{policy("p", ""), token(first, "", acl.Marker{Name: "a", Owner: "me"}, ""), token(second, "", acl.Marker{Name: "b"}, "")},
			filter:  `kind == token and owner != me`, want: `[{"name":"b"}]`,
		},
		"a filter that cannot be applied": {
			objects: []stored{policy("p", "")}, filter: `local matches "a"`, want: "null", problem: "filter: ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var secrets redact.Secrets
			secrets.Hide(secret)
			options := export.Options{Kinds: acl.Kinds, WithSecrets: tt.withSecrets}
			options.Filter, _ = filterOf(tt.filter)
			elements, problems := export.Elements(estateOf(acl.Decode, tt.objects...), true, &secrets, options)
			var fields []map[string]any
			for _, element := range elements {
				fields = append(fields, element.Fields)
			}
			if got := asJSON(t, fields); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if (len(problems) > 0) != (tt.problem != "") || !strings.Contains(fmt.Sprint(problems), tt.problem) {
				t.Errorf("got the problems %v, want %q", problems, tt.problem)
			}
		})
	}
}

func TestALegacyTokensRulesBecomeAPolicy(t *testing.T) {
	estate := estateOf(acl.Decode, token(first, "old", acl.Marker{}, ""))
	const text = `key "a" { policy = "read" }`
	estate.Token(first).Legacy = acl.NewRules(text, rules.Legacy(text))
	elements, _ := export.Elements(estate, true, &redact.Secrets{}, export.Options{Kinds: acl.Kinds})
	got := asJSON(t, []any{elements[0].Fields["rules"], elements[1].Fields["policies"]})
	if want := `[[{"key_prefix":"a","policy":"read"}],["legacy-` + first + `"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyWhatCanMatchIsRead(t *testing.T) {
	estate := estateOf(acl.DecodeListEntry, policy("p", ""), policy("q", ""), token(first, "web", acl.Marker{}, ""))
	for expression, want := range map[string]string{"": "p, q", "name == q": "q", "name == q and rules is empty": "p, q"} {
		options := export.Options{Kinds: acl.Kinds}
		options.Filter, _ = filterOf(expression)
		if got := diag.Abridge(export.Unread(estate, &redact.Secrets{}, options), acl.Object.Label); got != want {
			t.Errorf("%q reads %s, want %s", expression, got, want)
		}
	}
}

func TestAWrongFilterIsRefused(t *testing.T) {
	for expression, want := range map[string]string{"name ==": "is not an expression", "nme == a": `did you mean "name"?`,
		"state == present": `no element has the field "state"`, "caller == false": `no element has the field "caller"`} {
		if _, problems := filterOf(expression); !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%q: got %v, want %q", expression, problems, want)
		}
	}
}

func TestDetails(t *testing.T) {
	estate := estateOf(acl.Decode, token(first, "web", acl.Marker{Owner: "me"}, `, "ExpirationTime": "2026-03-01T00:00:00Z"`))
	now := time.Date(2026, time.January, 3, 0, 0, 0, 0, time.UTC)
	details, _ := export.Details(estate, export.Options{OlderThan: 24 * time.Hour}, now)
	if got, want := gjson.Get(asJSON(t, details), "#.[owner,created,expires]").Raw, `[["me","2026-01-01T00:00:00Z","2026-03-01T00:00:00Z"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if details, _ = export.Details(estate, export.Options{OlderThan: 72 * time.Hour}, now); len(details) > 0 {
		t.Errorf("a token of two days is older than three: %v", details)
	}
}

package report

import (
	"crypto/sha256"
	"embed" // for the parts of the page
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"keyward/internal/acl"
	"keyward/internal/acl/release"
	"keyward/internal/audit"
	"keyward/internal/diag"
)

var (
	//go:embed page/audit.html
	pageHTML string
	//go:embed page/audit.css
	pageCSS string
	//go:embed page/*.js
	scripts embed.FS
)

// scriptOrder has each file of the page's script after those that it uses when it starts.
var scriptOrder = []string{"elements", "rules", "findings", "question", "connect", "rows", "panel", "start"}

func pageScript() (script string, err error) {
	for _, name := range scriptOrder {
		part, err := scripts.ReadFile("page/" + name + ".js")
		if err != nil {
			return "", err
		}
		script += string(part)
	}
	return script, nil
}

// page is all that the script shows. Users' text reaches the page only through it, and the script sets it as text.
type page struct {
	Facts    [][2]string   `json:"facts"`
	Findings []pageFinding `json:"findings"`
	Skipped  [][2]string   `json:"skipped"`
	Mesh     pageMesh      `json:"mesh"`
	*matrix
}

type pageFinding struct {
	ID       audit.ID       `json:"id"`
	Severity audit.Severity `json:"severity"`
	// Kind comes before Subject, which is a name as it is written.
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	Message string `json:"message"`
	// Rule is the index of one that comes before Evidence, if there is one.
	Rule        *int   `json:"rule,omitempty"`
	Evidence    string `json:"evidence"`
	Datacenters string `json:"datacenters,omitempty"`
	// Names are those of the subjects or tokens that Subject does not name.
	Names  []audit.Counted `json:"names"`
	Logins []audit.Counted `json:"logins"`
	Fix    string          `json:"fix"`
	// Waiver is the reason, if it is waived.
	Waiver string `json:"waiver"`
	// Row is that of a token that it concerns, or -1.
	Row int `json:"row"`
}

// page returns the audit as one HTML file that loads nothing.
func (a Audit) page(version string, mask func(diag.Worded) string) (string, error) {
	p := page{Facts: a.facts(version), Findings: []pageFinding{}, Skipped: [][2]string{}}
	p.matrix = newMatrix(a.Input, mask)
	p.addMesh(a.Mesh)
	for _, f := range a.Findings {
		p.addFinding(f, "")
	}
	for _, waived := range a.Waived {
		p.addFinding(waived.Finding, waived.Reason)
	}
	for _, s := range a.Skipped {
		p.Skipped = append(p.Skipped, [2]string{joinIDs(s.IDs), mask(s.Reason)})
	}
	data, err := json.Marshal(p) // it escapes < and >, so nothing can end the script element
	if err != nil {
		return "", err
	}
	script, err := pageScript()
	if err != nil {
		return "", err
	}
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", hashOf(pageCSS), hashOf(script))
	parts := strings.NewReplacer(
		"{{policy}}", policy, "{{style}}", pageCSS, "{{script}}", script, "{{data}}", string(data))
	return parts.Replace(pageHTML), nil
}

func (p *page) addFinding(f audit.Finding, waiver string) {
	added := pageFinding{
		ID: f.ID, Severity: f.Severity, Subject: p.text(f.Subject.Name), Message: p.mask(f.Message), Fix: p.text(f.Fix),
		Evidence: p.text(describeEvidence(f.Evidence)), Datacenters: p.text(strings.Join(f.Datacenters, ", ")),
		Waiver: p.text(waiver), Row: -1,
	}
	switch {
	case f.Members != nil, f.Subject.Kind == "cluster":
	case f.IsAboutTokens() && len(f.Tokens) > 1:
		added.Kind = fmt.Sprintf("%d tokens", len(f.Tokens))
	default:
		added.Kind = strings.ReplaceAll(f.Subject.Kind, "_", " ")
	}
	for _, concerned := range f.Concerned() {
		added.Names = append(added.Names, audit.Counted{Name: p.text(concerned.Name), Count: concerned.Count})
	}
	for _, logins := range f.Logins {
		added.Logins = append(added.Logins, audit.Counted{Name: p.text(logins), Count: 1})
	}
	if f.Evidence.Parsed.Resource != "" {
		added.Rule, added.Evidence = new(p.addRule(f.Evidence.Parsed)), p.text(" in "+f.Evidence.Source)
	}
	if len(f.Tokens) > 0 && f.Tokens[0].OtherDatacenter == "" {
		added.Row = p.rowOf[f.Tokens[0]]
	}
	p.Findings = append(p.Findings, added)
}

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var defaultPolicies = map[release.Answer]string{release.Yes: "allow", release.No: "deny", release.Unknown: "unknown"}

// DefaultPolicy names the default policy of a cluster.
func DefaultPolicy(cluster acl.ClusterConfig) string { return defaultPolicies[cluster.DefaultAllow] }

// facts say what was audited, and when.
func (a Audit) facts(version string) [][2]string {
	counts := map[acl.Kind]int{}
	for o := range a.Estate.Objects() {
		if o.Base().OtherDatacenter == "" {
			counts[o.Kind()]++
		}
	}
	scope := "datacenter " + a.Cluster.Datacenter
	if a.Offline {
		scope = "estate files"
	}
	return [][2]string{
		{"Audit of", scope},
		{"Date", a.Now.UTC().Format(time.DateOnly + " 15:04 UTC")},
		{"Default policy", DefaultPolicy(a.Cluster)},
		{"Tokens", fmt.Sprint(counts[acl.TokenKind])},
		{"Roles", fmt.Sprint(counts[acl.RoleKind])},
		{"Policies", fmt.Sprint(counts[acl.PolicyKind])},
		{"Binding rules", fmt.Sprint(counts[acl.BindingRuleKind])},
		{"Keyward", version},
	}
}

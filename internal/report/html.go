package report

import (
	"crypto/sha256"
	_ "embed" // for the parts of the page
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"keyward/internal/acl"
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/release"
)

var (
	//go:embed page/audit.html
	pageHTML string
	//go:embed page/audit.css
	pageCSS string
	//go:embed page/audit.js
	pageScript string
)

// page is all that the script shows. Users' text reaches the page only through it, and the script sets it as text.
type page struct {
	Facts    [][2]string   `json:"facts"`
	Findings []pageFinding `json:"findings"`
	Skipped  [][2]string   `json:"skipped"`
	*matrix
}

type pageFinding struct {
	ID       audit.ID       `json:"id"`
	Severity audit.Severity `json:"severity"`
	Subject  string         `json:"subject"`
	Message  string         `json:"message"`
	Evidence string         `json:"evidence"`
	// Names are those of the subjects or tokens that Subject does not name.
	Names []string `json:"names"`
	Fix   string   `json:"fix"`
	// Waiver is the reason, if it is waived.
	Waiver string `json:"waiver"`
	// Row is that of a token that it concerns, or -1.
	Row int `json:"row"`
}

// page returns the audit as one HTML file that loads nothing.
func (a Audit) page(version string, clean func(diag.Worded) string) (string, error) {
	text := func(s string) string { return clean(diag.Plain(s)) }
	p := page{Facts: a.facts(version), Findings: []pageFinding{}, Skipped: [][2]string{}}
	p.matrix = newMatrix(a.Input, clean)
	add := func(f audit.Finding, waiver string) {
		names := slices.Clone(f.Members)
		if names == nil && f.Subject.Kind != acl.TokenKind.Key() && len(f.Tokens) > 0 {
			names = slices.Compact(tokenNames(f, len(f.Tokens)))
		}
		for i := range names {
			names[i] = text(names[i])
		}
		row := -1
		if len(f.Tokens) > 0 && f.Tokens[0].Elsewhere == "" {
			row = p.rowOf[f.Tokens[0]]
		}
		p.Findings = append(p.Findings, pageFinding{
			ID: f.ID, Severity: f.Severity, Subject: text(titleOf(f)), Message: clean(f.Message), Fix: text(f.Fix),
			Evidence: text(describeEvidence(f.Evidence)), Names: names,
			Waiver: text(waiver), Row: row,
		})
	}
	for _, f := range a.Findings {
		add(f, "")
	}
	for _, waived := range a.Waived {
		add(waived.Finding, waived.Reason)
	}
	for _, s := range a.Skipped {
		p.Skipped = append(p.Skipped, [2]string{joinIDs(s.IDs), clean(s.Reason)})
	}
	data, err := json.Marshal(p) // it escapes < and >, so nothing can end the script element
	if err != nil {
		return "", err
	}
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", hashOf(pageCSS), hashOf(pageScript))
	parts := strings.NewReplacer(
		"{{policy}}", policy, "{{style}}", pageCSS, "{{script}}", pageScript, "{{data}}", string(data))
	return parts.Replace(pageHTML), nil
}

func hashOf(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var defaultPolicies = map[release.Answer]string{release.Yes: "allow", release.No: "deny", release.Unknown: "unknown"}

// DefaultPolicy names the default policy of a setting.
func DefaultPolicy(setting acl.Setting) string { return defaultPolicies[setting.DefaultAllow] }

// facts say what was audited, and when.
func (a Audit) facts(version string) [][2]string {
	counts := map[acl.Kind]int{}
	for o := range a.Estate.Objects() {
		if o.Base().Elsewhere == "" {
			counts[o.Kind()]++
		}
	}
	scope := "datacenter " + a.Setting.Datacenter
	if a.Offline {
		scope = "estate files"
	}
	return [][2]string{
		{"Audit of", scope},
		{"Date", a.Now.UTC().Format(time.DateOnly + " 15:04 UTC")},
		{"Default policy", DefaultPolicy(a.Setting)},
		{"Tokens", fmt.Sprint(counts[acl.TokenKind])},
		{"Roles", fmt.Sprint(counts[acl.RoleKind])},
		{"Policies", fmt.Sprint(counts[acl.PolicyKind])},
		{"Binding rules", fmt.Sprint(counts[acl.BindingRuleKind])},
		{"Keyward", version},
	}
}

package guard_test

import (
	"testing"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/plan"
	"keyward/internal/plan/guard"
)

func TestClosedLimits(t *testing.T) {
	project, platform, web, other := &diag.File{Below: "keyward.yml"}, &diag.File{Below: "platform/a.yml"}, &diag.File{Below: "web/a.yml"}, &diag.File{Below: "web-v2/a.yml"}
	limit := func(in *diag.File, files string) plan.Limit { return plan.Limit{At: diag.Path{in}, Files: files} }
	with := func(want says, limits ...plan.Limit) row {
		request := sync(t, "")
		request.Limits, request.Unlimited = limits, []plan.Unlimited{{Files: "platform"}}
		request.Files = []*diag.File{platform, web, other}
		request.Declaring = request.Files
		return row{request: request, want: want}
	}
	refused, open := says{refusal: "under no limit"}, with(says{}, limit(project, "web"))
	open.request.Unlimited = nil
	table{
		"every file is covered":          with(says{}, limit(project, "web"), limit(platform, "web-v2/a.yml")),
		"a folder with a similar name":   with(refused, limit(project, "web")),
		"only a limit for all files":     with(says{}, limit(project, "")),
		"a limit for all covers none":    with(refused, limit(project, "web"), limit(project, "")),
		"a file that vouches for itself": with(refused, limit(project, "web"), limit(other, "web-v2")),
		"a team that vouches for a file": with(refused, limit(project, "web"), limit(web, "web-v2")),
		"an unlimited file with a limit": with(refused, limit(project, "web"), limit(project, "platform"), limit(platform, "web-v2")),
		"no project and no unlimited":    open,
	}.check(t, guard.ClosedLimits)
}

func TestShown(t *testing.T) {
	const withFile = "tokens: [{name: t, secret_file: /etc/t}]"
	after := func(shown, lists string, want says) row {
		earlier := row{request: sync(t, shown)}.plan(t)
		return row{request: enginetest.Sync(t, plan.Sync{Shown: earlier}, lists), want: want}
	}
	changed, otherContent := says{refusal: "has changed since"}, after(withFile, withFile, says{refusal: "has changed since"})
	otherContent.request.Sync().Shown.Deliveries[0].File.Content = secret
	table{
		"the same plan":           after(withFile, withFile, says{}),
		"a further change":        after(withFile, withFile+", roles: [{name: r}]", changed),
		"a file that has changed": otherContent,
		"nothing is left to do":   after(withFile, "", says{}),
	}.check(t, guard.Shown)
}

func TestDrift(t *testing.T) {
	p := row{existing: reader, request: sync(t, "expect: [{token: t, can: write, key: a}]")}.plan(t)
	if result := guard.Drift(p); len(result.Problems) > 0 {
		t.Errorf("without drift, got %v", result.Problems)
	}
	p.Drift = []plan.Drift{{Object: p.Existing.Named(acl.PolicyKind, "p")}}
	result := guard.Drift(p)
	checkTexts(t, "refusals", result.Refusals.Texts(diag.Error, diag.Task), "")
	for _, warning := range []string{`differs from the files in policy "p"`, "does not hold while the drift stays"} {
		checkTexts(t, "warnings", result.Problems.Texts(diag.Warning, diag.Task), warning)
	}
}

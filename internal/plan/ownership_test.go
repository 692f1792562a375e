package plan_test

import (
	"testing"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/engine/enginetest"
	"keyward/internal/estate"
	"keyward/internal/plan"
)

var threeOwners = history{
	{Owner: "us", Estate: "policies: [{name: ours}]"},
	{Owner: "them", Estate: "policies: [{name: theirs}]"},
	{Estate: "policies: [{name: nobodys}]"},
}

func TestOwnership(t *testing.T) {
	us, adopting := plan.Sync{Owner: "us"}, plan.Sync{Owner: "us", Adopt: true}
	for name, tt := range map[string]struct {
		sync   plan.Sync
		policy string
		want   outcome
		// owner is that of the planned policy.
		owner string
	}{
		"a new object gets the owner":    {us, "name: new", outcome{changes: `create policy "new"`}, "us"},
		"our own is unchanged":           {us, "name: ours", outcome{}, "us"},
		"nobody's is not taken":          {sync: us, policy: "name: nobodys", want: outcome{refusal: "set adopt: true"}},
		"nobody's is not removed":        {sync: us, policy: "name: nobodys, state: absent", want: outcome{refusal: "set adopt: true"}},
		"nobody's is adopted":            {adopting, "name: nobodys", outcome{changes: `update policy "nobodys"`}, "us"},
		"another's is never adopted":     {sync: adopting, policy: "name: theirs", want: outcome{refusal: `belongs to the owner "them"`}},
		"another's is never removed":     {sync: adopting, policy: "name: theirs, state: absent", want: outcome{refusal: `belongs to the owner "them"`}},
		"no owner marks nothing":         {plan.Sync{}, "name: nobodys, description: d", outcome{changes: `update policy "nobodys"`}, ""},
		"no owner may list an owned one": {plan.Sync{}, "name: theirs", outcome{}, "them"},
		"no owner may not change it":     {policy: "name: theirs, description: d", want: outcome{refusal: "set owner to change it"}},
		"a marker cannot be forged":      {sync: us, policy: `name: new, description: "[keyward owner=them]"`, want: outcome{refusal: "marker"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := tt.want.check(t, enginetest.SnapshotOf(threeOwners.Build(t)), enginetest.Sync(t, tt.sync, "policies: [{"+tt.policy+"}]"))
			if tt.want.refusal != "" {
				return
			}
			if got := p.Effects[0].After.Base().Marker.Owner; got != tt.owner {
				t.Errorf("got the owner %q, want %q", got, tt.owner)
			}
		})
	}
}

func TestASingleTaskKeepsTheOwnerAndWarns(t *testing.T) {
	request := enginetest.Single(t, &estate.PolicyArgs{}, "name: theirs, description: d")
	want := outcome{changes: `update policy "theirs"`, warning: "may undo this change"}
	p := want.check(t, enginetest.SnapshotOf(threeOwners.Build(t)), request)
	if got := p.Desired.Named(acl.PolicyKind, "theirs").StoredDescription(); got != "d [keyward owner=them]" {
		t.Errorf("got the description %q", got)
	}
}

func TestUnmanagedObjects(t *testing.T) {
	for mode, want := range map[plan.Reaction]outcome{
		"ignore":  {},
		plan.Warn: {warning: `no owner has policy "nobodys";`},
		plan.Fail: {refusal: `no owner has policy "nobodys";`},
	} {
		request := enginetest.Sync(t, plan.Sync{Owner: "us", Unmanaged: mode}, "")
		p := want.check(t, enginetest.SnapshotOf(threeOwners.Build(t)), request)
		if got := diag.Abridge(p.Unmanaged, acl.Title); got != `policy "nobodys"` {
			t.Errorf("%s: got the unmanaged objects %s", mode, got)
		}
	}
}

package faults_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	h "keyward/tests/harness"
)

const (
	openEstate   = "policies: [{name: app, rules: [{key: secret, policy: read}]}]\ntokens: [{name: app, policies: [app]}]"
	closedEstate = "policies: [{name: app, rules: [{key: secret, policy: deny}]}]\ntokens: [{name: app, policies: [app]}]"
	cannotRead   = "{expect: [{token: app, cannot: read, key: secret}], timeout: 3}"
)

// replica is a secondary that has copied the open estate, through a replication token of its own.
type replica struct {
	primary, secondary *h.Consul
	// app is the secret of the estate's token, and local that of an administrator of the secondary alone.
	app, local, replicatorID string
}

func newReplica(t *testing.T) replica {
	t.Parallel()
	primary, secondary := twoDatacenters(t, false, true)
	r := replica{primary: h.Behind(primary), secondary: h.Behind(secondary)}
	replicator := r.primary.Put("token", "{Policies: [{Name: global-management}]}")
	r.replicatorID = replicator.Get("AccessorID").Str
	r.setReplicationToken(t, replicator.Get("SecretID").Str)
	for _, c := range []*h.Consul{r.primary, r.secondary} {
		c.Write("open.yml", openEstate)
		c.Write("closed.yml", closedEstate)
	}
	r.app = r.primary.Task("consul_acl_sync", "{src: open.yml, owner: us, return_secrets: true}").Run().Changed().Text("secrets.app")
	r.local = r.secondary.Task("consul_token", "{name: ci, local: true, policies: [global-management]}").Run().Changed().Text("token.SecretID")
	h.Eventually(t, "replication", func() bool {
		return secondary.Get("policies").Get(`#(Name=="app")`).Exists() && strings.Contains(secondary.Get("tokens").Raw, "name=app")
	})
	for _, caller := range []string{r.local, r.primary.Root} {
		r.secondary.Env = []string{"CONSUL_HTTP_TOKEN=" + caller}
		r.plan("open.yml").Exits(0, "No changes")
		r.secondary.Keyward("who-can", "read", "key", "secret").Exits(0, "allowed by")
	}
	return r
}

func (r replica) setReplicationToken(t *testing.T, secret string) {
	status, _ := r.secondary.Try(r.primary.Root, "PUT", "/v1/agent/token/replication", map[string]string{"Token": secret})
	h.Equal(t, "the status of setting the replication token", status, http.StatusOK)
}

func (r replica) plan(estate string) h.Printed {
	return r.secondary.Keyward("plan", "--owner", "us", "--timeout", "3", "--exit-code", estate)
}

// drift closes the estate in the primary, until the secondary no longer follows.
// A round of replication that has started still ends with the old token.
func (r replica) drift() {
	for range 2 {
		r.primary.Put("policy", "{Name: p%s}", uuid.NewString())
		r.primary.Put("role", "{Name: r%s}", uuid.NewString())
		r.primary.Put("token", "{}")
		time.Sleep(1500 * time.Millisecond) // Consul makes one round a second
	}
	r.primary.Task("consul_acl_sync", "{src: closed.yml, owner: us}").Run().Changed()
	r.primary.Verdicts(r.app, "cannot read key secret")
	r.secondary.Verdicts(r.app, "can read key secret")
	r.primary.Task("consul_acl_access", cannotRead).Holds()
}

func TestAReplicationThatFails(t *testing.T) {
	r := newReplica(t)
	r.primary.API("DELETE", "token/"+r.replicatorID, nil)
	r.setReplicationToken(t, uuid.NewString())
	r.drift()
	cause := []string{"replication of ACLs from dc1 has stalled", "it last failed at"}
	h.Eventually(t, "the error", func() bool {
		status := r.secondary.Get("replication")
		return status.Get("LastError").Time().After(status.Get("LastSuccess").Time())
	})
	if r.secondary.Since("1.16") {
		cause = append(cause, "ACL not found")
	}

	r.secondary.Task("consul_acl_access", cannotRead).Refuses(append(cause, "is unknown")...)
	r.secondary.Task("consul_acl_sync", "{src: closed.yml, owner: us, expect: [{token: app, cannot: read, key: secret}]}").Refuses(cause...)
	r.secondary.Task("consul_acl_access", "{who_can: {access: read, key: secret}}").Holds().Has("allowed", "[]")
	r.plan("closed.yml").Exits(3, append(cause, "The state of this datacenter is unknown")...)
	r.secondary.Keyward("audit", "--strict", "--fail-on", "high").Exits(1, cause...)

	r.secondary.Env = []string{"CONSUL_HTTP_TOKEN=" + r.local}
	r.plan("open.yml").Exits(1, cause...)
	r.secondary.Keyward("export").Exits(1, cause...)
	r.secondary.Task("consul_policy", "{name: app, rules: [{key: secret, policy: read}], mgmt_token: %s}", r.local).Refuses(cause...)
	// Local tokens are there to outlast such a fault.
	r.secondary.Task("consul_token", "{name: job, local: true, mgmt_token: %s}", r.local).Converges().Warns(cause...)
}

func TestAReplicationThatStopsWithoutAnError(t *testing.T) {
	r := newReplica(t)
	r.setReplicationToken(t, "") // as after a restart of servers that do not keep their tokens
	r.drift()
	r.secondary.Task("consul_acl_access", cannotRead).Run().Fails("has stalled", "is unknown")

	r.setReplicationToken(t, r.primary.Root)
	h.Eventually(t, "the assertion to hold", func() bool { return !r.secondary.Task("consul_acl_access", cannotRead).Run().Get("failed").Bool() })
	r.secondary.Verdicts(r.app, "cannot read key secret")
}

func TestAReplicaWhosePrimaryIsFrozen(t *testing.T) {
	r := newReplica(t)
	h.Must(t, r.primary.Signal(syscall.SIGSTOP))
	r.secondary.Env = []string{"CONSUL_HTTP_TOKEN=" + r.local}
	if printed := r.plan("open.yml"); printed.Status == 0 {
		t.Errorf("the plan passes:\n%s", printed.Stdout)
	}
}

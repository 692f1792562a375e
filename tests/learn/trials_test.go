package learn_test

import (
	"fmt"
	"net/http"
)

// trial is a call for the server to judge. $ID in it is the one that the last of before returns.
type trial struct {
	call string
	// rules is how many it must need, so that a table that asks for nothing cannot pass.
	rules  int
	before []string
	// status is one besides 200 with which the call has passed the ACLs.
	status int
	since  string
}

func try(call string, rules int, before ...string) trial {
	return trial{call: call, rules: rules, before: before}
}

func (tr trial) from(release string) trial {
	tr.since = release
	return tr
}

func (tr trial) ending(status int) trial {
	tr.status = status
	return tr
}

const (
	external   = `"Node": "ext", "Address": "127.0.0.9"`
	coordinate = `PUT /v1/coordinate/update {"Node": "ext", "Coord": {"Vec": [0, 0, 0, 0, 0, 0, 0, 0], "Error": 1, "Height": 0.001}}`
	newSession = `PUT /v1/session/create {"Node": "ext", "Checks": [], "NodeChecks": []}`
	newService = `PUT /v1/agent/service/register {"ID": "tmp-1", "Name": "tmp", "Check": {"CheckID": "tmp-ttl", "TTL": "1h"}}`
	nodeCheck  = `PUT /v1/agent/check/register {"Name": "disk", "TTL": "1h"}`
	inCatalog  = `PUT /v1/catalog/register {"Node": "far", "Address": "127.0.0.8", "Service": {"ID": "job-1", "Service": "job"},
		"Checks": [{"CheckID": "job-ok", "ServiceID": "job-1", "Name": "j"}, {"CheckID": "far-ok", "Name": "f"}]}`
	bareNode  = `PUT /v1/catalog/register {"Node": "bare", "Address": "a", "NodeMeta": null, "TaggedAddresses": null}`
	newQuery  = `POST /v1/query {"Name": "stored", "Service": {"Service": "db"}}`
	intention = `POST /v1/connect/intentions {"SourceName": "UNIQUE", "DestinationName": "db", "Action": "allow"}`
)

var fixture = []string{
	"PUT /v1/kv/app/a 1", "PUT /v1/kv/app/sub/b 2",
	`PUT /v1/catalog/register {` + external + `, "Service": {"ID": "db-1", "Service": "db"}, "Check": {"CheckID": "db-ok", "ServiceID": "db-1", "Name": "d", "Status": "passing"}}`,
	`PUT /v1/catalog/register {` + external + `, "Service": {"Kind": "connect-proxy", "Service": "db-gate", "Port": 1, "Proxy": {"DestinationServiceName": "db"}}}`,
	`PUT /v1/agent/service/register {"ID": "web-1", "Name": "web", "Check": {"CheckID": "web-ttl", "TTL": "1h", "Status": "passing"}}`,
	`PUT /v1/agent/check/register {"Name": "memory", "TTL": "1h", "Status": "passing"}`,
	`PUT /v1/config {"Kind": "service-defaults", "Name": "shop", "Protocol": "http"}`,
	`PUT /v1/config {"Kind": "proxy-defaults", "Name": "global", "Config": {"protocol": "http"}}`,
	`PUT /v1/config {"Kind": "terminating-gateway", "Name": "exit", "Services": [{"Name": "db"}]}`,
	`POST /v1/query {"Name": "find-db", "Service": {"Service": "db"}}`,
	`POST /v1/query {"Name": "find-proxies", "Service": {"Service": "db", "Connect": true}}`,
	"PUT /v1/event/fire/deploy", coordinate, newSession, intention,
}

func txn(operation string) string { return "PUT /v1/txn [" + operation + "]" }

func kv(verb, key string) string { return fmt.Sprintf(`{"KV": {"Verb": %q, "Key": %q}}`, verb, key) }

var keyTrials = []trial{
	try("GET /v1/kv/app/a", 1), try("GET /v1/kv/app/absent", 1).ending(http.StatusNotFound),
	try("GET /v1/kv/app/?recurse", 1), try("GET /v1/kv/app/?keys", 1),
	try("PUT /v1/kv/new/caf%C3%A9%20x value", 1), try("PUT /v1/kv/lock?acquire=$ID", 1, newSession),
	try("DELETE /v1/kv/old/a", 1), try("DELETE /v1/kv/old/?recurse", 1),
	try(txn(kv("set", "t/a")+","+kv("delete", "t/b")+","+kv("check-not-exists", "t/c")+","+kv("delete-tree", "u/")), 4),
	try(txn(kv("get", "app/a")), 1), try(txn(kv("get-tree", "app/")), 1),
	try(txn(`{"KV": {"Verb": "check-index", "Key": "app/a", "Index": 1}}`), 1).ending(http.StatusConflict),
	try(txn(`{"Node": {"Verb": "set", "Node": {"Node": "by-txn", "Address": "127.0.0.7", "ID": "00000000-0000-4000-8000-000000000007"}}}`), 1),
	try(txn(`{"Service": {"Verb": "set", "Node": "far", "Service": {"ID": "job-1", "Service": "job"}}}`), 1, inCatalog),
	try(txn(`{"Check": {"Verb": "set", "Check": {"Node": "far", "CheckID": "far-ok", "Name": "f"}}}`), 1, inCatalog),
	try(txn(`{"Check": {"Verb": "set", "Check": {"Node": "far", "CheckID": "job-ok", "Name": "j", "ServiceID": "job-1", "ServiceName": "job"}}}`), 1, inCatalog),

	try(txn(`{"Check": {"Verb": "set", "Check": {"Node": "far", "CheckID": "job-ok", "Name": "j", "ServiceID": "job-1"}}}`), 1, inCatalog),
	try("GET /v1/kv/other/../app/a", 1), try("GET /v1/kv/app//a", 1),
	try(newSession, 1), try("PUT /v1/session/create", 1),
	try("PUT /v1/session/renew/$ID", 1, newSession), try("PUT /v1/session/destroy/$ID", 1, newSession),
	try("GET /v1/session/info/$ID", 1, newSession), try("GET /v1/session/node/ext", 1), try("GET /v1/session/list", 1),
}

var catalogTrials = []trial{
	try(`PUT /v1/catalog/register {"Node": "moving", "Address": "UNIQUE", "Service": {"Service": "job"}}`, 2, `PUT /v1/catalog/register {"Node": "moving", "Address": "a"}`),
	try(`PUT /v1/catalog/register {"Node": "far", "Address": "127.0.0.8", "Service": {"ID": "job-1", "Service": "other"}}`, 2, inCatalog),
	try(`PUT /v1/catalog/register {"Node": "far", "SkipNodeUpdate": true, "Check": {"CheckID": "c", "Name": "c", "ServiceID": "job-1"}}`, 1, inCatalog),
	try(inCatalog, 2, inCatalog),
	try(`PUT /v1/catalog/register {"Node": "bare", "Address": "a", "NodeMeta": {}, "Service": {"Service": "job"}}`, 2, bareNode),
	try(`PUT /v1/catalog/register {"Node": "bare", "Address": "a", "Locality": {"Region": "UNIQUE"}, "Service": {"Service": "job"}}`, 2, bareNode).from("1.16"),
	try("GET /v1/health/service/DB", 2), try("GET /v1/internal/ui/catalog-overview", 1).from("1.12"),
	try("GET /v1/query/find-db/execute?connect=true", 2), try("GET /v1/query/find-proxies/execute", 2),
	try(`PUT /v1/catalog/deregister {"Node": "far", "ServiceID": "job-1"}`, 1, inCatalog),
	try(`PUT /v1/catalog/deregister {"Node": "far", "CheckID": "job-ok"}`, 1, inCatalog),
	try(`PUT /v1/catalog/deregister {"Node": "far"}`, 1, inCatalog),
	try("GET /v1/catalog/datacenters", 0), try("GET /v1/catalog/nodes", 1), try("GET /v1/catalog/services", 1),
	try("GET /v1/catalog/service/db", 2), try("GET /v1/catalog/node/ext", 2), try("GET /v1/catalog/node-services/ext", 2),
	try("GET /v1/catalog/gateway-services/exit", 1),
	try("GET /v1/health/node/ext", 2), try("GET /v1/health/checks/db", 2), try("GET /v1/health/service/db?passing", 2), try("GET /v1/health/state/passing", 2),
	try("GET /v1/catalog/connect/db", 3), try("GET /v1/health/connect/db", 3),
	try("GET /v1/coordinate/datacenters", 0), try("GET /v1/coordinate/nodes?filter=", 1), try("GET /v1/coordinate/node/ext", 1), try(coordinate, 1),
	try("GET /v1/internal/ui/nodes", 2), try("GET /v1/internal/ui/node/ext", 2).ending(http.StatusNotFound),

	try("GET /v1/query", 1), try(`POST /v1/query {"Name": "made", "Service": {}}`, 1).ending(http.StatusInternalServerError),
	try("GET /v1/query/$ID", 1, newQuery), try("DELETE /v1/query/$ID", 1, newQuery),
	try(`PUT /v1/query/$ID {"Name": "renamed", "Service": {}}`, 2, newQuery).ending(http.StatusInternalServerError),
	try("GET /v1/query/find-db/explain", 1), try("GET /v1/query/find-db/execute", 2),
}

var agentTrials = []trial{
	try("GET /v1/agent/self", 1), try("GET /v1/agent/metrics", 1), try("GET /v1/agent/monitor?loglevel=trace", 1), try("GET /v1/agent/host", 1),
	try("GET /v1/agent/version", 0).from("1.16"), try("GET /v1/agent/members", 1),
	try(`PUT /v1/agent/token/replication {"Token": ""}`, 1),
	try("PUT /v1/agent/join/%5B", 1).ending(http.StatusInternalServerError), try("PUT /v1/agent/maintenance?enable=false", 1),
	try("GET /v1/agent/services", 1), try("GET /v1/agent/checks", 2), try("GET /v1/agent/service/web-1", 1),
	try("GET /v1/agent/health/service/id/web-1", 1), try("GET /v1/agent/health/service/name/web", 1),
	try(newService, 1), try(`PUT /v1/agent/service/register {"ID": "tmp-1", "Name": "successor"}`, 2, newService),
	try(`PUT /v1/agent/service/register {"name": "api", "port": 1, "connect": {"sidecar_service": {"port": 2}}}`, 2),
	try(`PUT /v1/agent/service/register {"Name": "front", "Port": 1, "Connect": {"SidecarService": {"Port": 2, "Proxy": {"DestinationServiceName": "back"}}}}`, 3),
	try(`PUT /v1/agent/service/register {"Name": "gate", "Kind": "connect-proxy", "Port": 1, "Proxy": {"DestinationServiceName": "api"}}`, 2),
	try("PUT /v1/agent/service/deregister/tmp-1", 1, newService), try("PUT /v1/agent/service/maintenance/tmp-1?enable=true", 1, newService),
	try(nodeCheck, 1), try(`PUT /v1/agent/check/register {"Name": "more", "TTL": "1h", "ServiceID": "tmp-1"}`, 1, newService),
	try("PUT /v1/agent/check/deregister/disk", 1, nodeCheck), try("PUT /v1/agent/check/pass/tmp-ttl", 1, newService),
	try("PUT /v1/agent/check/warn/disk", 1, nodeCheck), try("PUT /v1/agent/check/fail/tmp-ttl", 1, newService),
	try(`PUT /v1/agent/check/update/tmp-ttl {"Status": "passing"}`, 1, newService),
	try("GET /v1/event/list", 1), try("GET /v1/event/list?name=deploy", 1), try("PUT /v1/event/fire/restart", 1),
	try("PUT /v1/agent/reload", 1), // it makes this agent forget its services
}

const exact = "/v1/connect/intentions/exact?source=web&destination=cache"

var meshTrials = []trial{
	try("GET /v1/agent/connect/ca/roots", 0), try("GET /v1/connect/ca/roots", 0), try("GET /v1/agent/connect/ca/leaf/leaf", 1),
	try(`POST /v1/agent/connect/authorize {"Target": "db", "ClientCertURI": "spiffe://a.consul/ns/default/dc/dc1/svc/web"}`, 1),
	try("GET /v1/connect/ca/configuration", 1), try(`PUT /v1/connect/ca/configuration {"Provider": "consul", "Config": {"LeafCertTTL": "72h", "IntermediateCertTTL": "8760h"}}`, 1),
	try("GET /v1/discovery-chain/db", 1), try("POST /v1/discovery-chain/db {}", 1),
	try("GET /v1/connect/intentions", 1), try(intention, 1),
	try("GET /v1/connect/intentions/match?by=destination&name=db", 1), try("GET /v1/connect/intentions/check?source=web&destination=db", 1),
	try("GET /v1/connect/intentions/$ID", 1, intention), try("DELETE /v1/connect/intentions/$ID", 1, intention),
	try(`PUT /v1/connect/intentions/$ID {"SourceName": "UNIQUE", "DestinationName": "db", "Action": "deny"}`, 1, intention),
	try("PUT "+exact+` {"Action": "allow"}`, 1).from("1.9"), try("GET "+exact, 1).from("1.9"), try("DELETE "+exact, 1).from("1.9"),

	try("GET /v1/config/service-defaults", 1), try("GET /v1/config/service-defaults/shop", 1), try("GET /v1/config/proxy-defaults/global", 0),
	try("GET /v1/config/terminating-gateway/exit", 1), try("DELETE /v1/config/service-defaults/gone", 1),
	try(`PUT /v1/config {"Kind": "service-defaults", "Name": "cart", "Protocol": "http"}`, 1),
	try(`PUT /v1/config {"Kind": "proxy-defaults", "Name": "global", "Config": {"protocol": "http"}}`, 1),
	try(`PUT /v1/config {"Kind": "service-resolver", "Name": "cart", "Failover": {"*": {"Service": "spare"}}}`, 2),
	try(`PUT /v1/config {"Kind": "service-resolver", "Name": "far", "Failover": {"*": {"Targets": [{"Service": "x", "Peer": "p"}]}}}`, 1).from("1.14"),
	try(`PUT /v1/config {"Kind": "service-resolver", "Name": "old", "Redirect": {"Service": "shop"}}`, 2),
	try(`PUT /v1/config {"Kind": "service-splitter", "Name": "split", "Splits": [{"Weight": 50, "Service": "a"}, {"Weight": 50, "Service": "b"}]}`, 3),
	try(`PUT /v1/config {"Kind": "service-router", "Name": "routed", "Routes": [{"Destination": {"Service": "a"}}]}`, 2),
	try(`PUT /v1/config {"Kind": "ingress-gateway", "Name": "entry"}`, 1), try(`PUT /v1/config {"Kind": "terminating-gateway", "Name": "other"}`, 1),
	try(`PUT /v1/config {"Kind": "service-intentions", "Name": "queue", "Sources": [{"Name": "web", "Action": "allow"}]}`, 1).from("1.9"),
	try("GET /v1/config/service-intentions/queue", 1).from("1.9"), try(`PUT /v1/config {"Kind": "mesh"}`, 1).from("1.11"), try("GET /v1/config/mesh/mesh", 0).from("1.11"),
	try("GET /v1/peerings", 1).from("1.14"), try("GET /v1/peering/none", 1).from("1.14").ending(http.StatusNotFound), try("DELETE /v1/peering/none", 1).from("1.14"),
}

var operatorTrials = []trial{
	try("GET /v1/status/leader", 0), try("GET /v1/status/peers", 0), try("GET /v1/snapshot", 1),
	try("GET /v1/operator/raft/configuration", 1), try("GET /v1/operator/autopilot/configuration", 1),
	try(`PUT /v1/operator/autopilot/configuration {"MaxTrailingLogs": 250, "LastContactThreshold": "200ms", "ServerStabilizationTime": "10s"}`, 1),
	try("GET /v1/operator/autopilot/health", 1).ending(http.StatusTooManyRequests), try("GET /v1/operator/autopilot/state", 1).from("1.9"),
	try("GET /v1/operator/usage", 1).from("1.15"), try("GET /v1/operator/keyring", 1),
	try(`POST /v1/operator/keyring {"Key": "`+gossipKey+`"}`, 1), try(`PUT /v1/operator/keyring {"Key": "`+gossipKey+`"}`, 1),
	try(`DELETE /v1/operator/keyring {"Key": "A`+gossipKey[1:]+`"}`, 1),
	try("GET /v1/acl/replication", 0), try("GET /v1/acl/token/self", 0), try("POST /v1/internal/acl/authorize []", 0),
}

func aclTrials(issuerKey string) (list []trial) {
	config := fmt.Sprintf(`"Type": "jwt", "Config": {"JWTValidationPubKeys": [%q]}`, issuerKey)
	method := `PUT /v1/acl/auth-method {"Name": "sso", ` + config + "}"
	const rule = `{"AuthMethod": "sso", "BindType": "service", "BindName": "web"}`
	for _, kind := range []struct{ one, all, body string }{
		{"policy", "policies", `{"Name": "pUNIQUE"}`}, {"role", "roles", `{"Name": "rUNIQUE"}`}, {"token", "tokens", "{}"}, {"binding-rule", "binding-rules", rule},
	} {
		create := "PUT /v1/acl/" + kind.one + " " + kind.body
		list = append(list, try("GET /v1/acl/"+kind.all, 1), try(create, 1, method), try("GET /v1/acl/"+kind.one+"/$ID", 1, create),
			try("PUT /v1/acl/"+kind.one+"/$ID "+kind.body, 1, create), try("DELETE /v1/acl/"+kind.one+"/$ID", 1, create))
	}
	return append(list, try("GET /v1/acl/auth-methods", 1), try(method, 1), try("GET /v1/acl/auth-method/sso", 1),
		try("PUT /v1/acl/auth-method/sso {"+config+"}", 1), try("DELETE /v1/acl/auth-method/sso", 1, method))
}

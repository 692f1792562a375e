# GNU General Public License v3.0+ (see LICENSE)
# Generated from the option schema by make generate; do not edit.

from __future__ import annotations

DOCUMENTATION = r"""
attributes:
  action_group:
    description: The module takes defaults from its action groups.
    membership:
      - keyward.consul.consul
      - keyward.consul.all
    support: full
  async:
    description: The task can run in the background.
    support: full
  check_mode:
    description: Check mode predicts the real run, and writes nothing.
    support: full
  diff_mode:
    description: The diff shows what changes, without secrets.
    support: full
author: Keyward contributors (!UNKNOWN)
description:
  - Works out each token's effective access, and names the rule that decides. It changes nothing.
  - Access that cannot be evaluated is reported as unknown, and it fails an assertion.
  - With O(estate), O(src) or O(project), the module evaluates the objects that are listed there, and it needs no
      server.
module: consul_acl_access
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older
      releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task
      makes is always visible in its result.'
  - The host needs no Python, except with C(async). Ansible keeps the result of such a job on the host's disk, so have
      a secret written to C(secret_file).
  - C(module_defaults) can give it the connection options through C(group/keyward.consul.consul) or
      C(group/keyward.consul.all).
options:
  ca_path:
    description: A file of CA certificates, or a folder of such files. It falls back on E(CONSUL_CACERT) and
      E(CONSUL_CAPATH).
    type: path
  client_cert:
    description: The file with the certificate for mutual TLS. It falls back on E(CONSUL_CLIENT_CERT).
    type: path
  client_key:
    description: The file with that certificate's key. It falls back on E(CONSUL_CLIENT_KEY).
    type: path
  consul_version:
    description: The servers' release, such as C("1.16.4") or C("1.20"). If it is omitted, Keyward asks the servers,
      and without a server it assumes that it can be any, so an answer on which releases differ is unknown.
    type: str
    version_added: 1.1.0
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
    type: str
  default_intention_policy:
    choices:
      - allow
      - deny
    description: What the servers do with a connection that no intention decides. If it is omitted, Keyward asks the
      servers, and without a server it assumes the default policy.
    type: str
    version_added: 2.0.0
  default_policy:
    choices:
      - allow
      - deny
    description: The servers' default policy. If it is omitted, Keyward asks the servers, and without a server it
      assumes V(deny).
    type: str
  enable_key_list_policy:
    description: Whether the servers have this setting, without which C(read) is enough to list keys. If it is
      omitted, Keyward asks the servers, and without a server it assumes V(false).
    type: bool
    version_added: 1.1.0
  estate:
    description: The input of C(consul_acl_sync), which is evaluated in place of a server's objects.
    type: dict
  expect:
    description: Assertions about access, and about connections. An assertion about a prefix must hold for every name
      under it. The task fails if one does not hold, or if its answer is unknown.
    elements: dict
    suboptions:
      agent:
        description: The name of one agent.
        type: str
      agent_node:
        description: The node name of the agent that is called, which some calls need a rule for. If it is omitted,
          Keyward asks the agent.
        type: str
        version_added: 1.1.0
      agent_prefix:
        description: Every agent whose name starts with this.
        type: str
      can:
        choices:
          - read
          - list
          - write
        description: The access that the token must have.
        type: str
      can_call:
        description: A call, such as C(GET /v1/health/service/db), that must work in full. It takes the place of
          O(expect.can).
        type: str
        version_added: 1.1.0
      can_connect:
        description: The service, or with C("*") each, that the source must be able to connect to. With
          O(expect.only), no service except those listed may, and one of a peer is listed as C(peer:PEER/NAME).
        type: str
        version_added: 2.0.0
      cannot:
        choices:
          - read
          - list
          - write
        description: The access that the token must not have.
        type: str
      cannot_call:
        description: A call that must be refused, or give no row. It takes the place of O(expect.cannot).
        type: str
        version_added: 1.1.0
      cannot_connect:
        description: The service, or with C("*") each, that must refuse the source.
        type: str
        version_added: 2.0.0
      data:
        description: The body of the call, as JSON text or as data.
        type: raw
        version_added: 1.1.0
      event:
        description: The name of one event.
        type: str
      event_prefix:
        description: Every event whose name starts with this.
        type: str
      intention:
        description: The name of one intention.
        type: str
      intention_prefix:
        description: Every intention whose name starts with this.
        type: str
      key:
        description: The name of one key.
        type: str
      key_prefix:
        description: Every key whose name starts with this.
        type: str
      node:
        description: The name of one node.
        type: str
      node_prefix:
        description: Every node whose name starts with this.
        type: str
      only:
        description: Asserts that no token except these has the access in O(expect.can). It takes the place of
          O(expect.token). C(login:NAME) stands for all logins to an auth method, and C(issuer:NAME) for all tokens of
          an issuer.
        elements: str
        type: list
      peer:
        description: The peered cluster that the source is in. If it is omitted, the source is in this cluster.
        type: str
        version_added: 2.0.0
      query:
        description: The name of one query.
        type: str
      query_prefix:
        description: Every query whose name starts with this.
        type: str
      resource:
        choices:
          - acl
          - operator
          - keyring
          - mesh
          - peering
        description: A resource that has no names.
        type: str
      role:
        description: Makes the assertion about a token that has this role and nothing else. It takes the place of
          O(expect.token).
        type: str
        version_added: 1.1.0
      service:
        description: The name of one service.
        type: str
      service_prefix:
        description: Every service whose name starts with this.
        type: str
      session:
        description: The name of one session.
        type: str
      session_prefix:
        description: Every session whose name starts with this.
        type: str
      source:
        description: Makes the assertion about the connections of a service, or with C("*") about those of each.
        type: str
        version_added: 2.0.0
      token:
        description: The name, description or accessor of a token, or C(tokenless) for requests without one.
        type: str
    type: list
  explain:
    description: Says what becomes of an HTTP call that is made with some token, and why. The task does not make the
      call.
    suboptions:
      agent_node:
        description: The node name of the agent that is called, which some calls need a rule for. If it is omitted,
          Keyward asks the agent.
        type: str
      call:
        description: The method and the path, such as C(GET /v1/health/service/db), or C(DNS) and a name.
        required: true
        type: str
      data:
        description: The body of the call, as JSON text or as data.
        type: raw
      token:
        description: The name, description or accessor of the token, or C(tokenless).
        required: true
        type: str
    type: dict
    version_added: 1.1.0
  headers:
    description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as
      secrets.
    type: dict
    version_added: 1.1.0
  host:
    description: The agent's host, or a complete address such as C(unix:///run/consul.sock). It falls back on
      E(CONSUL_HTTP_ADDR), and then on C(localhost).
    type: str
  login:
    description: A login to an auth method, whose token the task acts with in place of O(mgmt_token). The task always
      logs out again.
    suboptions:
      auth_method:
        description: The auth method to log in to.
        required: true
        type: str
      bearer_token:
        description: The proof of identity that the auth method takes, such as a JWT.
        type: str
      bearer_token_file:
        description: The file that holds the bearer token.
        type: path
    type: dict
    version_added: 1.1.0
  mgmt_token:
    aliases:
      - token
    description: The secret of the token that the task acts with. It falls back on E(CONSUL_HTTP_TOKEN_FILE), and then
      on E(CONSUL_HTTP_TOKEN).
    type: str
  namespace:
    description: The Enterprise namespace. It falls back on E(CONSUL_NAMESPACE).
    type: str
  partition:
    description: The Enterprise partition. It falls back on E(CONSUL_PARTITION).
    type: str
  port:
    description: The agent's port. It falls back on E(CONSUL_HTTP_ADDR), and then on V(8500).
    type: int
  project:
    description: A project file on the controller, such as C(keyward.yml). It takes the place of O(src), of the task's
      lists, and of the options that it has as keys.
    type: path
    version_added: 2.0.0
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on E(CONSUL_HTTP_ADDR) and E(CONSUL_HTTP_SSL), and then on V(http).
    type: str
  show:
    description: The name, description or accessor of a token whose merged rules are to be returned.
    type: str
  src:
    description: A YAML or JSON file on the controller that has the keys of an estate, whose lists add to those in the
      task. It can also be a folder of such files, or a list of files and folders. A file may be encrypted with
      ansible-vault. It is not templated, and it loads far faster than a large task.
    type: raw
  strict:
    default: false
    description: Whether an indirect way fails an assertion, and does not only draw a warning. For a C(cannot), that
      is the token being an administrator, or for C(anonymous) the agent's default token. For an C(only), it is any
      administrator, login, issuer or request without a token.
    type: bool
    version_added: 1.1.0
  timeout:
    default: 60
    description: How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing. If
      it is omitted, the task waits for any number of other runs, as long as none of them takes longer than the
      default.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. It falls back on E(CONSUL_TLS_SERVER_NAME).
    type: str
  unknown_rules:
    choices:
      - fail
      - warn
    default: fail
    description: What to do about words in rule text that Consul would silently ignore. V(warn) stores them unchanged.
    type: str
  url:
    description: The agent's address, as C(HOST:PORT) or C(SCHEME://HOST:PORT). O(host), O(port) and O(scheme) win
      over its parts, and it wins over E(CONSUL_HTTP_ADDR).
    type: str
    version_added: 2.0.0
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on E(CONSUL_HTTP_SSL_VERIFY), and then on
      V(true).
    type: bool
  who_can:
    description: Finds the tokens that have an access. For a prefix, access to one name under it is enough.
    suboptions:
      access:
        choices:
          - read
          - list
          - write
          - connect
        description: The access to ask about. V(connect) goes with O(who_can.service).
        required: true
        type: str
      agent:
        description: The name of one agent.
        type: str
      agent_prefix:
        description: Every agent whose name starts with this.
        type: str
      event:
        description: The name of one event.
        type: str
      event_prefix:
        description: Every event whose name starts with this.
        type: str
      intention:
        description: The name of one intention.
        type: str
      intention_prefix:
        description: Every intention whose name starts with this.
        type: str
      key:
        description: The name of one key.
        type: str
      key_prefix:
        description: Every key whose name starts with this.
        type: str
      node:
        description: The name of one node.
        type: str
      node_prefix:
        description: Every node whose name starts with this.
        type: str
      query:
        description: The name of one query.
        type: str
      query_prefix:
        description: Every query whose name starts with this.
        type: str
      resource:
        choices:
          - acl
          - operator
          - keyring
          - mesh
          - peering
        description: A resource that has no names.
        type: str
      service:
        description: The name of one service.
        type: str
      service_prefix:
        description: Every service whose name starts with this.
        type: str
      session:
        description: The name of one session.
        type: str
      session_prefix:
        description: Every session whose name starts with this.
        type: str
    type: dict
seealso:
  - module: keyward.consul.consul_acl_audit
  - module: keyward.consul.consul_acl_sync
short_description: Ask who can do what in Consul, and assert it
"""

EXAMPLES = r"""
- name: Find who may write a key
  keyward.consul.consul_acl_access:
    who_can: {access: write, key: app/web/config}

- name: Find out why an answer is empty
  keyward.consul.consul_acl_access:
    explain: {token: web, call: GET /v1/health/service/db}

- name: Assert what matters
  keyward.consul.consul_acl_access:
    expect:
      - {token: web, can: read, key: app/web/config}
      - {token: anonymous, cannot: read, key_prefix: secret/}
      - {token: web, cannot: write, resource: acl}
"""

RETURN = r"""
allowed:
  contains:
    accessor_id:
      description: Its accessor. It is null without a server.
      type: str
    everywhere:
      description: For a prefix, whether the token has the access on all of it.
      type: bool
    example:
      description: For a prefix, a name to which that applies.
      type: str
    name:
      description: The token's name, or else its description.
      type: str
    poses_as:
      description: For C(connect), an admitted service whose certificate it can get. It is null if it can only rewrite
        the intentions.
      type: str
    reason:
      description: The deciding rule, and where it comes from.
      type: str
  description: The tokens that have the access.
  elements: dict
  returned: who_can is given
  sample:
    - accessor_id: 00000000-0000-4000-8000-000000000000
      name: web
      reason: allowed by key "a" { policy = "write" } in policy "web"
  type: list
default_policy:
  description: The default policy that the answers assume. It is V(allow) or V(deny), or RV(unknown) if it could not
    be learned.
  returned: success
  sample: deny
  type: str
effective:
  description: The token's merged rules, as a list of typed rules.
  returned: show is given
  sample:
    - key_prefix: app/
      policy: read
  type: list
fix:
  description: The least typed rules that, added to the token, would let the call work in full.
  returned: explain is given
  sample:
    - node_prefix: ""
      policy: read
  type: list
  version_added: 1.1.0
indirect:
  contains:
    accessor_id:
      description: An administrator's accessor.
      type: str
    auth_method:
      description: The auth method of the logins.
      type: str
    certain:
      description: It is false if the access is unknown.
      type: bool
    conditions:
      description: What must be true of a login. Without any, all are meant.
      type: list
    name:
      description: What the list of an C(only) would call it.
      type: str
    reason:
      description: The deciding rule, and where it comes from.
      type: str
    way:
      description: It is C(administrator), O(login), C(issuer) or C(tokenless).
      type: str
  description: The other ways to the access.
  elements: dict
  returned: who_can is given
  sample:
    - auth_method: ci
      certain: true
      conditions: []
      name: login:ci
      reason: write key "a" is allowed by key "a" { policy = "write" } in role "web", policy "web"
      way: login
  type: list
  version_added: 1.1.0
needs:
  contains:
    access:
      description: The level.
      type: str
    name:
      description: The name, or the prefix.
      type: str
    prefix:
      description: Whether it is needed on every name under RV(needs.name).
      type: bool
    reason:
      description: The deciding rule, and where it comes from.
      type: str
    resource:
      description: The resource.
      type: str
    shortfall:
      description: The outcome without it, which is C(denied) or C(filtered).
      type: str
    verdict:
      description: For this token, it is RV(allowed), C(denied) or RV(unknown).
      type: str
  description: What the call needs.
  elements: dict
  returned: explain is given
  sample:
    - access: read
      name: ""
      prefix: true
      reason: denied by the default policy
      resource: node
      shortfall: filtered
      verdict: denied
  type: list
  version_added: 1.1.0
no_token:
  description: It is true if the token is the one of requests without a token, and must not get the rules in RV(fix).
    Those are then the rules for a new token of the client's own.
  returned: explain is given
  sample: false
  type: bool
  version_added: 1.2.0
outcome:
  description: What becomes of the call. It is RV(allowed), C(denied), RV(unknown), or C(filtered) for a success with
    rows left out.
  returned: explain is given
  sample: filtered
  type: str
  version_added: 1.1.0
overrides:
  description: A sentence for each deny that the fix would override, or that would have to be removed.
  returned: explain is given
  sample: []
  type: list
  version_added: 1.1.0
reason:
  description: Why the call has that outcome.
  returned: explain is given
  sample: it needs to read all nodes, which is denied by the default policy
  type: str
  version_added: 1.1.0
services:
  contains:
    destination:
      description: The service that it connects to, or V(*).
      type: str
    except:
      description: The services that a V(*) does not stand for, if any.
      type: list
    peer:
      description: The peer that it is in, if any.
      type: str
    reason:
      description: The deciding intention.
      type: str
    source:
      description: The service that connects, or V(*).
      type: str
    verdict:
      description: It is RV(allowed), RV(unknown), or C(partial) for some requests.
      type: str
  description: The services that the intentions admit.
  elements: dict
  returned: who_can asks about connect
  sample:
    - destination: db
      reason: allowed by intention "web => db"
      source: web
      verdict: allowed
  type: list
  version_added: 2.0.0
unknown:
  description: The tokens whose access cannot be evaluated completely, in the same form as RV(allowed).
  returned: who_can or show is given
  sample: []
  type: list
"""

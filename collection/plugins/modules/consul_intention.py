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
  - Creates, updates or removes the intention of one source for one destination. It needs Consul 1.9 or later.
  - The other sources of that destination stay as they are, even if somebody writes them at the same time.
  - The task's token needs only C(intentions = "write") on the destination.
module: consul_intention
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older
      releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task
      makes is always visible in its result.'
  - The host needs no Python, except with C(async). Ansible keeps the result of such a job on the host's disk, so have
      a secret written to C(secret_file).
  - C(module_defaults) can give it the connection options through C(group/keyward.consul.consul) or
      C(group/keyward.consul.all).
options:
  action:
    choices:
      - allow
      - deny
    description: What becomes of the connection.
    type: str
  adopt:
    default: false
    description: Whether to write to a destination whose intentions the legacy API has made, as Terraform's
      C(consul_intention) does. That API can then no longer change them.
    type: bool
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
  description:
    description: What the intention is for. If it is omitted, it keeps its live value, unless the estate is
      authoritative.
    type: str
  destination:
    description: The service that it connects to, or C("*") for every service.
    required: true
    type: str
  headers:
    description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as
      secrets.
    type: dict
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
  peer:
    description: The peered cluster that the source is in. If it is omitted, the source is in this cluster.
    type: str
  permissions:
    description: Rules for single HTTP requests, in place of O(action). The first that matches decides, and if none
      does, the cluster's default does.
    elements: dict
    suboptions:
      action:
        choices:
          - allow
          - deny
        description: What becomes of a request that matches.
        required: true
        type: str
      http:
        description: The requests that match. They must have the path, every header and one of the methods.
        required: true
        suboptions:
          header:
            aliases:
              - headers
            description: The headers. Each has a name, and one of V(present), C(exact), C(prefix), C(suffix),
              C(contains) and C(regex).
            elements: dict
            suboptions:
              contains:
                description: A part of the value. It needs Consul 1.20.1.
                type: str
              exact:
                description: The whole value.
                type: str
              ignore_case:
                description: Whether case makes no difference. It needs Consul 1.20.1.
                type: bool
              invert:
                description: Whether the other requests match instead.
                type: bool
              name:
                description: The name of the header.
                required: true
                type: str
              prefix:
                description: How the value starts.
                type: str
              present:
                description: Whether any value will do.
                type: bool
              regex:
                description: A regular expression for the whole value.
                type: str
              suffix:
                description: How the value ends.
                type: str
            type: list
          methods:
            description: The methods, such as C(GET). If there are none, any will do.
            elements: str
            type: list
          path_exact:
            description: The whole path, without the query.
            type: str
          path_prefix:
            description: How the path starts.
            type: str
          path_regex:
            description: A regular expression for the whole path.
            type: str
        type: dict
      jwt:
        description: The JWT that a request must carry. It needs Consul 1.16.
        suboptions:
          providers:
            description: The providers, of which one must accept the JWT.
            elements: dict
            suboptions:
              name:
                description: The name of a C(jwt-provider) config entry.
                required: true
                type: str
              verify_claims:
                description: The claims that the JWT must have.
                elements: dict
                suboptions:
                  path:
                    description: The keys that lead to the claim.
                    elements: str
                    type: list
                  value:
                    description: Its value.
                    type: str
                type: list
            type: list
        type: dict
    type: list
  port:
    description: The agent's port. It falls back on E(CONSUL_HTTP_ADDR), and then on V(8500).
    type: int
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on E(CONSUL_HTTP_ADDR) and E(CONSUL_HTTP_SSL), and then on V(http).
    type: str
  source:
    description: The service that connects, or C("*") for every service.
    required: true
    type: str
  state:
    choices:
      - present
      - absent
    default: present
    description: Whether the object should exist.
    type: str
  timeout:
    default: 60
    description: How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing. If
      it is omitted, the task waits for any number of other runs, as long as none of them takes longer than the
      default.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. It falls back on E(CONSUL_TLS_SERVER_NAME).
    type: str
  url:
    description: The agent's address, as C(HOST:PORT) or C(SCHEME://HOST:PORT). O(host), O(port) and O(scheme) win
      over its parts, and it wins over E(CONSUL_HTTP_ADDR).
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on E(CONSUL_HTTP_SSL_VERIFY), and then on
      V(true).
    type: bool
seealso:
  - module: keyward.consul.consul_acl_sync
  - module: keyward.consul.consul_acl_access
short_description: Say whether one service of a Consul mesh may connect to another
version_added: 2.0.0
"""

EXAMPLES = r"""
- name: Let web connect to db
  keyward.consul.consul_intention:
    source: web
    destination: db
    action: allow
- name: Let web read from api, which speaks HTTP
  keyward.consul.consul_intention:
    source: web
    destination: api
    permissions:
      - {action: allow, http: {path_prefix: /v1/, methods: [GET]}}
- name: Refuse every other connection
  keyward.consul.consul_intention:
    source: "*"
    destination: "*"
    action: deny
"""

RETURN = r"""
connection_changes:
  contains:
    after:
      description: The verdict after it.
      type: str
    before:
      description: The verdict before the change. It is C(allowed), C(denied), C(unknown), or C(partial) for some
        requests.
      type: str
    destination:
      description: The service that it connects to, or V(*).
      type: str
    direction:
      description: It is C(gains), C(loses) or C(unknown).
      type: str
    except:
      description: The connections that a V(*) does not stand for, if any, each with RV(connection_changes.source) and
        RV(connection_changes.destination).
      type: list
    peer:
      description: The peer that it is in, if any.
      type: str
    source:
      description: The service that connects, or V(*).
      type: str
    text:
      description: The change in one line.
      type: str
  description: Which connections between services open or close. No connection is in two elements.
  elements: dict
  returned: success, a refusal, or a failure after a write
  sample:
    - after: allowed
      before: denied
      destination: db
      direction: gains
      source: web
      text: service web GAINS connections to db
  type: list
intention:
  description: The intention as an estate would list it. It is null if there is none.
  returned: success
  sample:
    action: allow
    destination: db
    source: web
  type: dict
operation:
  description: What was done, which is C(create), C(update) or C(remove).
  returned: changed
  sample: create
  type: str
refused:
  description: It is true if a guard stopped the plan before any write. The other results then say what it would have
    done.
  returned: a refusal
  sample: true
  type: bool
"""

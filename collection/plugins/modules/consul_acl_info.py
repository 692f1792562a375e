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
  - Returns a cluster's ACL objects, which we call its estate, in the form that C(consul_acl_sync) takes.
  - It changes nothing.
  - It leaves out built-in policies, the tokens of logins, and the task's own O(mgmt_token). With O(details),
      a further result lists every token.
  - A legacy token comes with a policy C(legacy-ACCESSOR) that has the meaning of its rules. Syncing the two upgrades
      the token in place.
module: consul_acl_info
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
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
    type: str
  details:
    default: false
    description: Whether to return RV(tokens) too, which also has those of logins and the task's own. O(filter)
      applies to it.
    type: bool
    version_added: 1.1.0
  filter:
    description: A go-bexpr expression that selects elements by their fields, their C(kind) and their C(owner). It may
      use C(and), C(or) and C(not).
    type: str
  headers:
    description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as
      secrets.
    type: dict
    version_added: 1.1.0
  host:
    description: The agent's host, or a complete address such as C(unix:///run/consul.sock). It falls back on
      E(CONSUL_HTTP_ADDR), and then on C(localhost).
    type: str
  kinds:
    choices:
      - policies
      - roles
      - tokens
      - auth_methods
      - binding_rules
    description: The lists to fill. If it is omitted, all five are filled.
    elements: str
    type: list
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
  older_than:
    description: Limits the result RV(tokens) to those that were created longer ago than this, such as V(30d). It
      needs O(details).
    type: str
    version_added: 1.1.0
  partition:
    description: The Enterprise partition. It falls back on E(CONSUL_PARTITION).
    type: str
  port:
    description: The agent's port. It falls back on E(CONSUL_HTTP_ADDR), and then on V(8500).
    type: int
  return_secrets:
    default: false
    description: Whether to include the secrets of tokens and the credentials of auth methods.
    type: bool
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on E(CONSUL_HTTP_ADDR) and E(CONSUL_HTTP_SSL), and then on V(http).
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
    version_added: 2.0.0
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on E(CONSUL_HTTP_SSL_VERIFY), and then on
      V(true).
    type: bool
seealso:
  - module: keyward.consul.consul_acl_sync
  - module: keyward.consul.consul_acl_audit
short_description: List, filter and export a Consul ACL estate
"""

EXAMPLES = r"""
- name: Find the tokens of no owner that have the role web
  keyward.consul.consul_acl_info:
    kinds: [tokens]
    filter: owner == "" and "web" in roles

- name: Find the tokens of logins that are more than a month old
  keyward.consul.consul_acl_info:
    kinds: []
    details: true
    older_than: 30d
    filter: auth_method != ""
"""

RETURN = r"""
estate:
  contains:
    auth_methods:
      description: The auth methods.
      type: list
    binding_rules:
      description: The binding rules.
      type: list
    policies:
      description: The policies.
      type: list
    roles:
      description: The roles.
      type: list
    tokens:
      description: The tokens.
      type: list
  description: The objects, as C(consul_acl_sync) takes them.
  returned: success
  sample:
    auth_methods: []
    binding_rules: []
    policies:
      - name: web
        rules:
          - policy: write
            service: web
    roles: []
    tokens:
      - name: web
        policies:
          - web
  type: dict
tokens:
  contains:
    accessor_id:
      description: Its accessor.
      type: str
    auth_method:
      description: The auth method whose login made it, if any.
      type: str
    caller:
      description: Whether it is the task's own token.
      type: bool
    created:
      description: When it was made. It is null for a legacy token.
      type: str
    description:
      description: Its description.
      type: str
    expires:
      description: When it expires. It is null if it does not.
      type: str
    local:
      description: Whether it is valid in one datacenter only.
      type: bool
    name:
      description: Its name, which may be empty.
      type: str
    owner:
      description: The owner of the sync that manages it, if any.
      type: str
  description: Every token that passes the filters, with its links and without its secret.
  elements: dict
  returned: details is true
  sample:
    - accessor_id: 00000000-0000-4000-8000-000000000000
      auth_method: ci
      caller: false
      created: "2026-01-31T12:00:00Z"
      description: token created via login
      expires: null
      local: true
      name: ""
      owner: ""
      roles:
        - web
  type: list
  version_added: 1.1.0
"""

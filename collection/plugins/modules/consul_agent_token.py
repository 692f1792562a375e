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
  - Sets one of the agent's own tokens, under the name that the agent's release uses for it.
  - Consul shows only the V(default) token. For the others, give O(data_dir), or else every run writes and reports
      a change.
  - An agent keeps the token over a restart only if it has C(acl.enable_token_persistence).
module: consul_agent_token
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
  data_dir:
    description: The agent's data folder on the host that runs the task. The task compares the secret with the tokens
      that the agent has persisted there.
    type: path
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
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
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on E(CONSUL_HTTP_ADDR) and E(CONSUL_HTTP_SSL), and then on V(http).
    type: str
  secret_id:
    description: The token's secret. It is required, except that check mode accepts null, and the placeholder for
      a token that has yet to be made.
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
  type:
    choices:
      - default
      - agent
      - replication
      - recovery
      - config_file_service_registration
      - dns
    description: What the agent uses the token for. V(config_file_service_registration) needs Consul 1.15, and V(dns)
      needs Consul 1.17.
    required: true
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
  - module: keyward.consul.consul_token
  - module: keyward.consul.consul_acl_bootstrap
short_description: Hand a token to a running Consul agent
"""

EXAMPLES = r"""
- name: Give the agent its default token
  keyward.consul.consul_agent_token:
    type: default
    secret_id: "{{ web.token.SecretID }}"
"""

RETURN = r"""
compared:
  description: Whether the agent's present token could be read. If it could not, the task wrote regardless.
  returned: success
  sample: true
  type: bool
"""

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
  - Makes the first management token, unless the cluster has one.
  - With O(bootstrap_secret), or with a O(secret_file) from an earlier run, the task fails unless that secret works as
      a management token.
  - Before Consul 1.15, check mode cannot tell an empty cluster from a wrong secret. It then warns, and predicts
      a bootstrap.
  - The agent must be in the primary datacenter. The task makes no use of O(login).
module: consul_acl_bootstrap
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older
      releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task
      makes is always visible in its result.'
  - The host needs no Python, except with C(async). Ansible keeps the result of such a job on the host's disk, so have
      a secret written to O(secret_file).
  - C(module_defaults) can give it the connection options through C(group/keyward.consul.consul) or
      C(group/keyward.consul.all).
options:
  bootstrap_secret:
    description: The UUID that the management token gets as its secret. It works on any release.
    type: str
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
  secret_file:
    description: A file on the host that runs the task, to which the secret is written instead of being returned. It
      is a path, or a mapping with C(path), C(owner), C(group) and C(mode).
    suboptions:
      group:
        description: The name of a local group, or the number of any. If it is omitted, a file that exists keeps its
          group.
        type: str
        version_added: 1.1.0
      mode:
        description: One of C("0400"), C("0440"), C("0600") and C("0640"). If it is omitted, the file gets 0600,
          unless it already holds a secret of this token and has one of those modes.
        type: raw
        version_added: 1.1.0
      owner:
        description: The name of a local user, or the number of any. If it is omitted, a file that exists keeps its
          owner.
        type: str
        version_added: 1.1.0
      path:
        description: The file. Its folder must exist.
        required: true
        type: path
        version_added: 1.1.0
    type: raw
  state:
    choices:
      - present
      - bootstrapped
    default: present
    description: Both values mean that the cluster is to be bootstrapped.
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
  - module: keyward.consul.consul_agent_token
  - module: keyward.consul.consul_acl_sync
short_description: Bootstrap a Consul cluster's ACL system
"""

EXAMPLES = r"""
- name: Bootstrap with a secret from the vault
  keyward.consul.consul_acl_bootstrap:
    bootstrap_secret: "{{ management_secret }}"
"""

RETURN = r"""
access_changes:
  contains:
    access:
      description: The levels that change.
      type: list
    datacenters:
      description: The datacenters, unless it is for all of them.
      type: list
    direction:
      description: It is C(gains), C(loses) or C(unknown).
      type: str
    except:
      description: The names that are left out, if any, each with RV(access_changes.name) and
        RV(access_changes.prefix).
      type: list
    name:
      description: The name, or the prefix.
      type: str
    prefix:
      description: Whether the change is for every name under RV(access_changes.name).
      type: bool
    reason:
      description: Why the direction is unknown, if it is.
      type: str
    resource:
      description: The resource. It is empty if nothing can be said.
      type: str
    shared_except:
      description: A list of 100 or more further names that several changes leave out. C(list) is its number. The
        first change that has it also has its C(names), in the form of RV(access_changes.except).
      type: dict
    text:
      description: The change in one line.
      type: str
    tokens:
      description: The names of the tokens.
      type: list
  description: Who gains or loses which access. After a failure, it covers what was really written.
  elements: dict
  returned: success, a refusal, or a failure after a write
  sample:
    - access:
        - read
      direction: gains
      name: a
      prefix: false
      resource: key
      text: token web GAINS read on key "a"
      tokens:
        - web
  type: list
reset_index:
  description: The number that the file C(acl-bootstrap-reset) in the leader's data folder must hold before Consul
    bootstraps again.
  returned: Consul refused a second bootstrap
  sample: 13
  type: int
  version_added: 1.1.0
result:
  contains:
    AccessorID:
      description: Its accessor.
      type: str
    ID:
      description: The same secret.
      type: str
    SecretID:
      description: Its secret, unless that went to O(secret_file).
      type: str
  description: The management token as Consul shows it.
  returned: the task bootstrapped the cluster, even if it failed afterwards
  sample:
    AccessorID: 00000000-0000-4000-8000-000000000000
    SecretID: 00000000-0000-4000-8000-000000000000
  type: dict
"""

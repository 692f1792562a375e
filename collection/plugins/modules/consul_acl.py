# GNU General Public License v3.0+ (see LICENSE)
# Generated from the option schema by make generate; do not edit.

from __future__ import annotations

DOCUMENTATION = r"""
attributes:
  action_group:
    description: The module takes defaults from its action groups.
    membership:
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
  - Keeps a token linked to one policy of its own, which is removed when the token is.
  - The task declares all of the token's access, so links that were added by hand are removed. A task without O(rules)
      is refused if the token has any, and O(rules=[]) removes them.
  - 'In this module a bare name in a rule, such as C(key: foo), is a prefix. Add C(match: exact) to mean one name
      only.'
  - A legacy token is upgraded in place, and it keeps its secret.
module: consul_acl
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older
      releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task
      makes is always visible in its result.'
  - The host needs no Python, except with C(async). Ansible keeps the result of such a job on the host's disk, so have
      a secret written to O(secret_file).
  - C(module_defaults) can give it the connection options through C(group/keyward.consul.all).
options:
  access_changes_limit:
    description: The greatest number of elements that RV(access_changes) and the diff show, with the gains first. The
      guards and the checksum still cover them all. If it is omitted, the list is whole.
    type: int
    version_added: 1.1.0
  adopt:
    default: false
    description: Whether to take over a token that this module did not make. That is needed for one that has O(name)
      as its description, and for an administrator that O(token) names, unless it is a legacy token.
    type: bool
  allow_lockout:
    default: false
    description: Whether to go ahead with a change that takes C(acl:write) from the task's own O(mgmt_token).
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
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
    type: str
  generation:
    description: Raise this to create a new token of the same name beside the old ones, which keep getting the same
      rules. If it is omitted, the newest generation is meant.
    type: int
    version_added: 2.0.0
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
    description: The secret of the token that the task acts with. It falls back on E(CONSUL_HTTP_TOKEN_FILE), and then
      on E(CONSUL_HTTP_TOKEN).
    type: str
  name:
    description: The token's description. It identifies the token unless O(token) is given.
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
  retire_before:
    description: The generations below this one are deleted.
    type: int
    version_added: 2.0.0
  rules:
    description: The token's rules. Give a list of typed rules, text in HCL or in Consul's JSON form, or that JSON
      form as a mapping.
    suboptions:
      acl:
        description: The level for acl, which is a rule of its own.
        type: str
      agent:
        description: The name of the agent that the rule is about.
        type: str
      agent_prefix:
        description: The start of the agent names that the rule is about.
        type: str
      event:
        description: The name of the event that the rule is about.
        type: str
      event_prefix:
        description: The start of the event names that the rule is about.
        type: str
      identity:
        description: The name of the identity that the rule is about.
        type: str
      identity_prefix:
        description: The start of the identity names that the rule is about.
        type: str
      intentions:
        description: The level for the intentions of a service or identity.
        type: str
      key:
        description: The name of the key that the rule is about.
        type: str
      key_prefix:
        description: The start of the key names that the rule is about.
        type: str
      keyring:
        description: The level for keyring, which is a rule of its own.
        type: str
      match:
        description: Whether a bare name is meant as C(exact) or as a C(prefix).
        type: str
      mesh:
        description: The level for mesh, which is a rule of its own.
        type: str
      namespace:
        description: The Enterprise namespace that the rule applies in.
        type: str
      namespace_prefix:
        description: The Enterprise namespace prefix that the rule applies in.
        type: str
      node:
        description: The name of the node that the rule is about.
        type: str
      node_prefix:
        description: The start of the node names that the rule is about.
        type: str
      operator:
        description: The level for operator, which is a rule of its own.
        type: str
      partition:
        description: The Enterprise partition that the rule applies in.
        type: str
      partition_prefix:
        description: The Enterprise partition prefix that the rule applies in.
        type: str
      peering:
        description: The level for peering, which is a rule of its own.
        type: str
      policy:
        description: The level, which is C(read), C(write) or C(deny). Keys also have C(list).
        type: str
      query:
        description: The name of the query that the rule is about.
        type: str
      query_prefix:
        description: The start of the query names that the rule is about.
        type: str
      service:
        description: The name of the service that the rule is about.
        type: str
      service_prefix:
        description: The start of the service names that the rule is about.
        type: str
      session:
        description: The name of the session that the rule is about.
        type: str
      session_prefix:
        description: The start of the session names that the rule is about.
        type: str
      terminating_gateway_service:
        description: A service that a terminating gateway represents, or V(*) for all services.
        type: str
    type: raw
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
  token:
    description: The secret of the managed token, or C(anonymous). Omit it to have one made. From Consul 1.11 on,
      a new secret must be a UUID.
    type: str
  token_type:
    choices:
      - client
      - management
    default: client
    description: The type of the token. A management token may do everything, whatever its rules say.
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
seealso:
  - module: keyward.consul.consul_token
  - module: keyward.consul.consul_policy
  - module: keyward.consul.consul_acl_sync
  - module: keyward.consul.consul_acl_access
short_description: Manage a Consul token and its rules in one task
"""

EXAMPLES = r"""
- name: Give a token its rules
  keyward.consul.consul_acl:
    name: Foo access
    rules:
      - {key: foo, policy: read}
      - {service: "", policy: write}
      - {service: secret-, policy: deny}

- name: Rotate it. Once its clients have the new secret, add retire_before
  keyward.consul.consul_acl:
    name: Foo access
    generation: 2
    rules:
      - {key: foo, policy: read}

- name: Remove the token and its policy
  keyward.consul.consul_acl:
    name: Foo access
    state: absent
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
access_changes_omitted:
  description: How many elements the limit has cut from RV(access_changes).
  returned: access_changes_limit is given
  sample: 0
  type: int
  version_added: 1.1.0
accessor_id:
  description: The token's accessor. It is null if there is no token. In check mode, an ID or a secret that has yet to
    be made is a placeholder, which later tasks know.
  returned: success
  sample: 00000000-0000-4000-8000-000000000000
  type: str
login_changes:
  contains:
    access:
      description: The levels that change.
      type: list
    auth_method:
      description: The auth method of the logins.
      type: str
    conditions:
      description: What must be true of a login. Without any, all are meant.
      type: list
    datacenters:
      description: The datacenters, unless it is for all of them.
      type: list
    direction:
      description: It is C(gains), C(loses) or C(unknown).
      type: str
    except:
      description: The names that are left out, if any, each with RV(login_changes.name) and RV(login_changes.prefix).
      type: list
    issuer:
      description: The name of the issuer, if the change is about one.
      type: str
    name:
      description: The name, or the prefix.
      type: str
    prefix:
      description: Whether the change is for every name under RV(login_changes.name).
      type: bool
    reason:
      description: Why the direction is unknown, if it is.
      type: str
    resource:
      description: The resource. It is empty if nothing can be said.
      type: str
    text:
      description: The change in one line.
      type: str
  description: What the tokens of future logins, and those of issuers, gain or lose.
  elements: dict
  returned: success, or a refusal
  sample:
    - access:
        - read
      auth_method: ci
      conditions: []
      direction: gains
      name: ""
      prefix: false
      resource: acl
      text: logins to "ci" GAIN read on acl
  type: list
  version_added: 1.1.0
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
  version_added: 1.1.0
rules:
  description: The rules as they were written, in the shape of Consul's JSON.
  returned: state is present
  sample:
    key:
      foo:
        policy: read
    keyring: write
  type: dict
token:
  description: The token's secret. It is null if there is no token, or if the caller may not see it. In check mode, an
    ID or a secret that has yet to be made is a placeholder, which later tasks know.
  returned: success, without secret_file
  sample: 00000000-0000-4000-8000-000000000000
  type: str
transient_access:
  description: The access that a token has only between two writes, in the same form as RV(access_changes). It is
    empty unless no safe order of the writes was found.
  returned: success, or a refusal
  sample: []
  type: list
  version_added: 1.1.0
"""

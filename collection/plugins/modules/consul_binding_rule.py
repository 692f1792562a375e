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
  - Creates, updates or removes one binding rule.
  - Its selector and its bind name are checked before anything is written.
  - An omitted option keeps its live value, and an empty list clears it.
module: consul_binding_rule
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older
      releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task
      makes is always visible in its result.'
  - The host needs no Python, except with C(async). Ansible keeps the result of such a job on the host's disk, so have
      a secret written to C(secret_file).
  - C(module_defaults) can give it the connection options through C(group/keyward.consul.consul) or
      C(group/keyward.consul.all).
options:
  access_changes_limit:
    description: The greatest number of elements that RV(access_changes) and the diff show, with the gains first. The
      guards and the checksum still cover them all. If it is omitted, the list is whole.
    type: int
    version_added: 1.1.0
  allow_lockout:
    default: false
    description: Whether to go ahead with a change that takes C(acl:write) from the task's own O(mgmt_token).
    type: bool
  auth_method:
    description: The auth method whose logins the rule applies to.
    required: true
    type: str
  bind_name:
    description: The name of what a login gets, which may contain attributes such as C(${value.service}). It is
      required for a new rule.
    type: str
  bind_type:
    choices:
      - service
      - node
      - role
      - policy
      - templated-policy
    description: The kind of thing that a login gets. It is required for a new rule.
    type: str
  bind_vars:
    description: The variables of the templated policy that a login gets.
    type: dict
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
  description:
    description: A description in free text.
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
  name:
    description: The name of the rule within its auth method. Consul has no such field, so the stored description
      starts with the name and a colon.
    required: true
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
  selector:
    description: An expression over the attributes of a login. An empty selector matches every login.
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
    version_added: 2.0.0
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on E(CONSUL_HTTP_SSL_VERIFY), and then on
      V(true).
    type: bool
seealso:
  - module: keyward.consul.consul_auth_method
  - module: keyward.consul.consul_role
  - module: keyward.consul.consul_acl_sync
short_description: Manage a Consul ACL binding rule
"""

EXAMPLES = r"""
- name: Give the web team's logins the identity of their service
  keyward.consul.consul_binding_rule:
    name: web services
    auth_method: workloads
    selector: value.team == "web"
    bind_type: service
    bind_name: ${value.service}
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
binding_rule:
  description: The binding rule as Consul shows it, or as it would after a real run. It is null if there is none. In
    check mode, an ID or a secret that has yet to be made is a placeholder, which later tasks know.
  returned: success
  sample:
    AuthMethod: ci
    BindName: web
    BindType: role
    ID: 00000000-0000-4000-8000-000000000000
    Selector: value.team == web
  type: dict
check_mode:
  description: Whether the task ran in check mode. The variable C(ansible_check_mode) shows only C(--check), and not
    the keyword RV(check_mode).
  returned: success
  sample: false
  type: bool
  version_added: 1.2.0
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
transient_access:
  description: The access that a token has only between two writes, in the same form as RV(access_changes). It is
    empty unless no safe order of the writes was found.
  returned: success, or a refusal
  sample: []
  type: list
  version_added: 1.1.0
"""

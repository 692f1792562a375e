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
  - Examines every token, role, policy, binding rule and intention, and returns findings with their evidence and
      a fix. It changes nothing.
  - C(acl = "read") is enough. A check that needs more is listed under RV(skipped_checks).
  - With O(estate), O(src) or O(project), the module examines the objects that are listed there, and it needs no
      server.
module: consul_acl_audit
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
  estate:
    description: The input of C(consul_acl_sync), which is evaluated in place of a server's objects.
    type: dict
  fail_on:
    choices:
      - high
      - medium
      - low
    description: Fail if a finding that is not waived has this severity or a higher one. If it is omitted, none fails.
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
  max_age:
    default: 90d
    description: The age from which a token is reported as stale, such as V(30d) or V(12h).
    type: str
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
  src:
    description: A YAML or JSON file on the controller that has the keys of an estate, whose lists add to those in the
      task. It can also be a folder of such files, or a list of files and folders. A file may be encrypted with
      ansible-vault. It is not templated, and it loads far faster than a large task.
    type: raw
  strict:
    description: Fail also if access that could not be evaluated might hide a finding of that severity.
    type: bool
    version_added: 1.2.0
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
  waive:
    description: The findings that have been accepted. A waiver that matches none draws a warning.
    elements: dict
    suboptions:
      id:
        choices:
          - open-access
          - open-mesh
          - exposed-secret
          - login-admin
          - admin
          - blind-replication
          - login-open
          - ignored-rule
          - pierced-deny
          - shared-merge
          - powerful
          - loose-prefix
          - blind-discovery
          - blocked-upstream
          - unknown-service
          - redundant-rule
          - unused-policy
          - unused-role
          - empty-token
          - stale-token
        description: The O(waive.id) of the finding.
        required: true
        type: str
      reason:
        description: Why it is accepted. Reports show this.
        required: true
        type: str
      subject:
        description: Its O(waive.subject), or one of its C(subjects) if it stands for many. V(*) matches all.
        required: true
        type: str
    type: list
seealso:
  - module: keyward.consul.consul_acl_access
  - module: keyward.consul.consul_acl_info
short_description: Find what is too open, ignored or unused in Consul's ACLs
version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Audit the cluster
  keyward.consul.consul_acl_audit:
    max_age: 180d
    waive:
      - {id: unused-policy, subject: "*", reason: Other teams link to them}
"""

RETURN = r"""
findings:
  contains:
    datacenters:
      description: Without a server, those in which it was found, if not in all.
      type: list
    evidence:
      description: The C(rule), its C(source), and an C(example) name.
      type: dict
    fix:
      description: What to do.
      type: str
    id:
      description: The check that found it.
      type: str
    kind:
      description: The kind of object, or C(issuer), C(intention), C(upstream) or C(cluster).
      type: str
    logins:
      description: The future logins that it concerns, if any.
      type: list
    message:
      description: What is wrong.
      type: str
    severity:
      description: It is V(high), V(medium) or V(low).
      type: str
    subject:
      description: What it is about, as a waiver would name it.
      type: str
    subjects:
      description: For a finding that stands for many, their subjects.
      type: list
    token_count:
      description: How many tokens it concerns.
      type: int
    tokens:
      description: The first 100 tokens that it concerns.
      type: list
  description: What was found and is not waived, the gravest first.
  elements: dict
  returned: success, or a failure because of fail_on
  sample:
    - evidence:
        example: ""
        rule: ""
        source: ""
      fix: Remove it.
      id: unused-policy
      kind: policy
      message: Nothing links to the policy, and no binding rule can hand it out.
      severity: low
      subject: old
      token_count: 0
      tokens: []
  type: list
skipped_checks:
  contains:
    ids:
      description: The checks.
      type: list
    may_hide:
      description: For access that could not be evaluated, the highest severity of a finding that it might hide.
      type: str
    reason:
      description: What could not be seen.
      type: str
  description: The checks that could not be made in full.
  elements: dict
  returned: success, or a failure because of fail_on
  sample:
    - ids:
        - stale-token
      reason: the age of 2 legacy tokens is not recorded
  type: list
summary:
  contains:
    high:
      description: The number of high findings.
      type: int
    low:
      description: The number of low findings.
      type: int
    medium:
      description: The number of medium findings.
      type: int
  description: How many findings there are.
  returned: success, or a failure because of fail_on
  sample:
    high: 0
    low: 1
    medium: 0
  type: dict
unused_waivers:
  description: The waivers that match no finding.
  returned: success, or a failure because of fail_on
  sample:
    - id: admin
      reason: It was ours
      subject: retired
  type: list
waived:
  description: The findings that a waiver accepts, each with its C(reason).
  returned: success, or a failure because of fail_on
  sample: []
  type: list
"""

#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
# Generated from the option schema by make generate; do not edit.

from __future__ import annotations

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Check mode predicts the real run, and writes nothing.
    support: full
  diff_mode:
    description: The diff shows what changes, without secrets.
    support: full
author: Keyward contributors
description:
  - Examines every token, role, policy and binding rule, and returns findings with their evidence and a fix. It changes nothing.
  - C(acl = "read") is enough. A check that needs more is listed under C(skipped_checks).
  - With C(estate) or C(src), the module examines the objects that are listed there, and it needs no server.
module: consul_acl_audit
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task makes is always visible in its result.'
options:
  ca_path:
    description: A file of CA certificates, or a folder of such files. It falls back on C(CONSUL_CACERT) and C(CONSUL_CAPATH).
    type: path
  client_cert:
    description: The file with the certificate for mutual TLS. It falls back on C(CONSUL_CLIENT_CERT).
    type: path
  client_key:
    description: The file with that certificate's key. It falls back on C(CONSUL_CLIENT_KEY).
    type: path
  consul_version:
    description: The servers' release, such as C("1.16.4") or C("1.20"). If it is omitted, Keyward asks the servers, and without a server it assumes that it can be any, so an answer on which releases differ is unknown.
    type: str
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
    type: str
  default_policy:
    choices:
      - allow
      - deny
    description: The servers' default policy. If it is omitted, Keyward asks the servers, and without a server it assumes C(deny).
    type: str
  enable_key_list_policy:
    description: Whether the servers have this setting, without which C(read) is enough to list keys. If it is omitted, Keyward asks the servers, and without a server it assumes C(false).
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
    description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as secrets.
    type: dict
  host:
    description: The agent's host, or a complete address such as C(unix:///run/consul.sock). It falls back on C(CONSUL_HTTP_ADDR), and then on C(localhost).
    type: str
  login:
    description: A login to an auth method, whose token the task acts with in place of C(mgmt_token). The task always logs out again.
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
    description: The age from which a token is reported as stale, such as C(30d) or C(12h).
    type: str
  mgmt_token:
    aliases:
      - token
    description: The secret of the token that the task acts with. It falls back on C(CONSUL_HTTP_TOKEN_FILE), and then on C(CONSUL_HTTP_TOKEN).
    type: str
  namespace:
    description: The Enterprise namespace. It falls back on C(CONSUL_NAMESPACE).
    type: str
  partition:
    description: The Enterprise partition. It falls back on C(CONSUL_PARTITION).
    type: str
  port:
    description: The agent's port. It falls back on C(CONSUL_HTTP_ADDR), and then on C(8500).
    type: int
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), and then on C(http).
    type: str
  src:
    description: A YAML or JSON file on the controller that has the five lists and C(expect), which add to those in the task. It can also be a folder of such files, or a list of files and folders. A file may be encrypted with ansible-vault. It is not templated, and it loads far faster than a large task.
    type: raw
  timeout:
    default: 60
    description: How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing. If it is omitted, the task waits for any number of other runs, as long as none of them takes longer than the default.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. It falls back on C(CONSUL_TLS_SERVER_NAME).
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on C(CONSUL_HTTP_SSL_VERIFY), and then on C(true).
    type: bool
  waive:
    description: The findings that have been accepted. A waiver that matches none draws a warning.
    elements: dict
    suboptions:
      id:
        choices:
          - open-access
          - login-admin
          - admin
          - login-open
          - ignored-rule
          - pierced-deny
          - shared-merge
          - powerful
          - loose-prefix
          - redundant-rule
          - unused-policy
          - unused-role
          - empty-token
          - stale-token
        description: The C(id) of the finding.
        required: true
        type: str
      reason:
        description: Why it is accepted. Reports show this.
        required: true
        type: str
      subject:
        description: Its C(subject), or one of its C(subjects) if it stands for many. C(*) matches all.
        required: true
        type: str
    type: list
short_description: Find what is too open, ignored or unused in Consul's ACLs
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
  description: What was found and is not waived, the gravest first. Each element has C(id), C(severity), C(subject), C(kind), C(message), C(fix), C(token_count), and C(evidence) with C(rule), C(source) and C(example). C(tokens) names the first 100 tokens that it concerns. One that stands for many also has C(subjects).
  returned: success, or a failure because of fail_on
  type: list
skipped_checks:
  description: The checks that could not be made in full. Each element has C(ids) and C(reason).
  returned: success, or a failure because of fail_on
  type: list
summary:
  description: How many findings are C(high), C(medium) and C(low).
  returned: success, or a failure because of fail_on
  type: dict
unused_waivers:
  description: The waivers that match no finding.
  returned: success, or a failure because of fail_on
  type: list
waived:
  description: The findings that a waiver accepts, each with its C(reason).
  returned: success, or a failure because of fail_on
  type: list
"""

import json

from ansible.module_utils.basic import AnsibleModule


# Only an async task runs this file. It imports nothing from the collection, which a job under Mitogen could not load.
def launch() -> None:
    """Run the script that the action plugin has prepared, which holds no secret, and pass on the binary's result."""
    module = AnsibleModule(argument_spec={"script": {"required": True}}, supports_check_mode=True)
    _status, stdout, stderr = module.run_command(["/bin/sh", "-c", module.params["script"]], expand_user_and_vars=False)
    try:
        result = json.loads(stdout.rpartition("keyward-ready\n")[2])
    except ValueError:
        # A result that was cut off may hold a secret, so it is not shown.
        message = f"the keyward binary ended without a result (killed?); a rerun finishes the job. {stderr[:500]}"
        result = {"failed": True, "msg": message.strip()}
    for warning in result.pop("warnings", []):
        module.warn(warning)
    result["invocation"] = {}
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)


if __name__ == "__main__":
    launch()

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
  - Makes the first management token, unless the cluster has one.
  - With C(bootstrap_secret), or with a C(secret_file) from an earlier run, the task fails unless that secret works as a management token.
  - Before Consul 1.15, check mode cannot tell an empty cluster from a wrong secret. It then warns, and predicts a bootstrap.
  - The agent must be in the primary datacenter. The task makes no use of C(login).
module: consul_acl_bootstrap
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task makes is always visible in its result.'
options:
  bootstrap_secret:
    description: The UUID that the management token gets as its secret. It works on any release.
    type: str
  ca_path:
    description: A file of CA certificates, or a folder of such files. It falls back on C(CONSUL_CACERT) and C(CONSUL_CAPATH).
    type: path
  client_cert:
    description: The file with the certificate for mutual TLS. It falls back on C(CONSUL_CLIENT_CERT).
    type: path
  client_key:
    description: The file with that certificate's key. It falls back on C(CONSUL_CLIENT_KEY).
    type: path
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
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
  secret_file:
    description: A file on the host that runs the task, to which the secret is written instead of being returned. It is a path, or a mapping with C(path), C(owner), C(group) and C(mode).
    suboptions:
      group:
        description: The name of a local group, or the number of any. If it is omitted, a file that exists keeps its group.
        type: str
      mode:
        description: One of C("0400"), C("0440"), C("0600") and C("0640"). If it is omitted, the file gets 0600, unless it already holds a secret of this token and has one of those modes.
        type: raw
      owner:
        description: The name of a local user, or the number of any. If it is omitted, a file that exists keeps its owner.
        type: str
      path:
        description: The file. Its folder must exist.
        required: true
        type: path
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
    description: How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing. If it is omitted, the task waits for any number of other runs, as long as none of them takes longer than the default.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. It falls back on C(CONSUL_TLS_SERVER_NAME).
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on C(CONSUL_HTTP_SSL_VERIFY), and then on C(true).
    type: bool
short_description: Bootstrap a Consul cluster's ACL system
"""

EXAMPLES = r"""
- name: Bootstrap with a secret from the vault
  keyward.consul.consul_acl_bootstrap:
    bootstrap_secret: "{{ management_secret }}"
"""

RETURN = r"""
access_changes:
  description: Who gains or loses which access. After a failure, it covers what was really written. Each element has C(text), C(tokens), C(direction), C(access), C(resource), C(name) and C(prefix). Where they apply, it also has C(except), C(datacenters) and C(reason).
  returned: success, a refusal, or a failure after a write
  type: list
reset_index:
  description: The number that the file C(acl-bootstrap-reset) in the leader's data folder must hold before Consul bootstraps again.
  returned: Consul refused a second bootstrap
  type: int
result:
  description: The management token as Consul shows it. Its secret is in C(SecretID) and C(ID), unless it went to C(secret_file).
  returned: the task bootstrapped the cluster, even if it failed afterwards
  type: dict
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

#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
# Generated from modules/*.go by make generate; do not edit.

from __future__ import annotations

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts the real run, and writes nothing.
    support: full
  diff_mode:
    description: Shows what changes, without secrets.
    support: full
author: Keyward contributors
description:
  - Returns the live objects in the input shape of C(consul_acl_sync). It changes nothing.
  - It leaves out built-in policies, the tokens of logins, and the caller's own token.
  - A legacy token comes with a policy C(legacy-ACCESSOR) that says what its rules mean. Syncing the two upgrades it in place.
module: consul_acl_info
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task makes is always visible in its result.'
options:
  ca_path:
    description: A CA bundle, or a folder of them. Falls back on C(CONSUL_CACERT) and C(CONSUL_CAPATH).
    type: path
  client_cert:
    description: The certificate for mutual TLS. Falls back on C(CONSUL_CLIENT_CERT).
    type: path
  client_key:
    description: The file with that certificate's key. Falls back on C(CONSUL_CLIENT_KEY).
    type: path
  datacenter:
    description: The datacenter to ask, and to judge access in. Falls back on the agent's own.
    type: str
  filter:
    description: A go-bexpr expression, with C(and), C(or) and C(not), over each element's fields and its C(kind) and C(owner).
    type: str
  host:
    description: The agent's host, or a whole address such as C(unix:///run/consul.sock). Falls back on C(CONSUL_HTTP_ADDR), then C(localhost).
    type: str
  kinds:
    choices:
      - policies
      - roles
      - tokens
      - auth_methods
      - binding_rules
    description: The lists to fill. Omitted, it is all five.
    elements: str
    type: list
  mgmt_token:
    aliases:
      - token
    description: The caller's own secret. Falls back on C(CONSUL_HTTP_TOKEN_FILE), then C(CONSUL_HTTP_TOKEN).
    type: str
  namespace:
    description: The Enterprise namespace. Falls back on C(CONSUL_NAMESPACE).
    type: str
  partition:
    description: The Enterprise partition. Falls back on C(CONSUL_PARTITION).
    type: str
  port:
    description: The agent's port. Falls back on C(CONSUL_HTTP_ADDR), then C(8500).
    type: int
  return_secrets:
    default: false
    description: Include the secrets of tokens and the credentials of auth methods.
    type: bool
  scheme:
    choices:
      - http
      - https
    description: Falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), then C(http).
    type: str
  timeout:
    default: 60
    description: Seconds to keep waiting for an answer, a leader, or another run's writes.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. Falls back on C(CONSUL_TLS_SERVER_NAME).
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. Falls back on C(CONSUL_HTTP_SSL_VERIFY), then C(true).
    type: bool
short_description: List, filter and export a Consul ACL estate
"""

EXAMPLES = r"""
- name: Find the tokens of no owner that have the role web
  keyward.consul.consul_acl_info:
    kinds: [tokens]
    filter: owner == "" and "web" in roles
"""

RETURN = r"""
estate:
  description: The lists C(policies), C(roles), C(tokens), C(auth_methods) and C(binding_rules).
  returned: success
  type: dict
"""

import json

from ansible.module_utils.basic import AnsibleModule


# Only an async task runs this file. It imports nothing from the collection, which a job under Mitogen could not load.
def launch() -> None:
    """Run the script that the action plugin has prepared, and pass on the binary's result. The script holds no secret."""
    module = AnsibleModule(argument_spec={"script": {"required": True}}, supports_check_mode=True)
    _status, stdout, stderr = module.run_command(["/bin/sh", "-c", module.params["script"]], expand_user_and_vars=False)
    try:
        result = json.loads(stdout.rpartition("keyward-ready\n")[2])
    except ValueError:
        # A result that was cut off may hold a secret, so it is not shown.
        result = {"failed": True, "msg": f"the keyward binary ended without a result (killed?); a rerun finishes the job. {stderr[:500]}".strip()}
    for warning in result.pop("warnings", []):
        module.warn(warning)
    result["invocation"] = {}
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)


if __name__ == "__main__":
    launch()

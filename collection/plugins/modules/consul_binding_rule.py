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
  - Creates, updates or removes one binding rule. Its selector and bind name are checked before any write.
  - An omitted option keeps its live value, and an empty list clears it.
module: consul_binding_rule
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task makes is always visible in its result.'
options:
  allow_lockout:
    default: false
    description: Go ahead with a change that takes C(acl:write) from the caller.
    type: bool
  auth_method:
    description: The auth method whose logins it applies to.
    required: true
    type: str
  bind_name:
    description: The name of that, which may hold attributes such as C(${value.service}). Required for a new rule.
    type: str
  bind_type:
    choices:
      - service
      - node
      - role
      - policy
      - templated-policy
    description: What a login gets. Required for a new rule.
    type: str
  bind_vars:
    description: The variables of a templated policy.
    type: dict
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
  description:
    description: Free text.
    type: str
  host:
    description: The agent's host, or a whole address such as C(unix:///run/consul.sock). Falls back on C(CONSUL_HTTP_ADDR), then C(localhost).
    type: str
  mgmt_token:
    aliases:
      - token
    description: The caller's own secret. Falls back on C(CONSUL_HTTP_TOKEN_FILE), then C(CONSUL_HTTP_TOKEN).
    type: str
  name:
    description: The rule's name within its auth method. Consul has no such field, so the stored description starts with the name and a colon.
    required: true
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
  scheme:
    choices:
      - http
      - https
    description: Falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), then C(http).
    type: str
  selector:
    description: An expression over a login's attributes. Empty matches every login.
    type: str
  state:
    choices:
      - present
      - absent
    default: present
    description: Whether it should exist.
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
  description: Who gains or loses which access. Each element has C(text), C(tokens), C(direction), C(access), C(resource), C(name) and C(prefix), and where they apply C(except), C(datacenters) and C(reason).
  returned: success
  type: list
binding_rule:
  description: The binding rule as Consul shows it, or in check mode would. Null if it is absent.
  returned: success
  type: dict
operation:
  description: C(create), C(update) or C(remove).
  returned: changed
  type: str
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

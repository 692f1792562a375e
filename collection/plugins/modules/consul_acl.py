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
  - Keeps a token linked to one policy of its own, which goes when the token goes.
  - The task is the token's whole access. Omitted rules mean none, and links added by hand are removed.
  - 'A bare name in a rule, such as C(key: foo), is a prefix here. Add C(match: exact) for one name only.'
  - A legacy token is upgraded in place and keeps its secret.
module: consul_acl
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task makes is always visible in its result.'
options:
  adopt:
    default: false
    description: Take over a token that has C(name) as its description, though this module did not make it.
    type: bool
  allow_lockout:
    default: false
    description: Go ahead with a change that takes C(acl:write) from the caller.
    type: bool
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
  host:
    description: The agent's host, or a whole address such as C(unix:///run/consul.sock). Falls back on C(CONSUL_HTTP_ADDR), then C(localhost).
    type: str
  mgmt_token:
    description: The caller's own secret. Falls back on C(CONSUL_HTTP_TOKEN_FILE), then C(CONSUL_HTTP_TOKEN).
    type: str
  name:
    description: The token's description. It identifies the token unless C(token) is given.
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
  rules:
    description: The token's access. A list of typed rules, or text in HCL or Consul's JSON form, or that JSON form as a mapping.
    suboptions:
      acl:
        description: The level for acl, as a rule of its own.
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
        description: In a service or identity rule, the level for its intentions.
        type: str
      key:
        description: The name of the key that the rule is about.
        type: str
      key_prefix:
        description: The start of the key names that the rule is about.
        type: str
      keyring:
        description: The level for keyring, as a rule of its own.
        type: str
      match:
        description: C(exact) or C(prefix), to say what a bare name means.
        type: str
      mesh:
        description: The level for mesh, as a rule of its own.
        type: str
      namespace:
        description: The Enterprise namespace that the rule holds in.
        type: str
      namespace_prefix:
        description: The Enterprise namespace prefix that the rule holds in.
        type: str
      node:
        description: The name of the node that the rule is about.
        type: str
      node_prefix:
        description: The start of the node names that the rule is about.
        type: str
      operator:
        description: The level for operator, as a rule of its own.
        type: str
      partition:
        description: The Enterprise partition that the rule holds in.
        type: str
      partition_prefix:
        description: The Enterprise partition prefix that the rule holds in.
        type: str
      peering:
        description: The level for peering, as a rule of its own.
        type: str
      policy:
        description: C(read), C(write) or C(deny), or for keys C(list).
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
        description: A service that a terminating gateway stands for, or C(*) for all.
        type: str
    type: raw
  scheme:
    choices:
      - http
      - https
    description: Falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), then C(http).
    type: str
  secret_file:
    description: A file, on the host that runs the task, that gets the secret with mode 0600 and keeps its owner. The result then does not hold it.
    type: path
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
  token:
    description: The managed token's secret, or C(anonymous). Omit it to have one made. A new one must be a UUID from Consul 1.11 on.
    type: str
  token_type:
    choices:
      - client
      - management
    default: client
    description: A management token may do everything, whatever its rules.
    type: str
  unknown_rules:
    choices:
      - fail
      - warn
    default: fail
    description: What to do with words in rule text that Consul would silently ignore. C(warn) stores them untouched.
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. Falls back on C(CONSUL_HTTP_SSL_VERIFY), then C(true).
    type: bool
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

- name: Remove the token and its policy
  keyward.consul.consul_acl:
    name: Foo access
    state: absent
"""

RETURN = r"""
access_changes:
  description: Who gains or loses which access. Each element has C(text), C(tokens), C(direction), C(access), C(resource), C(name) and C(prefix), and where they apply C(except), C(datacenters) and C(reason).
  returned: success
  type: list
accessor_id:
  description: The token's accessor. Null if there is no token yet.
  returned: success
  type: str
operation:
  description: C(create), C(update) or C(remove).
  returned: changed
  type: str
rules:
  description: 'The rules as they were written, in the shape C({key: {foo: {policy: read}}, keyring: write}).'
  returned: state is present
  type: dict
token:
  description: The token's secret. Null if there is no token, or check mode has yet to make one.
  returned: success, without secret_file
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

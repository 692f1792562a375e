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
  - Works out each token's effective access, with the rule that decides. It changes nothing.
  - What cannot be evaluated is reported as unknown, and fails an assertion.
  - With C(estate) or C(src) it needs no server.
module: consul_acl_access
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
  consul_version:
    description: The servers' release, such as C("1.16.4") or C("1.20"). Falls back on what they say. Where it is not known and releases differ, the answer is unknown.
    type: str
  datacenter:
    description: The datacenter to ask, and to judge access in. Falls back on the agent's own.
    type: str
  default_policy:
    choices:
      - allow
      - deny
    description: The servers' default policy. Falls back on what they say, and without a server on C(deny).
    type: str
  enable_key_list_policy:
    description: Whether the servers have this setting, without which C(read) is enough to list keys. Falls back on what they say, and without a server on C(false).
    type: bool
  estate:
    description: The input of C(consul_acl_sync), to judge in place of a server.
    type: dict
  expect:
    description: Assertions about access. One over a prefix holds for every name under it. A miss, or an unknown answer, fails the task.
    elements: dict
    suboptions:
      agent:
        description: One agent, by name.
        type: str
      agent_prefix:
        description: Every agent whose name starts so.
        type: str
      can:
        choices:
          - read
          - list
          - write
        description: The access that it must have.
        type: str
      cannot:
        choices:
          - read
          - list
          - write
        description: The access that it must not have.
        type: str
      event:
        description: One event, by name.
        type: str
      event_prefix:
        description: Every event whose name starts so.
        type: str
      intention:
        description: One intention, by name.
        type: str
      intention_prefix:
        description: Every intention whose name starts so.
        type: str
      key:
        description: One key, by name.
        type: str
      key_prefix:
        description: Every key whose name starts so.
        type: str
      node:
        description: One node, by name.
        type: str
      node_prefix:
        description: Every node whose name starts so.
        type: str
      only:
        description: 'In place of C(token), with C(can): no token but these has the access.'
        elements: str
        type: list
      query:
        description: One query, by name.
        type: str
      query_prefix:
        description: Every query whose name starts so.
        type: str
      resource:
        choices:
          - acl
          - operator
          - keyring
          - mesh
          - peering
        description: A resource that has no names.
        type: str
      service:
        description: One service, by name.
        type: str
      service_prefix:
        description: Every service whose name starts so.
        type: str
      session:
        description: One session, by name.
        type: str
      session_prefix:
        description: Every session whose name starts so.
        type: str
      token:
        description: A token's name, description or accessor.
        type: str
    type: list
  host:
    description: The agent's host, or a whole address such as C(unix:///run/consul.sock). Falls back on C(CONSUL_HTTP_ADDR), then C(localhost).
    type: str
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
  scheme:
    choices:
      - http
      - https
    description: Falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), then C(http).
    type: str
  show:
    description: The name, description or accessor of a token whose merged rules to return.
    type: str
  src:
    description: A YAML or JSON file on the controller with the five lists and C(expect), which add to those in the task. It may be encrypted with ansible-vault. It is not templated, and loads far faster than a large task.
    type: path
  timeout:
    default: 60
    description: Seconds to keep waiting for an answer, a leader, or another run's writes.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. Falls back on C(CONSUL_TLS_SERVER_NAME).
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
  who_can:
    description: Find the tokens that have an access. Over a prefix, one name under it is enough.
    suboptions:
      access:
        choices:
          - read
          - list
          - write
        description: The access asked about.
        required: true
        type: str
      agent:
        description: One agent, by name.
        type: str
      agent_prefix:
        description: Every agent whose name starts so.
        type: str
      event:
        description: One event, by name.
        type: str
      event_prefix:
        description: Every event whose name starts so.
        type: str
      intention:
        description: One intention, by name.
        type: str
      intention_prefix:
        description: Every intention whose name starts so.
        type: str
      key:
        description: One key, by name.
        type: str
      key_prefix:
        description: Every key whose name starts so.
        type: str
      node:
        description: One node, by name.
        type: str
      node_prefix:
        description: Every node whose name starts so.
        type: str
      query:
        description: One query, by name.
        type: str
      query_prefix:
        description: Every query whose name starts so.
        type: str
      resource:
        choices:
          - acl
          - operator
          - keyring
          - mesh
          - peering
        description: A resource that has no names.
        type: str
      service:
        description: One service, by name.
        type: str
      service_prefix:
        description: Every service whose name starts so.
        type: str
      session:
        description: One session, by name.
        type: str
      session_prefix:
        description: Every session whose name starts so.
        type: str
    type: dict
short_description: Ask who can do what in Consul, and assert it
"""

EXAMPLES = r"""
- name: Find who may write a key
  keyward.consul.consul_acl_access:
    who_can: {access: write, key: app/web/config}

- name: Assert what matters
  keyward.consul.consul_acl_access:
    expect:
      - {token: web, can: read, key: app/web/config}
      - {token: anonymous, cannot: read, key_prefix: secret/}
      - {token: web, cannot: write, resource: acl}
"""

RETURN = r"""
allowed:
  description: The tokens that can, each with C(name), C(accessor_id) and C(reason). Over a prefix, also an C(example) name, and C(everywhere) if it holds for all.
  returned: who_can is given
  type: list
default_policy:
  description: 'The default policy that the answers rest on: C(allow), C(deny), or C(unknown) if it could not be learned.'
  returned: success
  type: str
effective:
  description: The token's merged rules, as typed rules.
  returned: show is given
  type: list
unknown:
  description: The tokens whose access cannot be told in full, in the same shape.
  returned: who_can or show is given
  type: list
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

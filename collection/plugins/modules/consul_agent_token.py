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
  - Sets one of the agent's own tokens, under the name that its release uses.
  - Consul shows only the C(default) token. For the others, give C(data_dir); without it, every run writes and reports a change.
  - An agent keeps the token over a restart only with C(acl.enable_token_persistence).
module: consul_agent_token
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
  data_dir:
    description: The agent's data folder on the host that runs the task, to compare with the tokens that it has persisted.
    type: path
  datacenter:
    description: The datacenter to ask, and to judge access in. Falls back on the agent's own.
    type: str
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
  secret_id:
    description: The token's secret. It is required, but check mode takes null, which is the secret of a token yet to be made.
    type: str
  timeout:
    default: 60
    description: Seconds to keep waiting for an answer, a leader, or another run's writes.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. Falls back on C(CONSUL_TLS_SERVER_NAME).
    type: str
  type:
    choices:
      - default
      - agent
      - replication
      - recovery
      - config_file_service_registration
      - dns
    description: What the agent uses the token for. C(config_file_service_registration) needs Consul 1.15, and C(dns) 1.17.
    required: true
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. Falls back on C(CONSUL_HTTP_SSL_VERIFY), then C(true).
    type: bool
short_description: Hand a token to a running Consul agent
"""

EXAMPLES = r"""
- name: Give the agent its default token
  keyward.consul.consul_agent_token:
    type: default
    secret_id: "{{ web.token.SecretID | default(omit, true) }}"
"""

RETURN = r"""
compared:
  description: False if the agent's token could not be read, so that the task wrote regardless.
  returned: success
  type: bool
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

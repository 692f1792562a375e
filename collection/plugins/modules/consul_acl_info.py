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
  - Returns a cluster's ACL objects, which we call its estate, in the form that C(consul_acl_sync) takes.
  - It changes nothing.
  - It leaves out built-in policies, the tokens of logins, and the task's own C(mgmt_token). With C(details), a further result lists every token.
  - A legacy token comes with a policy C(legacy-ACCESSOR) that has the meaning of its rules. Syncing the two upgrades the token in place.
module: consul_acl_info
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
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
    type: str
  details:
    default: false
    description: Whether to return C(tokens) too, which also has those of logins and the task's own. C(filter) applies to it.
    type: bool
  filter:
    description: A go-bexpr expression that selects elements by their fields, their C(kind) and their C(owner). It may use C(and), C(or) and C(not).
    type: str
  headers:
    description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as secrets.
    type: dict
  host:
    description: The agent's host, or a complete address such as C(unix:///run/consul.sock). It falls back on C(CONSUL_HTTP_ADDR), and then on C(localhost).
    type: str
  kinds:
    choices:
      - policies
      - roles
      - tokens
      - auth_methods
      - binding_rules
    description: The lists to fill. If it is omitted, all five are filled.
    elements: str
    type: list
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
  older_than:
    description: Limits the result C(tokens) to those that were created longer ago than this, such as C(30d). It needs C(details).
    type: str
  partition:
    description: The Enterprise partition. It falls back on C(CONSUL_PARTITION).
    type: str
  port:
    description: The agent's port. It falls back on C(CONSUL_HTTP_ADDR), and then on C(8500).
    type: int
  return_secrets:
    default: false
    description: Whether to include the secrets of tokens and the credentials of auth methods.
    type: bool
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), and then on C(http).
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
short_description: List, filter and export a Consul ACL estate
"""

EXAMPLES = r"""
- name: Find the tokens of no owner that have the role web
  keyward.consul.consul_acl_info:
    kinds: [tokens]
    filter: owner == "" and "web" in roles

- name: Find the tokens of logins that are more than a month old
  keyward.consul.consul_acl_info:
    kinds: []
    details: true
    older_than: 30d
    filter: auth_method != ""
"""

RETURN = r"""
estate:
  description: The objects, in the lists C(policies), C(roles), C(tokens), C(auth_methods) and C(binding_rules).
  returned: success
  type: dict
tokens:
  description: Every token that passes the filters, with its links and without its secret. Each also has C(accessor_id), C(name), C(description), C(owner), C(auth_method), C(local), C(created), C(expires), and C(caller), which is true for the task's own.
  returned: details is true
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

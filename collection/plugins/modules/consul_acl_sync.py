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
  - Checks all input, plans against the live estate, runs the guards and C(expect) on the planned state, and then writes in dependency order.
  - Ownership is a marker in each description, so there is no state file. Built-in objects and the tokens of logins are never pruned.
module: consul_acl_sync
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task makes is always visible in its result.'
options:
  adopt:
    default: false
    description: Take over unmarked objects of the same name. Another owner's are never taken.
    type: bool
  allow_lockout:
    default: false
    description: Go ahead with a change that takes C(acl:write) from the caller.
    type: bool
  auth_methods:
    description: Each element takes the options of C(consul_auth_method), but an omitted list is empty.
    elements: dict
    suboptions:
      config:
        description: The type's settings, in snake_case or with Consul's own keys. It replaces the live ones whole, but an omitted credential stays. Results and diffs hide credentials.
        type: dict
      description:
        description: Free text.
        type: str
      display_name:
        description: The name to show in a user interface.
        type: str
      max_token_ttl:
        description: How long the token of a login lives, such as C(1h). C(0s) is for ever.
        type: str
      name:
        description: The auth method's name. Consul ignores its case.
        required: true
        type: str
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether it should exist.
        type: str
      token_locality:
        choices:
          - local
          - global
        description: Whether the token of a login holds in one datacenter or in all.
        type: str
      type:
        choices:
          - aws-iam
          - jwt
          - kubernetes
          - oidc
        description: Required for a new auth method. It cannot change.
        type: str
    type: list
  binding_rules:
    description: Each element takes the options of C(consul_binding_rule), but an omitted list is empty.
    elements: dict
    suboptions:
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
      description:
        description: Free text.
        type: str
      name:
        description: The rule's name within its auth method. Consul has no such field, so the stored description starts with the name and a colon. A rule without one is identified by all that it says.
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
    type: list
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
  max_deletes:
    description: A plan that removes more is refused before any write. Omitted, it is 10, and pruning all of the owner's objects of one kind is refused.
    type: int
  mgmt_token:
    aliases:
      - token
    description: The caller's own secret. Falls back on C(CONSUL_HTTP_TOKEN_FILE), then C(CONSUL_HTTP_TOKEN).
    type: str
  namespace:
    description: The Enterprise namespace. Falls back on C(CONSUL_NAMESPACE).
    type: str
  owner:
    description: Written as a marker on all that the task manages. Without it, the task edits unmarked objects and marks none.
    type: str
  partition:
    description: The Enterprise partition. Falls back on C(CONSUL_PARTITION).
    type: str
  plan_checksum:
    description: The C(checksum) of a check-mode run. Any other plan is refused.
    type: str
  policies:
    description: Each element takes the options of C(consul_policy), but an omitted list is empty.
    elements: dict
    suboptions:
      description:
        description: Free text.
        type: str
      name:
        description: The policy's name. Consul ignores its case.
        required: true
        type: str
      rules:
        description: The policy's rules. A bare name is exact. A list of typed rules, or text in HCL or Consul's JSON form, or that JSON form as a mapping.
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
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether it should exist.
        type: str
      valid_datacenters:
        description: The datacenters that it holds in. An empty list is all.
        elements: str
        type: list
      verbatim:
        default: false
        description: Store the text in C(rules) byte for byte, unchecked. An export sets it on stored text that the checks would refuse or mend.
        type: bool
    type: list
  port:
    description: The agent's port. Falls back on C(CONSUL_HTTP_ADDR), then C(8500).
    type: int
  prune:
    default: false
    description: Remove this owner's objects that are no longer listed. It needs C(owner).
    type: bool
  return_secrets:
    default: false
    description: Return the listed tokens' secrets.
    type: bool
  roles:
    description: Each element takes the options of C(consul_role), but an omitted list is empty.
    elements: dict
    suboptions:
      description:
        description: Free text.
        type: str
      links:
        choices:
          - exact
          - add
          - remove
        default: exact
        description: Whether the lists of links and identities replace the live ones, are added to them, or are taken from them.
        type: str
      name:
        description: The role's name. Consul ignores its case.
        required: true
        type: str
      node_identities:
        description: Node identities. They need Consul 1.8.1.
        elements: dict
        suboptions:
          datacenter:
            description: The datacenter that it holds in.
            required: true
            type: str
          node_name:
            aliases:
              - name
            description: The node.
            required: true
            type: str
        type: list
      policies:
        description: The policies to link, each a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: Its ID, in place of the name.
            type: str
          name:
            description: The policy's name.
            type: str
        type: list
      service_identities:
        description: Service identities, each a plain name or a mapping.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters that it holds in. An empty list is all.
            elements: str
            type: list
          service_name:
            aliases:
              - name
            description: The service.
            required: true
            type: str
        type: list
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether it should exist.
        type: str
      templated_policies:
        description: Templated policies. They need Consul 1.17.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters that it holds in. An empty list is all.
            elements: str
            type: list
          template_name:
            description: The template, such as C(builtin/dns).
            required: true
            type: str
          template_variables:
            description: Its variables, such as C(name).
            type: dict
        type: list
    type: list
  scheme:
    choices:
      - http
      - https
    description: Falls back on C(CONSUL_HTTP_ADDR) and C(CONSUL_HTTP_SSL), then C(http).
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
  tokens:
    description: Each element takes the options of C(consul_token), but an omitted list is empty.
    elements: dict
    suboptions:
      accessor_id:
        description: The token's accessor, or C(anonymous). It identifies the token, and cannot change.
        type: str
      description:
        description: Free text.
        type: str
      expiration_ttl:
        description: How long a new token lives, such as C(8h). It must be at least C(1m), and before Consul 1.16 at most C(24h). Once it has expired, the next run makes a new one.
        type: str
      generation:
        description: Raise it to mint a new token of this name beside the old ones, which keep following its links. Omitted, it is the newest.
        type: int
      links:
        choices:
          - exact
          - add
          - remove
        default: exact
        description: Whether the lists of links and identities replace the live ones, are added to them, or are taken from them.
        type: str
      local:
        description: Whether the token holds in one datacenter only. It cannot change.
        type: bool
      name:
        description: A name that identifies the token, kept in a marker at the end of its description. C(anonymous) is the built-in token.
        type: str
      node_identities:
        description: Node identities. They need Consul 1.8.1.
        elements: dict
        suboptions:
          datacenter:
            description: The datacenter that it holds in.
            required: true
            type: str
          node_name:
            aliases:
              - name
            description: The node.
            required: true
            type: str
        type: list
      policies:
        description: The policies to link, each a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: Its ID, in place of the name.
            type: str
          name:
            description: The policy's name.
            type: str
        type: list
      retire_before:
        description: Generations below this one are deleted.
        type: int
      roles:
        description: The roles to link, each a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: Its ID, in place of the name.
            type: str
          name:
            description: The role's name.
            type: str
        type: list
      secret_file:
        description: A file, on the host that runs the task, that gets the secret with mode 0600 and keeps its owner. The result then does not hold it.
        type: path
      secret_id:
        description: The token's secret. It identifies the token, and cannot change. Omit it to have one made.
        type: str
      service_identities:
        description: Service identities, each a plain name or a mapping.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters that it holds in. An empty list is all.
            elements: str
            type: list
          service_name:
            aliases:
              - name
            description: The service.
            required: true
            type: str
        type: list
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether it should exist.
        type: str
      templated_policies:
        description: Templated policies. They need Consul 1.17.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters that it holds in. An empty list is all.
            elements: str
            type: list
          template_name:
            description: The template, such as C(builtin/dns).
            required: true
            type: str
          template_variables:
            description: Its variables, such as C(name).
            type: dict
        type: list
    type: list
  unknown_rules:
    choices:
      - fail
      - warn
    default: fail
    description: What to do with words in rule text that Consul would silently ignore. C(warn) stores them untouched.
    type: str
  unmanaged:
    choices:
      - ignore
      - warn
      - fail
    default: ignore
    description: What to do about objects that are not listed and have no owner.
    type: str
  validate_certs:
    description: Whether to verify the agent's certificate. Falls back on C(CONSUL_HTTP_SSL_VERIFY), then C(true).
    type: bool
short_description: Bring a whole Consul ACL estate to a declared state
"""

EXAMPLES = r"""
- name: Keep the platform team's ACLs
  keyward.consul.consul_acl_sync:
    owner: platform
    prune: true
    policies:
      - name: shop
        rules: [{service: shop, policy: write}]
    roles:
      - {name: shop, policies: [shop]}
    tokens:
      - {name: shop, roles: [shop]}
    expect:
      - {token: shop, cannot: read, key_prefix: secret/}
"""

RETURN = r"""
access_changes:
  description: Who gains or loses which access. Each element has C(text), C(tokens), C(direction), C(access), C(resource), C(name) and C(prefix), and where they apply C(except), C(datacenters) and C(reason).
  returned: success
  type: list
changes:
  description: What was written, in order. Each element has C(kind), C(name) and C(operation), and for a rotated token C(generation).
  returned: success, or a failure after a write
  type: list
checksum:
  description: Identifies the plan, for C(plan_checksum).
  returned: success
  type: str
secrets:
  description: The current secret of each listed token without a C(secret_file), by name, or else by accessor.
  returned: return_secrets is true
  type: dict
summary:
  description: How many objects there are to C(create), C(update) and C(remove).
  returned: success, or a failure after a write
  type: dict
unmanaged:
  description: The objects that are not listed and have no owner, each with C(kind), C(name) and C(id).
  returned: success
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

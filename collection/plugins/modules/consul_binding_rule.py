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
  - Creates, updates or removes one binding rule. Its selector is checked before any write.
  - An omitted option keeps its live value, and an empty list clears it.
module: consul_binding_rule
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

from ansible_collections.keyward.consul.plugins.module_utils.launcher import launch

if __name__ == "__main__":
    launch()

# Generated from the option schema by make generate; do not edit.
---
requires_ansible: ">=2.16.0"
action_groups:
  all:
    - consul_acl
    - consul_policy
    - consul_role
    - consul_token
    - consul_auth_method
    - consul_binding_rule
    - consul_intention
    - consul_acl_bootstrap
    - consul_agent_token
    - consul_acl_access
    - consul_acl_sync
    - consul_acl_info
    - consul_acl_audit
  consul:
    - consul_policy
    - consul_role
    - consul_token
    - consul_auth_method
    - consul_binding_rule
    - consul_intention
    - consul_acl_bootstrap
    - consul_agent_token
    - consul_acl_access
    - consul_acl_sync
    - consul_acl_info
    - consul_acl_audit
plugin_routing:
  modules:
    consul_acl:
      action_plugin: keyward.consul.run
    consul_policy:
      action_plugin: keyward.consul.run
    consul_role:
      action_plugin: keyward.consul.run
    consul_token:
      action_plugin: keyward.consul.run
    consul_auth_method:
      action_plugin: keyward.consul.run
    consul_binding_rule:
      action_plugin: keyward.consul.run
    consul_intention:
      action_plugin: keyward.consul.run
    consul_acl_bootstrap:
      action_plugin: keyward.consul.run
    consul_agent_token:
      action_plugin: keyward.consul.run
    consul_acl_access:
      action_plugin: keyward.consul.run
    consul_acl_sync:
      action_plugin: keyward.consul.run
    consul_acl_info:
      action_plugin: keyward.consul.run
    consul_acl_audit:
      action_plugin: keyward.consul.run

# Generated from the option schema by make generate; do not edit.
---
DOCUMENTATION:
  author: Keyward contributors (!UNKNOWN)
  description:
    - Is true if a token with just these rules has the access. It needs no server.
    - For a prefix, it is true only if every name under it is allowed. It warns if some are and some are not, because
        C(is not) would then seem to say that none is.
    - An answer that is unknown is an error.
  name: allowing
  options:
    _input:
      description: The rules. Give a list of typed rules, text in HCL or in Consul's JSON form, or that JSON form as
        a mapping.
      required: true
      type: raw
    access:
      choices:
        - read
        - list
        - write
      description: The access to ask about.
      required: true
      type: str
    agent:
      description: The name of one agent.
      type: str
    agent_prefix:
      description: Every agent whose name starts with this.
      type: str
    bare_is_prefix:
      default: false
      description: Whether a bare name is a prefix, as it is in C(consul_acl). Otherwise it is exact, as in
        C(consul_policy).
      type: bool
    consul_version:
      description: The servers' release, such as C("1.16.4") or C("1.20"). If it is omitted, Keyward assumes that it
        can be any, so an answer on which releases differ is unknown.
      type: str
    default_policy:
      choices:
        - allow
        - deny
      description: The servers' default policy. If it is omitted, Keyward assumes V(deny).
      type: str
    enable_key_list_policy:
      description: Whether the servers have this setting, without which V(read) is enough to list keys. If it is
        omitted, Keyward assumes V(false).
      type: bool
    event:
      description: The name of one event.
      type: str
    event_prefix:
      description: Every event whose name starts with this.
      type: str
    intention:
      description: The name of one intention.
      type: str
    intention_prefix:
      description: Every intention whose name starts with this.
      type: str
    key:
      description: The name of one key.
      type: str
    key_prefix:
      description: Every key whose name starts with this.
      type: str
    node:
      description: The name of one node.
      type: str
    node_prefix:
      description: Every node whose name starts with this.
      type: str
    query:
      description: The name of one query.
      type: str
    query_prefix:
      description: Every query whose name starts with this.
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
      description: The name of one service.
      type: str
    service_prefix:
      description: Every service whose name starts with this.
      type: str
    session:
      description: The name of one session.
      type: str
    session_prefix:
      description: Every session whose name starts with this.
      type: str
    unknown_rules:
      choices:
        - fail
        - warn
      default: fail
      description: What to do about words in rule text that Consul would silently ignore. V(warn) stores them
        unchanged.
      type: str
  positional: access
  seealso:
    - module: keyward.consul.consul_acl_access
  short_description: Test whether Consul rules allow an access
  version_added: 1.1.0
EXAMPLES: |
  - name: Check a team's rules before they go anywhere
    ansible.builtin.assert:
      that:
        - rules is keyward.consul.allowing('write', key='pay/x')
        - rules is not keyward.consul.allowing('read', resource='acl')
    vars:
      rules: [{key_prefix: pay/, policy: write}]
RETURN:
  _value:
    description: Whether the access is allowed.
    type: bool

# Generated from the option schema by make generate; do not edit.
---
DOCUMENTATION:
  author: Keyward contributors (!UNKNOWN)
  description:
    - Checks rules as a task would, and returns them as typed rules. It needs no server.
    - 'A rule about one name has C(match: exact), so the list means the same in C(consul_acl) as in C(consul_policy).'
  name: from_hcl
  options:
    _input:
      description: The rules. Give a list of typed rules, text in HCL or in Consul's JSON form, or that JSON form as
        a mapping.
      required: true
      type: raw
    bare_is_prefix:
      default: false
      description: Whether a bare name is a prefix, as it is in C(consul_acl). Otherwise it is exact, as in
        C(consul_policy).
      type: bool
    unknown_rules:
      choices:
        - fail
        - warn
      default: fail
      description: What to do about words in rule text that Consul would silently ignore. V(warn) stores them
        unchanged.
      type: str
  seealso:
    - module: keyward.consul.consul_policy
  short_description: Read Consul rules into a list of typed rules
  version_added: 1.1.0
EXAMPLES: |
  - name: Add a deny to rules that were written as HCL
    keyward.consul.consul_policy:
      name: app
      rules: "{{ base | keyward.consul.from_hcl + [{'key_prefix': 'app/secret/', 'policy': 'deny'}] }}"
    vars:
      base: key_prefix "app/" { policy = "write" }
RETURN:
  _value:
    description: The typed rules.
    type: list

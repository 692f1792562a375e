# Generated from the option schema by make generate; do not edit.
---
DOCUMENTATION:
  author: Keyward contributors (!UNKNOWN)
  description:
    - Checks rules as a task would, and returns them as HCL. It needs no server.
  name: to_hcl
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
  short_description: Write Consul rules as canonical HCL
  version_added: 1.1.0
EXAMPLES: |
  - name: Keep a policy as a file for the consul command
    ansible.builtin.copy:
      content: "{{ [{'key_prefix': 'app/', 'policy': 'read'}] | keyward.consul.to_hcl }}"
      dest: ~/app.hcl
      mode: "0644"
RETURN:
  _value:
    description: The rules as HCL.
    type: str

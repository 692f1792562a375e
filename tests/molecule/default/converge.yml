---
- name: Converge
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Give a token its rules
      keyward.consul.consul_acl:
        name: Foo access
        rules:
          - {key: foo, policy: write}
          - {key: foo/secret, policy: deny}

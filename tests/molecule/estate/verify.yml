---
- name: Verify
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Assert the access that matters
      keyward.consul.consul_acl_access:
        expect:
          - {token: web, can: read, key_prefix: app/web/}
          - {token: web, can: write, service: web}
          - {token: web, cannot: write, key_prefix: ""}
          - {token: web, cannot: read, resource: acl}
          - {token: anonymous, cannot: read, key_prefix: ""}

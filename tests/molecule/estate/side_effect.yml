---
- name: Make drift
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Attach a policy by hand
      keyward.consul.consul_token:
        name: web
        policies: [global-management]

    - name: See that it took
      keyward.consul.consul_acl_access:
        expect:
          - {token: web, can: write, resource: acl}

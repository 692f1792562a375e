---
- name: Verify
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Assert the connections that matter
      keyward.consul.consul_acl_access:
        expect:
          - {source: web, can_connect: db}
          - {only: [web], can_connect: db}

---
- name: Converge
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Sync the estate
      keyward.consul.consul_acl_sync:
        src: estate.yml
        owner: platform
        prune: true

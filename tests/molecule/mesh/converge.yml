---
- name: Converge
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Let only web connect to db
      keyward.consul.consul_intention:
        source: "{{ item.key }}"
        destination: db
        action: "{{ item.value }}"
      loop: "{{ {'web': 'allow', '*': 'deny'} | dict2items }}"

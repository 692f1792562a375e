---
- name: Verify
  hosts: all
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Read the token's secret
      keyward.consul.consul_acl_info:
        filter: kind == "token" and description == "Foo access"
        return_secrets: true
      register: found

    - name: Have the server judge it
      ansible.builtin.uri:
        url: "http://{{ consul_connection.host }}:{{ consul_connection.port }}/v1/kv/{{ item.key }}"
        method: PUT
        headers:
          X-Consul-Token: "{{ found.estate.tokens[0].secret_id }}"
        status_code: "{{ item.value }}"
        use_proxy: false
      loop: "{{ {'foo/bar': 200, 'foo/secret/a': 403, 'other': 403} | dict2items }}"

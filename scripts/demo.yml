---
- name: Keyward demo
  hosts: localhost
  gather_facts: false
  vars_files: ["{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/consul.json"]
  module_defaults:
    group/keyward.consul.all: "{{ consul_connection }}"
  tasks:
    - name: Give a token its rules
      keyward.consul.consul_acl:
        name: Foo access
        rules:
          - {key: foo, policy: read}
          - {service: "", policy: write}
          - {service: secret-, policy: deny}
      register: foo

    - name: Register services with the new token
      tags: [never, judge]
      ansible.builtin.uri:
        url: "http://{{ consul_connection.host }}:{{ consul_connection.port }}/v1/agent/service/register"
        method: PUT
        headers:
          X-Consul-Token: "{{ foo.token }}"
        body: {Name: "{{ item.service }}"}
        body_format: json
        status_code: "{{ item.status }}"
        use_proxy: false
      loop:
        - {service: web, status: 200, verdict: allowed}
        - {service: secret-db, status: 403, verdict: refused}
      loop_control:
        label: "{{ item.service }} is {{ item.verdict }} with status {{ item.status }}"

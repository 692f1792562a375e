---
- name: Start a throwaway Consul on loopback
  hosts: localhost
  gather_facts: false
  vars:
    folder: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    consul: "{{ lookup('env', 'CONSUL_BIN') | default('consul', true) }}"
  tasks:
    - name: End the one from an earlier run
      ansible.builtin.import_tasks: tasks/stop.yml

    - name: Find three free ports
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -c
          - import socket; print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "123"]])
      register: ports
      changed_when: false

    - name: Ask for its release
      ansible.builtin.command:
        argv: ["{{ consul }}", version]
      register: release
      changed_when: false

    - name: Start the agent
      ansible.builtin.shell:
        cmd: >-
          ({{ consul | quote }} agent -dev -bind 127.0.0.1 -hcl {{ config | quote }} &
          echo $! >consul.pid; wait) </dev/null >consul.log 2>&1 &
        chdir: "{{ folder }}"
      vars:
        free: "{{ ports.stdout.split() }}"
        has_grpc_tls: "{{ release.stdout | regex_search('[0-9]+[.][0-9]+') is version('1.14', '>=') }}"
        config: |
          disable_update_check = true
          acl { enabled = true, default_policy = "deny" }
          ports {
            http = {{ free[0] }}, server = {{ free[1] }}, serf_lan = {{ free[2] }}, serf_wan = -1, dns = -1, grpc = -1
            {{ "grpc_tls = -1" if has_grpc_tls else "" }}
          }
      changed_when: true

    - name: Bootstrap it, as soon as it is up
      keyward.consul.consul_acl_bootstrap:
        host: 127.0.0.1
        port: "{{ ports.stdout.split()[0] }}"
      register: bootstrap

    - name: Keep the connection options for the other playbooks
      ansible.builtin.copy:
        content: "{{ {'consul_connection': options} | to_json }}"
        dest: "{{ folder }}/consul.json"
        mode: "0600"
      vars:
        options:
          host: 127.0.0.1
          port: "{{ ports.stdout.split()[0] }}"
          mgmt_token: "{{ bootstrap.result.SecretID }}"

# Takes an empty cluster to working ACLs. Run it on a server's own host:
#   ansible-playbook keyward.consul.first_cluster --become -e target=HOST -e @secret.yml
# That file, which belongs in a vault, sets management_secret to a UUID. Without that variable, the
# controller's CONSUL_HTTP_TOKEN is used. Set the variables below with -e where they differ.
# The agent needs acl.enable_token_persistence = true. --check works once the cluster is bootstrapped.
---
- name: Set up the ACLs of a new cluster
  hosts: "{{ target | default('localhost') }}"
  gather_facts: false
  vars:
    node_name: "{{ inventory_hostname_short }}"
    data_dir: /opt/consul
    service: web
    service_secret_file: "/etc/consul.d/{{ service }}.token"
    first_secret: "{{ management_secret | default(lookup('ansible.builtin.env', 'CONSUL_HTTP_TOKEN')) }}"
  module_defaults:
    group/keyward.consul.all:
      mgmt_token: "{{ first_secret }}"
  tasks:
    - name: Ask for the management secret
      ansible.builtin.fail:
        msg: Set management_secret to a UUID, in a file that you give with -e @FILE, or set CONSUL_HTTP_TOKEN.
      when: first_secret | length == 0

    - name: Do the work that has secrets in its results
      no_log: true
      block:
        - name: Bootstrap
          keyward.consul.consul_acl_bootstrap:
            bootstrap_secret: "{{ first_secret }}"

        - name: Make the agent's token
          keyward.consul.consul_acl:
            name: "Agent {{ node_name }}"
            rules:
              - {node: "{{ node_name }}", match: exact, policy: write}
              - {service_prefix: "", policy: read}
          register: agent

      rescue:
        - name: Say what failed, which no_log has hidden
          ansible.builtin.fail:
            msg: "{{ ansible_failed_result.msg }}"
          no_log: false

    - name: Hand it to the agent
      keyward.consul.consul_agent_token:
        type: agent
        secret_id: "{{ agent.token }}"
        data_dir: "{{ data_dir }}"

    - name: Write the policy that DNS needs
      keyward.consul.consul_policy:
        name: dns
        rules:
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
          - {query_prefix: "", policy: read}

    - name: Give it to requests without a token
      keyward.consul.consul_token:
        accessor_id: anonymous
        policies: [dns]
        links: add

    - name: Make a service's token
      keyward.consul.consul_token:
        name: "{{ service }}"
        service_identities: ["{{ service }}"]
        secret_file: "{{ service_secret_file }}"

---
- name: Keep the agent's token
  module_defaults:
    keyward.consul.consul_token: "{{ agent_tokens_on_delegate }}"
    keyward.consul.consul_policy: "{{ agent_tokens_on_delegate }}"
    keyward.consul.consul_acl_sync: "{{ agent_tokens_on_delegate }}"
    keyward.consul.consul_agent_token: "{{ agent_tokens_agent }}"
  no_log: true
  block:
    - name: Make the token
      keyward.consul.consul_token:
        name: "{{ agent_tokens_name }}"
        generation: "{{ agent_tokens_generation | default(omit) }}"
        node_identities:
          - node_name: "{{ agent_tokens_node_name }}"
            datacenter: "{{ agent_tokens_datacenter }}"
      delegate_to: "{{ agent_tokens_delegate }}"
      become: false
      register: agent_tokens_own

    - name: Find out whether the agent has it
      keyward.consul.consul_agent_token:
        type: agent
        secret_id: "{{ agent_tokens_own.token.SecretID }}"
        data_dir: "{{ agent_tokens_data_dir }}"
        mgmt_token: "{{ agent_tokens_own.token.SecretID }}"
        login: null
      environment:
        CONSUL_HTTP_TOKEN: ""  # a play may have put the management token there
      check_mode: true
      register: agent_tokens_comparison
      when: agent_tokens_own.token.SecretID is not none  # a caller that may only read gets no secret

    - name: Hand it over
      ansible.builtin.import_tasks: handover.yml

    - name: Retire the older generations
      keyward.consul.consul_token:
        name: "{{ agent_tokens_name }}"
        generation: "{{ agent_tokens_generation }}"
        retire_before: "{{ agent_tokens_generation }}"
      delegate_to: "{{ agent_tokens_delegate }}"
      become: false
      when: agent_tokens_generation is defined

  rescue:
    - name: Say what failed, which no_log has hidden
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
      no_log: false

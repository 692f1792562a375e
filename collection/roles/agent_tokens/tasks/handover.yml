# Only an agent's own API can set its token, and that takes agent = "write". The host
# gets a token with just that access for a moment, so that it never sees the management token.
---
- name: Use a token that can only manage this agent
  block:
    - name: Make the token for the handover
      keyward.consul.consul_acl_sync:
        policies:
          - name: "{{ agent_tokens_handover_name }}"
            valid_datacenters: ["{{ agent_tokens_datacenter }}"]
            rules:
              - {agent: "{{ agent_tokens_node_name }}", policy: write}
        tokens:
          - name: "{{ agent_tokens_handover_name }}"
            policies: ["{{ agent_tokens_handover_name }}"]
            expiration_ttl: 1h  # in case the play is killed
        return_secrets: true
      delegate_to: "{{ agent_tokens_delegate }}"
      become: false
      register: agent_tokens_handover
      when: agent_tokens_must_hand_over

    - name: Give the agent its token
      keyward.consul.consul_agent_token:
        type: agent
        secret_id: "{{ agent_tokens_own.token.SecretID }}"
        data_dir: "{{ agent_tokens_data_dir }}"
        mgmt_token: "{{ agent_tokens_handover.secrets[agent_tokens_handover_name] }}"
        login: null
      environment:
        CONSUL_HTTP_TOKEN: ""
      register: agent_tokens_handed
      when: agent_tokens_must_hand_over

    # An agent that has not stored the token goes back to the old one when it restarts, so that must not be retired.
    - name: Make sure that the agent has stored it
      ansible.builtin.fail:
        msg: "{{ agent_tokens_handed.warnings | join('; ') }}"
      when: agent_tokens_handed.warnings | default([]) | length > 0

  always:
    - name: Remove the token for the handover
      keyward.consul.consul_token:
        name: "{{ agent_tokens_handover_name }}"
        state: absent
      delegate_to: "{{ agent_tokens_delegate }}"
      become: false

    - name: Remove its policy
      keyward.consul.consul_policy:
        name: "{{ agent_tokens_handover_name }}"
        state: absent
      delegate_to: "{{ agent_tokens_delegate }}"
      become: false

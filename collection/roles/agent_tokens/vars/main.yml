---
agent_tokens_name: "agent-{{ agent_tokens_node_name }}.{{ agent_tokens_datacenter }}"
agent_tokens_handover_name: "handover-{{ agent_tokens_node_name }}_{{ agent_tokens_datacenter }}"
agent_tokens_on_delegate: >-
  {{ agent_tokens_cluster | combine({'mgmt_token': agent_tokens_mgmt_token} if agent_tokens_mgmt_token is defined else {}) }}
# ansible_check_mode would show only --check, and not the keyword check_mode.
agent_tokens_must_hand_over: "{{ agent_tokens_comparison is changed and not agent_tokens_own.check_mode }}"

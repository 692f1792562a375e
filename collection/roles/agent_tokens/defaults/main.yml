---
agent_tokens_node_name: "{{ inventory_hostname_short }}"
agent_tokens_data_dir: /opt/consul
agent_tokens_delegate: localhost
agent_tokens_cluster: {}
agent_tokens_agent: {}

---
argument_specs:
  main:
    short_description: Give each host's Consul agent its own token
    description:
      - Keeps a token named C(agent-NODE.DATACENTER) with the node's identity, and hands it to the agent on the host.
      - Only the delegate gets the management token. The host gets a token that can only manage that one agent, for the handover.
      - The agent needs C(acl.enable_token_persistence = true), and the host's tasks must be able to read its data folder.
    author: Keyward contributors
    options:
      agent_tokens_datacenter:
        description: The agent's datacenter.
        type: str
        required: true
      agent_tokens_node_name:
        description: The agent's node name. If it is omitted, that is the host's short name in the inventory.
        type: str
      agent_tokens_data_dir:
        description: The agent's data folder on the host.
        type: path
        default: /opt/consul
      agent_tokens_generation:
        description:
          - Raise this to rotate the token. Once the agent has that generation, the older ones are deleted.
          - If it is omitted, the newest generation is meant, and none is deleted.
        type: int
      agent_tokens_mgmt_token:
        description: The secret of a token with C(acl = "write"). If it is omitted, the delegate's C(CONSUL_HTTP_TOKEN) is used.
        type: str
        no_log: true
      agent_tokens_delegate:
        description: The host that manages the tokens.
        type: str
        default: localhost
      agent_tokens_cluster:
        description: The connection options, such as C(host) or C(login), with which the delegate reaches the cluster.
        type: dict
        default: {}
      agent_tokens_agent:
        description: The connection options, such as C(port) or C(ca_path), with which the host reaches its own agent.
        type: dict
        default: {}

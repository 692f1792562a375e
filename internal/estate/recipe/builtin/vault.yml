---
recipes:
  - name: keyward/vault
    description: >-
      Vault keeps its storage and its lock in the folder `path`, and registers `service`. Give both as its configuration has them.
      Set its `api_addr`, because without that it asks its agent for an address, which this token may not do.
      It reads nodes to see its own registration, and its sessions may be on any node, so that it can fail over.
      It was proved with Vault 2.0.1.
    parameters: {name: vault, secret_file: "", path: vault/, service: vault}
    policies:
      - name: ${var.name}
        rules:
          - {key_prefix: "${var.path}", policy: write}
          - {service: "${var.service}", policy: write}
          - {node_prefix: "", policy: read}
          - {session_prefix: "", policy: write}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

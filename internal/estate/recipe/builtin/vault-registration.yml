---
recipes:
  - name: keyward/vault-registration
    description: >-
      Vault keeps its storage elsewhere, such as in Raft, and only registers `service`, through `service_registration "consul"`.
      It reads nodes to see its own registration. It was proved with Vault 2.0.1.
    parameters: {name: vault-registration, secret_file: "", service: vault}
    policies:
      - name: ${var.name}
        rules:
          - {service: "${var.service}", policy: write}
          - {node_prefix: "", policy: read}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

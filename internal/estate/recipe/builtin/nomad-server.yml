---
recipes:
  - name: keyward/nomad-server
    description: >-
      A Nomad server registers the service `nomad`, and finds the other servers through it. It does not cover the gateways of the service mesh.
      It was proved with Nomad 1.11.3.
    parameters: {name: nomad-server, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {agent_prefix: "", policy: read}
          - {node_prefix: "", policy: read}
          - {service: nomad, policy: write}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

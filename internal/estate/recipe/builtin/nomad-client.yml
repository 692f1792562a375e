---
recipes:
  - name: keyward/nomad-client
    description: >-
      A Nomad client registers itself, finds the servers, and registers the services of jobs that do not log in.
      Those can have any name, so the audit calls this token `powerful`.
      It was proved with Nomad 1.11.3.
    parameters: {name: nomad-client, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {agent_prefix: "", policy: read}
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: write}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

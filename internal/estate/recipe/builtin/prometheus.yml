---
recipes:
  - name: keyward/prometheus
    description: >-
      Prometheus discovers every service with `consul_sd_configs`, and asks its agent for the datacenter.
      It was proved with Prometheus 2.34.0.
    parameters: {name: prometheus, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {agent_prefix: "", policy: read}
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

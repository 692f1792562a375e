---
recipes:
  - name: keyward/dns
    description: >-
      This is for an agent's `dns` or `default` token, with which it answers DNS queries for every service and node.
      It was proved with Consul 1.8.7 and 1.16.4.
    parameters: {name: dns, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

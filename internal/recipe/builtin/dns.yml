---
recipes:
  - name: keyward/dns
    description: Lets an agent answer DNS queries for every service, node and prepared query.
    parameters: {name: dns, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
          - {query_prefix: "", policy: read}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

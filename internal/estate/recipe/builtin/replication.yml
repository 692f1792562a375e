---
recipes:
  - name: keyward/replication
    description: >-
      This is the `replication` token of the servers in a secondary datacenter, which copy ACLs, config entries and intentions from the primary.
      Only `acl = "write"` shows the secrets of tokens, so the audit calls this token an `admin`.
      It was proved with Consul 1.8.7 and 1.16.4.
    parameters: {name: replication, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {acl: write}
          - {operator: write}
          - {service_prefix: "", policy: read}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

---
recipes:
  - name: keyward/traefik
    description: >-
      Traefik routes to the services that its provider `consulCatalog` finds. It does not cover the service mesh or the key-value provider.
      It was proved with Traefik 3.7.1.
    parameters: {name: traefik, secret_file: ""}
    policies:
      - name: ${var.name}
        rules:
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

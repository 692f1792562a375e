---
recipes:
  - name: keyward/patroni
    description: >-
      Patroni keeps the state of the cluster `scope` under `namespace`, which must end in a slash and not start with one, and registers `scope` as a service.
      Its sessions may be on any node, so that it can fail over.
      It was proved with Patroni 3.0.2.
    parameters: {name: patroni, secret_file: "", scope: null, namespace: service/}
    policies:
      - name: ${var.name}
        rules:
          - {key_prefix: "${var.namespace}${var.scope}/", policy: write}
          - {service: "${var.scope}", policy: write}
          - {session_prefix: "", policy: write}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

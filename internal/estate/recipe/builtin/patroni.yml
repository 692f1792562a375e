---
recipes:
  - name: keyward/patroni
    description: >-
      Patroni keeps the state of the cluster `scope` under `namespace`. Give both as its configuration has them.
      It registers the scope as a service, in lower case and with `-` in place of `_`, `.` and spaces. An empty `service` means that name.
      Its sessions may be on any node, so that it can fail over.
      It was proved with Patroni 3.0.2.
    parameters: {name: patroni, secret_file: "", scope: null, namespace: service/, service: ""}
    policies:
      - name: ${var.name}
        rules:
          - {key_prefix: "${var.namespace}${var.scope}/", policy: write}
          - {service: "${var.service}", policy: write}
          - {session_prefix: "", policy: write}
    tokens:
      - name: ${var.name}
        policies: ["${var.name}"]
        secret_file: ${var.secret_file}

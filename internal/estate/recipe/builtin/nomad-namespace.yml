---
recipes:
  - name: keyward/nomad-namespace
    description: >-
      The jobs of a further `nomad_namespace` log in as those of `keyward/nomad-workloads` do, whose `name` this recipe must be given.
      Their tasks read the keys in the folder `path`. Keep that apart from the folders of other namespaces, since a folder covers all that is below it.
      The recipe makes no token, and its policy and role are called `NAME-NAMESPACE`. It was proved with Nomad 1.11.3.
    parameters: {name: nomad-workloads, nomad_namespace: null, path: null}
    policies:
      - name: ${var.name}-${var.nomad_namespace}
        rules:
          - {key_prefix: "${var.path}", policy: read}
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
    roles:
      - name: ${var.name}-${var.nomad_namespace}
        policies: ["${var.name}-${var.nomad_namespace}"]
    binding_rules:
      - name: services-${var.nomad_namespace}
        auth_method: ${var.name}
        selector: '"nomad_service" in value and value.nomad_namespace == "${var.nomad_namespace}"'
        bind_type: service
        bind_name: ${value.nomad_service}
      - name: tasks-${var.nomad_namespace}
        auth_method: ${var.name}
        selector: '"nomad_service" not in value and value.nomad_namespace == "${var.nomad_namespace}"'
        bind_type: role
        bind_name: ${var.name}-${var.nomad_namespace}

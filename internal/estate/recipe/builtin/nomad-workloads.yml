---
recipes:
  - name: keyward/nomad-workloads
    description: >-
      The jobs of one `nomad_namespace` log in with their workload identities, which must have the audience `consul.io`.
      `keyward/nomad-namespace` adds another namespace. `jwks_url` is the path
      `/.well-known/jwks.json` on a Nomad server, which must be running, because Consul fetches the keys at once.
      If a private CA has signed that server's certificate, give the CA's own as `jwks_ca_cert`, in PEM.
      A service gets the identity of its own name, so whoever may submit a job there can
      register any service. A task gets a role that reads the keys in the folder `path`, and finds services for its templates.
      The recipe makes no token, so it has no use for `secret_file`. It was proved with Nomad 1.11.3.
    parameters: {name: nomad-workloads, secret_file: "", jwks_url: null, jwks_ca_cert: "", nomad_namespace: null, path: nomad/}
    policies:
      - name: ${var.name}
        rules:
          - {key_prefix: "${var.path}", policy: read}
          - {node_prefix: "", policy: read}
          - {service_prefix: "", policy: read}
    roles:
      - name: ${var.name}
        policies: ["${var.name}"]
    auth_methods:
      - name: ${var.name}
        type: jwt
        config:
          jwks_url: ${var.jwks_url}
          jwks_ca_cert: ${var.jwks_ca_cert}
          jwt_supported_algs: [RS256]
          bound_audiences: [consul.io]
          claim_mappings:
            nomad_namespace: nomad_namespace
            nomad_job_id: nomad_job_id
            nomad_task: nomad_task
            nomad_service: nomad_service
    binding_rules:
      - name: services
        auth_method: ${var.name}
        selector: '"nomad_service" in value and value.nomad_namespace == "${var.nomad_namespace}"'
        bind_type: service
        bind_name: ${value.nomad_service}
      - name: tasks
        auth_method: ${var.name}
        selector: '"nomad_service" not in value and value.nomad_namespace == "${var.nomad_namespace}"'
        bind_type: role
        bind_name: ${var.name}

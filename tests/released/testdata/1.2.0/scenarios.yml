# What release 1.2.0 was asked to do, beyond what 1.1.0 was. The other files in this folder are what it answered and stored.
---
scenarios:
  handover:
    steps:
      - module: consul_acl_sync
        superseded: true
        args:
          owner: platform
          policies: [{name: web, rules: [{key_prefix: web/, policy: write}]}]
          tokens: [{name: web, policies: [web]}]
      - module: consul_acl_sync
        args:
          owner: shop
          adopt_from: [platform]
          authoritative: true
          prune: true
          unmanaged_except: name == ""
          limits: [{at_most: [{key_prefix: web/, policy: write}]}]
          policies: [{name: web, rules: [{key_prefix: web/, policy: write}]}]
          tokens: [{name: shop, renamed_from: web, policies: [web]}]

  recipes:
    steps:
      - module: consul_acl_sync
        args:
          owner: platform
          recipes:
            - name: service
              parameters: {name: null, env: prod}
              policies: [{name: "${var.name}", rules: [{key_prefix: "${var.env}/${var.name}/", policy: read}]}]
              tokens: [{name: "${var.name}", policies: ["${var.name}"]}]
          use:
            - {recipe: service, with: {env: dev}, for_each: [{name: web}, {name: api}]}
            - {recipe: keyward/vault, with: {path: v/, service: safe}}
            - {recipe: keyward/patroni, with: {scope: db, namespace: pg/}}
            - {recipe: keyward/dns}
            - {recipe: keyward/prometheus}
            - {recipe: keyward/traefik}
            - {recipe: keyward/nomad-server}
            - {recipe: keyward/nomad-client}
            - {recipe: keyward/replication}
      - module: consul_acl_access
        args: {explain: {token: tokenless, call: PUT /v1/kv/a}}
      - module: consul_acl_audit
        args: {strict: true, fail_on: high, waive: [{id: admin, subject: "*", reason: Known}]}

files:
  acl/acl.yml: |
    policies: [{name: p, rules_file: p.hcl}]
    tokens: [{name: t, policies: [p]}]
    auth_methods: [{name: ci, type: jwt, config: {jwks_url: "https://127.0.0.1/keys", claim_mappings: {app: app}}}]
    binding_rules: [{name: apps, auth_method: ci, selector: 'value.app != ""', bind_type: service, bind_name: "${value.app}"}]
  acl/p.hcl: 'key "a" { policy = "read" }'
  outside.yml: "tokens: [{name: t, roles: [theirs]}]"
  claims.json: '{"app": "web"}'

commands:
  - who-can --estate acl read key a
  - who-can --estate acl --format json --namespace default --partition default write key_prefix a
  - show --estate acl --format json t
  - help export
  - diff --authoritative --verbose acl acl
  - audit --fail-on high --strict --format json outside.yml
  - why --estate acl --format json DNS web.service.consul
  - why --estate acl --format json --login ci --claims claims.json
  - learn --any-node --prefix a/ --merge acl/p.hcl --format json -- true

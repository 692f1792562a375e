# A cluster as the guides of release 1.2.0 to teams, recipes and secrets set it up. 1.2.0.json is what that release stored.
---
files:
  acl/platform/estate.yml: |
    authoritative: true
    policies:
      - {name: pay, rules: [{key_prefix: pay/, policy: write}]}
    tokens:
      - {name: pay, description: pay, policies: [pay], secret_file: $FOLDER/pay.token, generation: 2}
  acl/platform/web-limit.yml: |
    limits:
      - files: web/
        at_most:
          - {key_prefix: web/, policy: write}
          - {service_prefix: web-, policy: write}
          - {service_prefix: "", policy: read}
          - {node_prefix: "", policy: read}
  acl/platform/recipes.yml: |
    recipes:
      - name: service
        parameters: {name: null, env: prod}
        policies:
          - name: ${var.env}-${var.name}
            rules: [{key_prefix: "${var.env}/${var.name}/", policy: read}]
        tokens:
          - name: ${var.env}-${var.name}
            policies: ["${var.env}-${var.name}"]
            service_identities: ["${var.env}-${var.name}"]
        expect:
          - {token: "${var.env}-${var.name}", cannot: read, key_prefix: vault/}
    use:
      - {recipe: service, for_each: [{name: web}, {name: api}]}
      - {recipe: service, with: {env: dev}, for_each: [{name: web}, {name: beta}]}
      - {recipe: keyward/vault, with: {path: vault, secret_file: $FOLDER/vault.token}}
      - {recipe: keyward/patroni, with: {scope: db}}
      - {recipe: keyward/replication}
  acl/web/estate.yml: |
    policies: [{name: web, rules_file: policies/web.hcl}]
    tokens:
      - {name: web, description: web, policies: [web]}
      - {name: cart, policies: [web], service_identities: [web-cart], generation: 2, retire_before: 2}
  acl/web/policies/web.hcl: |
    # the shop's settings
    key_prefix "web/" { policy = "write" }

steps:
  # The cluster as it was set up by hand, and the first generations.
  - {module: consul_policy, superseded: true, args: {name: pay, rules: 'key_prefix "pay/" { policy = "write" }'}}
  - {module: consul_policy, superseded: true, args: {name: web, rules: 'key_prefix "web/" { policy = "write" }'}}
  - {module: consul_token, superseded: true, args: {description: pay, policies: [pay]}}
  - {module: consul_token, superseded: true, args: {description: web, policies: [web]}}
  - module: consul_acl_sync
    superseded: true
    args:
      owner: platform
      adopt: true
      policies:
        - {name: pay, rules: [{key_prefix: pay/, policy: write}]}
        - {name: web, rules: [{key_prefix: web/, policy: write}]}
      tokens:
        - {name: pay, policies: [pay], secret_file: $FOLDER/pay.token}
        - {name: web, policies: [web]}
        - {name: cart, policies: [web], service_identities: [web-cart]}
  - {module: consul_token, superseded: true, args: {name: shop, service_identities: [shop], secret_file: $FOLDER/shop.token}}
  - {module: consul_token, superseded: true, args: {name: shop, generation: 2, secret_file: $FOLDER/shop.token}}

  # The playbooks that still run.
  - {module: consul_acl_sync, args: {src: acl, owner: platform, prune: true}}
  - {module: consul_acl_sync, args: {use: [{recipe: keyward/dns, with: {secret_file: $FOLDER/dns.token}}]}}
  - {module: consul_token, args: {name: shop, generation: 2, retire_before: 2, secret_file: $FOLDER/shop.token}}
  - {module: consul_acl, args: {name: Foo access, rules: [{key: foo, policy: read}], secret_file: $FOLDER/foo.token}}

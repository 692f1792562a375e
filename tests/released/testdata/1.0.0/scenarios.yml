# What release 1.0.0 was asked to do. The other files in this folder are what it answered and stored.
---
scenarios:
  objects:
    steps:
      - module: consul_acl
        args:
          name: Foo access
          rules:
            - {key: foo, policy: read}
            - {key: foo/root, match: exact, policy: deny}
            - {service: "", policy: write, intentions: read}
            - {keyring: read}
      - module: consul_acl
        args: {name: Boss, token: 6f1c2d3e-0001-4000-8000-000000000001, token_type: management}
      - module: consul_acl
        args: {name: Filed, secret_file: $FOLDER/filed.token, rules: 'key "a" { policy = "write" }'}
      - module: consul_token
        superseded: true
        args: {secret_id: 6f1c2d3e-0002-4000-8000-000000000002, local: true}
      - module: consul_acl
        args: {name: Local, token: 6f1c2d3e-0002-4000-8000-000000000002, rules: [{node: n, policy: write}]}
      - module: consul_policy
        args: {name: typed, description: Typed rules, valid_datacenters: [dc2, dc1], rules: [{key_prefix: é/, policy: list}, {operator: read}]}
      - module: consul_policy
        args: {name: text, rules: "# as written\nkey_prefix \"app/\" { policy = \"WRITE\" }\n"}
      - module: consul_policy
        args: {name: json, rules: '{"service": {"web": {"policy": "write"}}}'}
      - module: consul_policy
        args: {name: mapping, rules: {node_prefix: {"": {policy: read}}}}
      - module: consul_policy
        args: {name: verbatim, verbatim: true, rules: 'key "a" { policy = "DENY" }'}
      - module: consul_policy
        args: {name: lenient, unknown_rules: warn, rules: 'later "a" { policy = "read" }'}
      - module: consul_role
        args:
          name: web
          policies: [text, {name: json}]
          service_identities: [web, {name: db, datacenters: [dc1]}, {service_name: cache, datacenters: [dc2]}, cache]
          node_identities: [{name: n, datacenter: dc1}]
      - module: consul_token
        args: {name: "a name ] é", description: Named, roles: [web], policies: [typed]}
      - module: consul_token
        args: {name: weak, secret_id: 6f1c2d3e-0003-1000-8000-000000000003, policies: [verbatim]}
      - module: consul_token
        args: {accessor_id: 6f1c2d3e-0004-4000-8000-000000000004, description: Nameless}
      - module: consul_token
        args: {name: brief, local: true, expiration_ttl: 8h, service_identities: [brief]}
      - module: consul_token
        args: {accessor_id: anonymous, links: add, policies: [mapping]}
      - module: consul_auth_method
        args:
          name: workloads
          type: jwt
          display_name: Workloads
          max_token_ttl: 90m
          token_locality: global
          config: &jwt
            claim_mappings: {sub: service}
            ListClaimMappings: {groups: groups}
            jwt_validation_pub_keys:
              - |
                -----BEGIN PUBLIC KEY-----
                MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE0ya7UirG95N5P9U/7nmkKHz6FmzW
                v5AT61EbDMIuKTBjiyh5a2foePFNNCmlLm7bQZ2K80o3hmraERtH0TIJKw==
                -----END PUBLIC KEY-----
      - module: consul_binding_rule
        args: {name: web, auth_method: workloads, description: "Web: all", selector: web in list.groups, bind_type: service, bind_name: "${value.service}"}
      - module: consul_acl_bootstrap
        args: {}
      - module: consul_acl_access
        args: {who_can: {access: read, key_prefix: a}, show: Foo access, expect: [{token: Foo access, cannot: read, key: foo/root}]}
      - module: consul_acl_access
        args:
          default_policy: allow
          estate: {owner: o, prune: true, policies: [{name: p, rules: [{key: a, policy: deny}]}], tokens: [{name: t, policies: [p]}]}
          who_can: {access: write, key: b}
      - module: consul_acl_info
        args: {kinds: [policies, tokens], filter: owner == ""}

  sync:
    steps:
      - module: consul_policy
        args: {name: unowned}
      - module: consul_acl_sync
        superseded: true
        args:
          owner: team a]é
          policies: [{name: shop}]
          tokens: [{name: shop, policies: [shop], secret_file: $FOLDER/shop.token}]
      - module: consul_acl_sync
        args:
          owner: team a]é
          prune: true
          return_secrets: true
          policies:
            - {name: shop, description: "Two\nlines", rules: [{key_prefix: shop/, policy: write}, {key: shop/root, policy: deny}]}
            - {name: far, valid_datacenters: [dc2], rules: [{operator: read}]}
          roles: [{name: shop, policies: [shop, far]}]
          tokens:
            - {name: shop, roles: [shop], generation: 2, secret_file: $FOLDER/shop.token}
            - {name: jobs, secret_id: 6f1c2d3e-0005-4000-8000-000000000005, policies: [shop]}
            - {accessor_id: 6f1c2d3e-0006-4000-8000-000000000006, description: Nameless}
            - {name: anonymous, service_identities: [open]}
          auth_methods: [{name: sso, type: jwt, config: *jwt}]
          binding_rules:
            - {name: shop, auth_method: sso, bind_type: role, bind_name: shop}
            - {auth_method: sso, description: No name, bind_type: node, bind_name: "${value.service}"}
          expect: [{token: jobs, cannot: read, key: shop/root}]
      - module: consul_agent_token
        superseded: true
        args: {type: default, secret_id: 6f1c2d3e-0005-4000-8000-000000000005}

  bootstrap:
    server: empty
    steps:
      - module: consul_acl_bootstrap
        args: {bootstrap_secret: $ROOT, mgmt_token: null}

  free-text-secret:
    server: legacy
    steps:
      - module: consul_acl
        args: {name: Old, token: free-text, rules: [{key: a, policy: read}]}

  templates:
    server: stand-in
    steps:
      - module: consul_role
        args:
          name: templated
          templated_policies: [builtin/dns, {template_name: builtin/service, template_variables: {name: web}, datacenters: [dc1]}]
      - module: consul_auth_method
        args: {name: sso, type: jwt, config: *jwt}
      - module: consul_binding_rule
        args: {name: dns, auth_method: sso, bind_type: templated-policy, bind_name: builtin/dns}
      - module: consul_binding_rule
        args: {name: service, auth_method: sso, bind_type: templated-policy, bind_name: builtin/service, bind_vars: {name: "${value.service}"}}

  # These two runs are cut off after their first two writes. Each leaves the lock.
  policy-without-its-token:
    steps:
      - module: consul_acl
        cut_after: 2
        args: {name: Cut, rules: [{key: a, policy: read}]}

  seed:
    server: legacy
    steps:
      - module: consul_acl
        cut_after: 2
        args: {name: Cut, token: free-text, rules: [{key: a, policy: read}]}

files:
  rules.yml: "- {key: a, policy: read}"
  misspelt.hcl: 'kee "a" { policy = "read" }'
  outside.yml: "roles: [{name: r, policies: [theirs]}]"
  open.yml: "{tokens: [{name: t}], expect: [{token: t, can: read, key: a}]}"
  scoped.yml: |
    policies: [{name: p, valid_datacenters: [dc1], rules: [{key: a, policy: read}]}]
    tokens: [{name: t, policies: [p]}]
    expect: [{token: t, can: read, key: a}]
  arguments.json: '{"estate": {}}'

commands:
  - --help
  - -h
  - help
  - --version
  - version
  - lint
  - lint --help
  - lint rules.yml outside.yml
  - lint misspelt.hcl
  - lint --format text misspelt.hcl
  - lint misspelt.hcl --format=json
  - lint --unknown-rules fail misspelt.hcl
  - lint --unknown-rules warn misspelt.hcl
  - lint --outside-links fail outside.yml
  - lint --outside-links warn outside.yml
  - lint --default-policy deny open.yml
  - lint -default-policy allow open.yml
  - lint scoped.yml
  - lint --datacenter dc1 scoped.yml
  - render rules.yml
  - render --bare-is-prefix rules.yml
  - render --datacenter dc1 scoped.yml
  - render --format json misspelt.hcl
  - consul_acl_access arguments.json

# What release 2.0.0 was asked to do, beyond what 1.2.0 was. The other files in this folder are what it answered and stored.
---
scenarios:
  generations:
    steps:
      - module: consul_acl
        superseded: true
        args: {name: job, rules: [{key: job/, policy: write}], secret_file: $FOLDER/job.token}
      - module: consul_acl
        args: {name: job, generation: 2, rules: [{key: job/, policy: write}], secret_file: $FOLDER/job.token}

  issuers:
    steps:
      - module: consul_acl_sync
        superseded: true
        args:
          owner: platform
          policies: [{name: db, rules: [{key_prefix: db/, policy: read}]}]
          issuers: [{name: vault-db, description_prefix: "Vault db ", policies: [db]}]
      - module: consul_acl_sync
        args:
          owner: platform
          prune: true
          policies: [{name: db, rules: [{key_prefix: db/, policy: write}]}]
          issuers: [{name: vault-db, description_prefix: "Vault db ", policies: [db]}]
          use: [{recipe: keyward/vault-registration}]

  intentions:
    server: mesh
    steps:
      - module: consul_acl_sync
        args:
          owner: platform
          prune: true
          intentions:
            - {source: "*", destination: "*", action: deny}
            - {source: web, destination: db, action: allow, description: The shop}
          expect: [{source: api, cannot_connect: web}]
      - module: consul_intention
        args: {source: reports, destination: db, action: allow}
      - module: consul_acl_access
        args: {expect: [{only: [web, reports], can_connect: db}]}

files:
  keyward.yml: &project |
    owner: platform
    src: [acl]
    unlimited: [platform/]
    max_deletes: 5
    limits:
      - files: web/
        names: web
        at_most: [{key_prefix: web/, policy: write}, {service: web, policy: write, intentions: write}]
        logins: [{auth_method: ci, selector: 'value.team == "web"'}]
  acl/platform/ci.yml: &platform |
    auth_methods: [{name: ci, type: jwt, config: {jwks_url: "https://127.0.0.1/keys", claim_mappings: {team: team}}}]
  acl/web/web.yml: |
    policies: [{name: web, rules: [{key_prefix: web/, policy: write}]}]
    tokens: [{name: web, policies: [web]}]
    intentions: [{source: api, destination: web, action: allow}]
  main/keyward.yml: *project
  main/acl/platform/ci.yml: *platform
  main/acl/web/web.yml: |
    policies: [{name: web, rules: [{key_prefix: web/, policy: read}]}]
    tokens: [{name: web, policies: [web]}]

commands:
  - lint
  - lint --format github --project keyward.yml
  - diff --project keyward.yml --format json main .
  - diff --project keyward.yml --gains fail main .
  - who-can --project keyward.yml --format json connect service web
  - why --project keyward.yml --format json CONNECT api web
  - audit --project keyward.yml --format json
  - apply --help
  - plan --since main --restore policy/web --help
  - export --intentions --upstreams --help

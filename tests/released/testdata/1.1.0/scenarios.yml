# What release 1.1.0 was asked to do, beyond what 1.0.0 was. The other files in this folder are what it answered and stored.
---
scenarios:
  rotation:
    steps:
      - module: consul_token
        superseded: true
        args: {name: web, service_identities: [web], secret_file: {path: $FOLDER/web.token, mode: "0600"}}
      - module: consul_token
        args: {name: web, generation: 2, service_identities: [web], secret_file: {path: $FOLDER/web.token, mode: "0600"}}

  questions:
    steps:
      - module: consul_acl_sync
        args:
          owner: platform
          gains: allow
          access_changes_limit: 1
          policies:
            - {name: ops, rules: [{acl: write}]}
            - {name: web, rules: [{key_prefix: web/, policy: write}, {key_prefix: secret/, policy: deny}]}
            - {name: unused}
          roles: [{name: web, policies: [web]}]
          tokens: [{name: ops, policies: [ops]}, {name: web, roles: [web]}]
          expect:
            - {role: web, cannot: read, key_prefix: secret/}
            - {token: web, can_call: PUT /v1/kv/web/a}
            - {token: tokenless, cannot_call: GET /v1/kv/web/a}
      - module: consul_acl_access
        args: {strict: true, who_can: {access: write, key: web/a}, explain: {token: web, call: GET /v1/kv/secret/a}}
      - module: consul_acl_audit
        args:
          max_age: 30d
          waive: [{id: admin, subject: ops, reason: Known}, {id: admin, subject: gone, reason: Known}]
      - module: consul_acl_info
        args: {details: true, filter: name == web}

files:
  old/acl.yml: "policies: [{name: p, rules: [{key: a, policy: read}]}]\ntokens: [{name: t, policies: [p]}]"
  new/acl.yml: "policies: [{name: p, rules: [{key: a, policy: write}, {acl: write}]}]\ntokens: [{name: t, policies: [p]}]"
  guard.yml: "expect: [{token: t, cannot: read, key: b}]"
  waivers.yml: "- {id: admin, subject: t, reason: Known}"
  consul.log: "Permission denied: anonymous token lacks permission 'key:write' on \"a\""

commands:
  - help diff
  - completion bash
  - lint --consul-version 1.16.4 --enable-key-list-policy --strict new
  - diff old new
  - diff --format json --access-changes-limit 1 old new
  - diff --format markdown --exit-code old new
  - diff --gains fail old new
  - diff --also guard.yml old new
  - diff --also guard.yml --strict old new
  - plan
  - audit --format json new
  - audit --format html --max-age 30d new
  - audit --fail-on high new
  - audit --fail-on high --waive waivers.yml --format markdown new
  - why --estate old --as t --format json PUT /v1/kv/a
  - why --estate old --as t --agent-node n1 --data {} PUT /v1/session/create
  - why --estate old --format json --log consul.log
  - learn --format json -- true
  - learn --estate old --against t --out rules.hcl -- false

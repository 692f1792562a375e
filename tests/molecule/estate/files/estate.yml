---
policies:
  - name: web
    rules:
      - {key_prefix: app/web/, policy: read}
roles:
  - {name: web, policies: [web], service_identities: [web]}
tokens:
  - {name: web, roles: [web]}

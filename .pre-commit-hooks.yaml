---
- id: keyward-lint
  name: keyward lint
  description: Checks Consul ACL rule files and Keyward estates.
  language: golang
  entry: keyward lint --whole
  require_serial: true
  files: (^|/)((acls?|policies)/.*|estate|keyward)\.(hcl|json|ya?ml)$

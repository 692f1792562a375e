---
- id: keyward-lint
  name: keyward lint
  description: Checks Consul ACL rule files and Keyward estates.
  language: golang
  entry: keyward lint
  files: (^|/)((acls?|policies)/.*|estate)\.(hcl|json|ya?ml)$

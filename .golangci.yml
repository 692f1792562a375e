---
version: "2"
run:
  build-tags: [record]
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - lll
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # A switch or map over the kinds must name each one, so that a new kind cannot be forgotten.
    exhaustive:
      check: [switch, map]
      ignore-enum-types: '^(reflect|github\.com|go\.yaml\.in)\W.*'
    lll:
      line-length: 120
    depguard:
      rules:
        consul-client:
          files: ["!**/internal/consul/**"]
          deny: [{pkg: github.com/hashicorp/consul, desc: only internal/consul speaks to the server}]
        engine:
          files: ["**/internal/**", "!**/internal/ansible/**", "!**/internal/cli/**"]
          deny: [{pkg: keyward/internal/ansible, desc: the engine knows nothing of Ansible}]
        pure:
          files: ["**/internal/plan/**", "**/internal/access/**", "**/internal/vet/**", "!$test"]
          deny:
            - {pkg: context, desc: planning and evaluation only compute}
            - {pkg: os, desc: planning and evaluation only compute}
            - {pkg: keyward/internal/consul, desc: planning and evaluation only compute}
        hcl:
          files: ["!**/internal/rules/**"]
          deny: [{pkg: github.com/hashicorp/hcl, desc: only internal/rules reads rule text}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|(^|/)tests/.*)$  # a row of a table reads best on one line
        linters: [lll]
      - text: func grantList\[G\]  # the linter cannot see that a generic type implements valueType
        linters: [unused]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0

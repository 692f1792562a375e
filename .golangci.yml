---
version: "2"
run:
  build-tags: [record]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        consul-client:
          files: ["!**/internal/consul/**"]
          deny: [{pkg: github.com/hashicorp/consul, desc: only internal/consul speaks to the server}]
        hcl:
          files: ["!**/internal/rules/**"]
          deny: [{pkg: github.com/hashicorp/hcl, desc: only internal/rules reads rule text}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0

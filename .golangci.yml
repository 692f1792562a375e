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
    - forbidigo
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
    # Each pattern holds only for the packages that the exclusions below name.
    forbidigo:
      forbid:
        - pattern: ^(time\.(Now|Since|Until|After.*|Sleep)|fmt\.Print.*|http\.(Get|Post|Default.*|Client|NewRequest.*))$
          msg: a pure package only computes
        - pattern: ^(document\.(ReadFile|ReadText|Open)|secretfile\.(Prepare|Assume))$
          msg: a pure package only computes
        - pattern: (^fmt\.|^errors\.New$|\.(Errorf|Warnf|Addf|Textf|Plain)$)
          msg: the engine has no words for users
    # The order of the folders in internal is for tools/layers to hold.
    depguard:
      rules:
        consul-client:
          files: ["!**/internal/consul/**"]
          deny: [{pkg: github.com/hashicorp/consul, desc: only internal/consul speaks to the server}]
        engine:
          files: ["**/internal/**", "!**/internal/ansible/**", "!**/internal/cli/**"]
          deny: [{pkg: keyward/internal/ansible, desc: the engine knows nothing of Ansible}]
        consul:
          files: ["**/internal/consul/*.go"]
          deny: [{pkg: keyward/internal/access, desc: the client knows only the model}]
        pure:  # docs/contributing.md marks the same packages
          list-mode: strict
          files:
            - "**/internal/{query,audit,plan,mesh,access,acl}/**"
            - "**/internal/{report,learn,diag,estate/recipe,diag/redact,diag/spelling}/*.go"
            - "!$test"
          allow: [
            bufio, bytes, cmp, crypto/, embed, encoding/, errors, fmt, io$, io/fs, iter, maps, math, path, reflect,
            regexp, slices, sort, strconv, strings, sync, time, unicode, net/url, net/http$,
            github.com/, golang.org/x/, go.yaml.in/, consulbexpr,
            keyward/internal/query, keyward/internal/audit, keyward/internal/plan, keyward/internal/access,
            keyward/internal/mesh, keyward/internal/acl, keyward/internal/learn$,
            keyward/internal/diag$, keyward/internal/diag/redact, keyward/internal/diag/spelling,
            # These are for their types and parsers. forbidigo keeps out the functions that read files.
            keyward/internal/option, keyward/internal/secretfile, keyward/internal/output,
          ]
        hcl:
          files: ["!**/internal/acl/rules/**"]
          deny: [{pkg: github.com/hashicorp/hcl, desc: only internal/acl/rules reads rule text}]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|(^|/)tests/.*)$  # a row of a table reads best on one line
        linters: [lll]
      - {linters: [forbidigo], path: _test\.go}
      - linters: [forbidigo]
        text: a pure package
        path-except: internal/((query|audit|plan|mesh|access|acl)/|(report|learn|diag|estate/recipe|diag/redact|diag/spelling)/\w+\.go)
      - {linters: [forbidigo], text: the engine has no words, path-except: 'internal/engine/\w+\.go'}
      - text: func grantList\[G\]  # the linter cannot see that a generic type implements valueType
        linters: [unused]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0

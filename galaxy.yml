---
namespace: keyward
name: consul
version: 2.0.0
readme: README.md
authors:
  - Keyward contributors
description: Consul ACLs as code, with true check mode, typed rules, and plans that say who gains which access.
license:
  - GPL-3.0-or-later
tags:
  - acl
  - consul
  - infrastructure
  - security
build_ignore:
  - .*
  - build
  - dist
  - tests
  - "*_test.go"

# Every target installs the tools that it needs under .tools/.
TOOLS := $(or $(KEYWARD_TOOLS),$(CURDIR)/.tools)
export PATH := $(TOOLS)/bin:$(PATH)

VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
TARBALL := keyward-consul-$(VERSION).tar.gz
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 freebsd-amd64
GO_SOURCE := go.mod go.sum $(shell find internal modules -type f ! -name '*_test.go' ! -path '*/testdata/*')
SHIPPED := $(GO_SOURCE) galaxy.yml README.md CHANGELOG.md scripts/dist $(shell find changelogs collection docs tools tests/molecule -type f ! -name '*.pyc')
FUZZTIME ?= 30s

.PHONY: help build dist demo test quick lint generate record freeze fuzz bench clean

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 10

build: build/keyward ## Build build/keyward for this machine

build/keyward: $(GO_SOURCE)
	CGO_ENABLED=0 go build -trimpath -buildvcs=false -o $@ ./modules/keyward
	@touch $@

dist: dist/$(TARBALL) ## Build the tarball, and an archive of the command for each platform

dist/$(TARBALL): $(SHIPPED)
	@scripts/setup ansible xz
	scripts/dist dist $(PLATFORMS)

demo: ## Preview, apply and repeat a task against a throwaway Consul, and audit that
	@scripts/setup consul ansible xz
	@scripts/demo

test: lint build dist ## Run the linters and every test
	@scripts/setup consul consul-old ansible ansible-old ansible-new checkers remote
	@scripts/setup chromium poppler actionlint clients vault nomad patroni
	go test -count=1 -parallel 4 -timeout 40m ./...

quick: build ## Run the faster tests, which need no Ansible
	@scripts/setup consul consul-old
	go test -count=1 -parallel 4 -skip '/^(old|stand-in)$$' ./internal/... ./tests/cli ./tests/modules

lint: dist ## Run the linters and type checkers, and look for stale generated files
	@scripts/setup ansible checkers golangci-lint shellcheck
	go run ./tools/generate -check
	golangci-lint run
	shellcheck collection/plugins/plugin_utils/cache.sh $(filter-out %.yml,$(wildcard scripts/*)) .ci/run
	ruff check .
	ruff format --check --quiet .
	scripts/lint-collection dist/$(TARBALL)

generate: ## Rewrite the files that come from the option schema
	go run ./tools/generate

record: ## Record the answers of the Consul in CONSUL_BIN, for the tests to replay
	go test -count=1 -tags record -run '^TestRecord$$' ./tests/conformance

freeze: ## Record this version's interface and stored forms, for later ones to be tested against
	go test -count=1 ./tests/released -freeze

fuzz: ## Run each fuzz target for FUZZTIME
	for package in acl/rules ansible access/calls query/logparse; do for target in $$(go test -list '^Fuzz' ./internal/$$package | grep ^Fuzz); do \
	  go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) ./internal/$$package || exit 1; done; done

bench: build dist ## Compare speed side by side; BENCH=pattern picks comparisons
	@scripts/setup consul ansible remote rivals
	go test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 60m ./tests/bench

clean: ## Remove what was built, but keep the tools
	rm -rf build dist

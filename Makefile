# Every target installs the tools that it needs under .tools/.
TOOLS := $(or $(KEYWARD_TOOLS),$(CURDIR)/.tools)
export PATH := $(TOOLS)/bin:$(PATH)

VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
TARBALL := keyward-consul-$(VERSION).tar.gz
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 freebsd-amd64
GO_SOURCE := go.mod go.sum $(shell find internal modules -type f ! -name '*_test.go' ! -path '*/testdata/*')
SHIPPED := $(GO_SOURCE) galaxy.yml README.md CHANGELOG.md SECURITY.md scripts/dist $(shell find changelogs collection docs tools tests/molecule -type f ! -name '*.pyc')
UNIT := ./internal/... ./modules/... ./tools/...
TEST_TOOLS := consul consul-old ansible ansible-old ansible-new checkers remote chromium poppler actionlint clients vault nomad patroni
FUZZTIME ?= 30s

.PHONY: help build dist demo unit quick test every-check lint lint-collection generate record freeze fuzz bench clean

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

unit: ## Run the tests that need no server, no root and no tool but Go
	go test -count=1 $(UNIT)

quick: build ## Run those, and the faster tests against a real Consul
	@scripts/list-left-out go test -count=1 -parallel 4 -skip '/^(old|stand-in)$$' $(UNIT) ./tests/cli ./tests/modules

test: ## Run the linters and every test that this machine can
	@scripts/list-left-out $(MAKE) --no-print-directory every-check

# A tool that cannot be installed is reported by the tests that need it.
every-check: lint build
	@for tool in $(TEST_TOOLS); do scripts/setup $$tool || true; done
	go test -count=1 -parallel 4 -timeout 40m ./...

lint: ## Run the linters and type checkers, and look for stale generated files
	go run ./tools/generate -check
	go run ./tools/layers
	@scripts/with-tools golangci-lint golangci-lint run
	@scripts/with-tools shellcheck shellcheck collection/plugins/plugin_utils/cache.sh $(filter-out %.yml,$(wildcard scripts/*)) .ci/run
	@scripts/with-tools checkers ruff check .
	@scripts/with-tools checkers ruff format --check --quiet .
	@scripts/with-tools 'ansible xz checkers' $(MAKE) --no-print-directory lint-collection

lint-collection: dist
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

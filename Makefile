# Only Go and make are needed for build, test and demo. `make help` lists the targets.

# The git tag, or the commit's time and hash where there is none.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || \
	TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h 2>/dev/null || echo v0.0.0)
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
FUZZTIME ?= 5m
FUZZPKGS ?= ./...
# The race detector needs cgo, which Go turns off where it finds no C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# The race detector slows simulations tenfold, so it leaves out the longest, and all seeds but one. All then run without it.
UNRACED := ^Test(ArenaOnAMobile|ArenaGoesOn|PauseUnderOverload|GuaranteeOverload|NobodyIsMovedTo|RandomGameFollows)|/_seed_[1-9]
# CI gives .ci/go-test, which also fails on a skipped test.
GO_TEST ?= go test

.PHONY: build test demo demo-script sdk sdk-windows lint outside compat bench soak fuzz dist dist-test clean help

build: ## Build bin/throng
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/throng

# Many tests mostly wait, so three packages run at once even on two cores.
test: ## Run the tests, with the race detector where there is a C compiler
	$(GO_TEST) -count=1 -p 3 -timeout 20m $(RACE) -skip '$(UNRACED)' ./...
	CGO_ENABLED=0 $(GO_TEST) -count=1 ./test/sim

demo: build ## Run the sample arena on loopback, and print a link to play it
	bin/throng demo

demo-script: ## Build the demo's committed script again, after a change to its page or to sdk/js (needs Node.js)
	examples/arena/web/build

sdk: ## Build the C libraries into bin/
	$(MAKE) -C sdk/c

sdk-windows: ## Build bin/windows/throng.dll with mingw-w64, on conda-forge's libsodium unless WINDOWS_SODIUM names one
	$(if $(WINDOWS_SODIUM),,.ci/install libsodium)
	$(MAKE) -C sdk/c windows

lint: ## Run the linters of every language (.ci/run installs them)
	.ci/lint

outside: ## Run the tests against libenet, Mono, Godot, Chromium and network namespaces
	CGO_ENABLED=0 PATH="$(CURDIR)/build/tools:$$PATH" $(GO_TEST) -count=1 -p 3 -timeout 20m -tags outside \
		$$(grep -rl --include='*_test.go' '^//go:build.*outside' test | xargs -n 1 dirname | sort -u | sed 's|^|./|')

compat: ## Build each release from git history, and play it against this tree (needs libenet and Mono)
	CGO_ENABLED=0 $(GO_TEST) -count=1 -tags compat ./test/compat

bench: ## Compare the relay with its baselines
	go run ./bench/compare

soak: ## Play for ten minutes with churn and loss
	go test -count=1 -tags soak -timeout 20m ./test/soak

fuzz: ## Run every fuzz target in FUZZPKGS for FUZZTIME
	.ci/fuzz $(FUZZTIME) $(FUZZPKGS)

dist: ## Build archives, .deb packages and checksums into dist/
	VERSION='$(VERSION)' DIST='$(DIST)' PLATFORMS='$(PLATFORMS)' configs/deploy/dist.sh

dist-test: ## Install the last commit in every way that a user can, and run it
	go test -count=1 -tags dist -timeout 30m -v ./test/dist

clean: ## Remove what the other targets built
	rm -rf bin build dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-12s %s\n", $$1, $$2}' Makefile

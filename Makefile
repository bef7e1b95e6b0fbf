# Everything here sets itself up: the Go tools are pinned in tools/go.mod and
# built into bin/, and the sandbox installs its own servers on first use.

export PATH := $(CURDIR)/bin:$(PATH)

TOOLS := bin/actionlint bin/controller-gen bin/golangci-lint bin/workflowcheck

# A tag, or else the commit. Outside a clone, pass VERSION.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STAMP = -X github.com/aksflow/aksflow/internal/cli.version=$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
ARCH ?= amd64,arm64
# Where make image pushes the image, if anywhere.
REPOSITORY ?=
TAGS := bench,browser,cluster,image
LAST_RELEASE := 9fbaaae
FUZZTIME ?= 10m
SEARCHTIME ?= 30m
SEED ?= $(strip $(shell od -An -N4 -tu4 /dev/urandom))

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help build demo test test-race test-browser test-image test-cluster test-azure simulate soak fuzz bench lint generate dist image

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/aksflow
	go build -ldflags '$(STAMP)' -o bin/aksflow ./cmd/aksflow

demo: build ## Update a cluster in the local sandbox, step by step
	bin/aksflow demo

test: ## Run every test; THOROUGH=1 runs every scenario on real servers, in every setting
	go test -timeout 40m ./...

test-race: ## Under the race detector, run the tests that need no server, and runs and a rollout on servers
	go test -race -short ./...
	go test -race ./testsuite -run 'TestNewRunsOfEveryKindReplay|TestANewRolloutReplays|Reset|Panic'

test-browser: ## Test the fleet's page and Temporal's web UI in Chromium, which must be installed
	go test -tags browser -timeout 20m ./testsuite/browser

test-image: ## Build the image, push and pull it on loopback, and run the chart's commands in it
	go test -tags image -timeout 30m ./testsuite/shipping -run TheImage -v

test-cluster: bin/temporal-server bin/temporal-sql-tool ## Test against Temporal's real server on PostgreSQL, with mutual TLS
	go test -tags cluster -timeout 20m ./testsuite/cluster

test-azure: ## Try aksflow on real Azure, which costs money. It asks first
	go build -o bin/azuretrial ./testsuite/azuretrial
	bin/azuretrial $(ARGS)

simulate: ## Play random stories in one process for each core, for SEARCHTIME; SEED=n is the first
	go test ./testsuite/simulation -count=1 -v -timeout 0 -run TestSearch -search $(SEARCHTIME) -seed $(SEED)

soak: ## Kill a worker at every moment of every write, then inject random faults for 10 minutes; SEED=n repeats a run
	go test ./testsuite/faults -run ThatIsKilled -every-moment
	go test ./testsuite/faults -run TestSoak -v -timeout 30m -soak.duration 10m -soak.clusters 20 -soak.seed $(SEED)

fuzz: ## Fuzz each parser for FUZZTIME; make test runs only their seeds
	go test ./internal/settings -run '^$$' -fuzz FuzzSettings -fuzztime $(FUZZTIME) -fuzzminimizetime 1x
	go test ./internal/policy -run '^$$' -fuzz FuzzAnnotations -fuzztime $(FUZZTIME) -fuzzminimizetime 1x
	go test ./internal/configs -run '^$$' -fuzz FuzzRecord -fuzztime $(FUZZTIME) -fuzzminimizetime 1x

bench: bin/previous/aksflow ## Measure fleets in the sandbox, in about 80 minutes; ROWS=previous compares with the last release alone
	go test -tags bench ./testsuite/bench -count=1 -v -timeout 3h -run 'TestBenchmark/$(ROWS)' -previous $(CURDIR)/$<

bin/previous/aksflow: Makefile
	rm -rf $(@D) && mkdir -p $(@D)/source
	git archive $(LAST_RELEASE) | tar -x -C $(@D)/source
	go -C $(@D)/source build -buildvcs=false -o ../aksflow ./cmd/aksflow
	rm -r $(@D)/source

lint: bin/actionlint bin/golangci-lint bin/workflowcheck ## Check style, imports and workflow determinism
	bin/golangci-lint run --build-tags $(TAGS)
	go vet -tags $(TAGS) ./...
	bin/workflowcheck ./workflows/...
	bin/actionlint examples/github-plan.yaml

generate: bin/controller-gen ## Regenerate what is derived from the code
	go generate ./...
	cp deploy/crd.yaml deploy/rollout-crd.yaml deploy/chart/files/

dist: ## Build archives and their checksums in dist/, for each of PLATFORMS
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=aksflow-$(VERSION)-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w $(STAMP)' -o dist/$$name/aksflow ./cmd/aksflow; \
		cp LICENSE README.md deploy/crd.yaml deploy/rollout-crd.yaml dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > checksums.txt

image: ## Build dist/aksflow-image.tar without Docker, and push it to REPOSITORY if that is set
	go run ./deploy/genimage -version '$(VERSION)' -arch '$(ARCH)' -push '$(REPOSITORY)'

bin/actionlint: PACKAGE := github.com/rhysd/actionlint/cmd/actionlint
bin/controller-gen: PACKAGE := sigs.k8s.io/controller-tools/cmd/controller-gen
bin/golangci-lint: PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
bin/workflowcheck: PACKAGE := go.temporal.io/sdk/contrib/tools/workflowcheck

$(TOOLS): tools/go.mod tools/go.sum
	go -C tools build -o ../$@ $(PACKAGE)
	@touch $@

bin/temporal-server: PACKAGE := go.temporal.io/server/cmd/server
bin/temporal-sql-tool: PACKAGE := go.temporal.io/server/cmd/tools/sql

bin/temporal-server bin/temporal-sql-tool: tools/temporal/go.mod tools/temporal/go.sum
	go -C tools/temporal build -o ../../$@ $(PACKAGE)
	@touch $@

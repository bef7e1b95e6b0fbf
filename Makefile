# Everything here sets itself up: the Go tools are pinned in tools/go.mod and
# built into bin/, and the sandbox installs its own servers on first use.

export PATH := $(CURDIR)/bin:$(PATH)

TOOLS := bin/controller-gen bin/golangci-lint bin/workflowcheck

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help build demo test lint generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/aksflow
	go build -o bin/aksflow ./cmd/aksflow

demo: build ## Update a cluster in the local sandbox, step by step
	bin/aksflow demo

test: ## Run every test, against real Temporal and Kubernetes servers
	go test -timeout 20m ./...

lint: bin/golangci-lint bin/workflowcheck ## Check style, imports and workflow determinism
	bin/golangci-lint run
	go vet ./...
	bin/workflowcheck ./workflows/...

generate: bin/controller-gen ## Regenerate what is derived from the code
	go generate ./...

bin/controller-gen: PACKAGE := sigs.k8s.io/controller-tools/cmd/controller-gen
bin/golangci-lint: PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
bin/workflowcheck: PACKAGE := go.temporal.io/sdk/contrib/tools/workflowcheck

$(TOOLS): tools/go.mod tools/go.sum
	go -C tools build -o ../$@ $(PACKAGE)
	@touch $@

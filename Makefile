# Set these on the command line: docs/install.md explains them. Recipes read
# them from the environment, which keeps paths with quotes or spaces whole.
export VERSION   :=
export PROJECT   :=
export PLUGIN    :=
export PLATFORMS :=
export DIST      := dist
export PORTABLE  := true

# The plugin is built without cgo. So is all else, to share its compiled packages.
export CGO_ENABLED := 0

# RACE=1 turns the race detector on for the tests that run the product in their own process.
RACE ?=
# Most tests wait on a cluster, so more of them run at once than there are cores.
# Go's test cache cannot see that a test builds the plugin, hence -count.
TESTFLAGS ?= -count=1 -parallel=8 -timeout=30m
# The benchmarks to run, and how many times.
BENCH ?= .
RUNS  ?= 3

DISTTOOL        := go run ./internal/dist/cmd/dist
TOOLPATH        := go run ./tests/toolchain/cmd/toolpath
WRITTEN_MODULES := . tests/sdks examples/go
OUT_OF_PROCESS  := /tests/(e2e|conformance|demo|pulumicli)(/|$$)

.PHONY: build install uninstall dist demo test test-in-process test-end-to-end test-sdks conformance bench lint generate sdk tools clean
.NOTPARALLEL:

build:
	@$(DISTTOOL) build -version "$$VERSION" -project "$$PROJECT"

install:
	@$(DISTTOOL) install -version "$$VERSION" -project "$$PROJECT" -binary "$$PLUGIN"

uninstall:
	@$(DISTTOOL) uninstall -version "$$VERSION" -project "$$PROJECT"

dist:
	@$(DISTTOOL) archives -version "$$VERSION" -platforms "$$PLATFORMS" -out "$$DIST" -portable="$$PORTABLE"

demo:
	@echo "Compiling the demo. The first run also builds the Pulumi CLI and etcd, which takes several minutes."
	@go run ./tests/demo

test: test-in-process test-end-to-end

test-in-process: tools
	$(if $(RACE),CGO_ENABLED=1) go test $(TESTFLAGS) $(if $(RACE),-race) $$(go list ./... | grep -Ev '$(OUT_OF_PROCESS)')

test-end-to-end: tools
	go test $(TESTFLAGS) $$(go list ./... | grep -E '$(OUT_OF_PROCESS)')

# Apart from `test`, since it needs Node.js and compiles the official Go SDK.
test-sdks: tools
	npm ci --prefix tests/sdks/testdata/node --ignore-scripts --no-audit --no-fund
	go -C tests/sdks test $(TESTFLAGS) -ldflags '-s -w' .

# PLUGIN=path judges another provider binary.
conformance: $(if $(PLUGIN),,build)
	go run ./tests/conformance/cmd/conformance -plugin "$${PLUGIN:-bin/pulumi-resource-kubernetes}"

# PEER=path measures the official provider beside ours.
bench:
	PEER='$(abspath $(PEER))' go test -tags benchmark ./tests/bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 -runs $(RUNS)
	go test ./await -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0

lint:
	linter=$$($(TOOLPATH) golangci-lint) && for module in $(WRITTEN_MODULES); do \
		(cd $$module && "$$linter" run --allow-serial-runners ./... && go vet -tags benchmark ./...) || exit; \
	done
	go run ./schema/gen -check
	go run ./schema/sdkgen -check go

generate:
	go run ./schema/gen
	go run ./schema/sdkgen go

sdk:
	go run ./schema/sdkgen go nodejs python

# Installed ahead of the tests, which would hide the progress and spend their deadlines on it.
tools:
	@$(TOOLPATH) control-plane plugin $(filter-out golangci-lint,$(notdir $(patsubst %/go.mod,%,$(wildcard tools/*/go.mod)))) >/dev/null

clean:
	rm -rf bin dist

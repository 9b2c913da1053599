# `make bench` and `make test` need only Go and make. See README.md.

PREFIX ?= /usr/local
COMMIT := $(or $(shell git describe --always --exclude='*' --dirty --abbrev=12 2>/dev/null),unknown)
BUILD  := CGO_ENABLED=0 go build -ldflags '-s -w -X meshbench/bench/cli.commit=$(COMMIT)'

# The race detector needs cgo, and so a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# flag passes the make variable $(2), if it is set, as the option $(1). The shell
# reads it from the environment, so that its value is never taken for code.
flag = $(if $($(2)),$(1) "$$$(2)")
PATHS := CONFIG FIRMWARE KNOWN OUT BASELINE BASE NEW PREFIX DESTDIR
export RIG TIMING SUITE LABEL ROUNDS SAMPLES SEED $(PATHS)

# Only bash expands the ~ in an argument such as PREFIX=~/.local.
$(foreach v,$(PATHS),$(if $(filter ~ ~/%,$(firstword $($(v)))),$(eval override $(v) := $$(HOME)$$(patsubst ~%,%,$$($(v))))))

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build install dist bench compare selfbench mutants test test-unraced test-raced test-feishu fuzz slow-timing lint clean

build:
	$(BUILD) -o bin/ ./bench/cmd/meshbench ./firmware/cmd/espagent-node

install: build
	install -d "$$DESTDIR$$PREFIX/bin"
	install bin/meshbench "$$DESTDIR$$PREFIX/bin/meshbench"

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=meshbench-$(COMMIT)-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -trimpath -o dist/$$name/ ./bench/cmd/meshbench; \
		cp -R README.md CHANGELOG.md docs examples dist/$$name; \
		COPYFILE_DISABLE=1 tar --exclude="*_test.go" -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done

bench: build
	@bin/meshbench run $(call flag,--rig,RIG) $(call flag,--config,CONFIG) $(call flag,--firmware,FIRMWARE) \
		$(call flag,--timing,TIMING) $(call flag,--suite,SUITE) $(call flag,--label,LABEL) $(call flag,--known,KNOWN) \
		$(call flag,--rounds,ROUNDS) $(call flag,--samples,SAMPLES) $(call flag,--seed,SEED) $(call flag,--out,OUT) \
		$(call flag,--baseline,BASELINE) $(ARGS)

compare: build
	@bin/meshbench compare "$$BASE" "$$NEW" $(ARGS)

# The baseline needs Debian's python3-pexpect and python3-serial; ARGS=--python= leaves it out.
selfbench: build
	@CGO_ENABLED=0 go run ./bench/internal/selfbench $(ARGS)

mutants: build
	@CGO_ENABLED=0 go run ./bench/internal/mutants $(call flag,source,FIRMWARE) $(call flag,--known,KNOWN) $(ARGS)

# The property tests draw from this seed; RAPID_SEED=0 takes a new one.
export RAPID_SEED ?= 1

# These start no goroutine, or mostly drive the executable, so the race detector has little to see. They
# share the executable's objects, and as they mostly wait, they run beside the rest.
UNRACED := $(addprefix meshbench/,bench/cmd/meshbench bench/setup/hiltest examples bench/bisect bench/config/% bench/runner/behaviour \
	firmware/backtrace firmware/image firmware/port firmware/userfile firmware/wire \
	reports/compare reports/history reports/render/% reports/report reports/stats)
PACKAGES = $(shell go list -e ./...)
TEST    := go test -count=1 -vet=off -timeout 15m

test:
	executable=$$(CGO_ENABLED=0 go tool -n meshbench) && \
		MESHBENCH_TEST_BINARY=$$executable $(MAKE) --no-print-directory -k -j 2 test-unraced test-raced

test-unraced:
	CGO_ENABLED=0 $(TEST) $(filter $(UNRACED),$(PACKAGES))

# Compiling takes longer than the tests do, and a third less without inlining and debug information.
# The detector would otherwise sleep for a second as each program exits.
test-raced:
	GORACE=atexit_sleep_ms=0 $(TEST) $(if $(RACE),$(RACE) -gcflags='all=-l -dwarf=false' -gcflags=std=-dwarf=false) $(filter-out $(UNRACED),$(PACKAGES))

FUZZTIME ?= 30s

# Each fuzz target in turn. An input that fails is saved under testdata, and is a test from then on.
fuzz:
	set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9]*' . | sed 's/:func / /' | sort | while read -r file name; do \
		echo "$$name"; \
		CGO_ENABLED=0 go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$$(dirname "$$file")"; \
	done

# Every release at a board's pace, through the hil rig alone. It takes minutes.
slow-timing:
	go test -count=1 -tags slowtiming -parallel 8 -timeout 1h -v -run SlowTiming ./bench/setup/hiltest

# Feishu's SDK is slow to compile, and less so unoptimised.
test-feishu:
	go test -C rig/chat/sdktest -count=1 -vet=off -gcflags='github.com/larksuite/...=-N -l'

# clang-tidy takes one file at a time, as its analyzer carries false findings from one to the next.
lint:
	clang-format --dry-run --Werror $$(git ls-files '*.[ch]')
	cd firmware/port && ls src/*.c | xargs -n 1 -P 2 clang-tidy --quiet
	CGO_ENABLED=0 go vet ./...
	CGO_ENABLED=0 go tool -modfile=.ci/lint.mod golangci-lint run

clean:
	rm -rf bin dist

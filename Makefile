# A front for Meson and scripts/. docs/development.md describes each target.
PREFIX ?= /usr/local
BUILD ?= build
MESON_OPTIONS ?= -Db_lto=true
FUZZ_SECONDS ?= 600
SEED ?= 1
SCALE ?= 1

.PHONY: all demo test stress lint format bench fuzz install deb clean
.NOTPARALLEL:

all: $(BUILD)/build.ninja
	@ninja -C $(BUILD) reeve

$(BUILD)/build.ninja:
	@meson setup $(BUILD) $(MESON_OPTIONS) || \
		{ echo 'On Debian, "scripts/install-packages.sh build" installs what is needed.'; exit 1; }

demo:
	@scripts/install-packages.sh build
	@$(MAKE) --no-print-directory all
	@$(BUILD)/reeve demo

test:
	@scripts/install-packages.sh build test
	@scripts/install-kube.sh || echo 'The tests that need an API server will be skipped.'
	@scripts/install-helm.sh || echo 'The tests of the chart will be skipped.'
	@scripts/install-otlp.sh || echo 'The tests that decode OTLP will be skipped.'
	@$(MAKE) --no-print-directory all
	@scripts/test.sh $(BUILD)

stress:
	@scripts/install-packages.sh build test
	@scripts/install-kube.sh
	@scripts/install-otlp.sh
	@$(MAKE) --no-print-directory all
	@REEVE=$(BUILD)/reeve /usr/bin/python3 -m pytest tests/e2e -m 'stress or long' --full \
		--seed $(SEED) --numprocesses 3 --dist loadfile $(STRESS_OPTIONS)

lint:
	@scripts/install-packages.sh build test lint
	@scripts/lint.sh

format:
	@scripts/install-packages.sh lint
	@scripts/lint.sh --format

bench:
	@scripts/install-packages.sh build test bench
	@scripts/install-kube.sh || echo 'The benchmarks list, guard, sim, serve and lab will fail.'
	@$(MAKE) --no-print-directory all
	@REEVE_BENCH_SCALE=$(SCALE) PYTHONPATH=tests/rigs /usr/bin/python3 -u bench/run.py \
		$(BUILD)/reeve $(BENCH_OPTIONS)

fuzz:
	@scripts/install-packages.sh build fuzz
	@fuzz/run.sh $(FUZZ_SECONDS) $(FUZZ_TARGETS)

install: all
	scripts/install.sh $(BUILD)/reeve "$(DESTDIR)$(PREFIX)"

deb:
	@scripts/install-packages.sh build deb
	@$(MAKE) --no-print-directory all
	@scripts/deb.sh $(BUILD)/reeve $(BUILD)

clean:
	rm -rf build build-fuzz build-lint build-sanitize .mypy_cache .pytest_cache

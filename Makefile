# Each target sets up what it needs, under .venv, .envs and requirements/node.
PYTHON ?= python3
BIN := .venv/bin
OTHER_ENVIRONMENTS := $(foreach name,tensorflow paddle torch onnx-1.16 onnxruntime-1.15 onnxruntime-1.20 runtimes,.envs/$(name)/.ready)
EVERYTHING := .venv/.dev $(OTHER_ENVIRONMENTS) requirements/node/node_modules/.ready chromium neovim compilers
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode

# Without cached bytecode every start-up compiles opforge again.
unexport PYTHONDONTWRITEBYTECODE
# Tests and benchmarks load ONNX Runtime themselves, and it would send telemetry.
test test-full sweep bench runtimes: export ORT_DISABLE_TELEMETRY := 1

.PHONY: run test test-full sweep lint bench runtimes vsix chromium neovim compilers

run: .venv/.ready
	$(BIN)/opforge build

# Needs only Python.
test: lint
	$(BIN)/pytest -m "not slow" -n 2 --dist loadfile

# The rest: other frameworks, compilers, a browser, real models and long sweeps.
test-full: $(EVERYTHING)
	$(BIN)/pytest -m slow -n 2 --dist loadfile

# Shapes, rewrites and generated Python, on many generated cases. It takes about half an hour.
sweep: .venv/.dev
	$(BIN)/python -m tests.cases.properties

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(EVERYTHING)
	$(BIN)/python -m benchmarks $(TOPICS)

# Measures the runtime files that come with opforge again. A run that was interrupted resumes.
runtimes: .venv/.dev .envs/runtimes/.ready .envs/onnxruntime-1.15/.ready requirements/node/node_modules/.ready
	$(BIN)/python scripts/measure_runtimes.py $(RUNTIMES)

vsix: .venv/.ready requirements/node/node_modules/.ready
	$(BIN)/python scripts/pack_vscode.py dist/opforge.vsix

# Installing compiles the parser and the printer of ONNX text, so an edit to them installs again.
.venv/.ready: pyproject.toml requirements/dev.txt $(wildcard src/opforge/_text/*.py)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements/dev.txt --editable ".[onnxruntime]"
	touch $@

.venv/.dev: .venv/.ready
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	touch $@

.envs/%/.ready: requirements/%.txt | .venv/.dev
	$(PYTHON) -m venv --clear --without-pip .envs/$*
	$(INSTALL) --python .envs/$* --requirement $<
	touch $@

# OpenVINO would bring a package that sends telemetry.
.envs/runtimes/.ready: INSTALL += --no-deps

# pip can be set up to prefer a CPU build of torch; uv would take a CUDA build of several GB.
.envs/torch/.ready: requirements/torch.txt
	$(PYTHON) -m venv --clear .envs/torch
	.envs/torch/bin/pip install --quiet --requirement $<
	touch $@

# onnxruntime-node's install script would download CUDA libraries.
requirements/node/node_modules/.ready: requirements/node/package.json
	npm install --ignore-scripts --no-package-lock --no-audit --no-fund --prefix requirements/node
	touch $@

chromium:
	@scripts/ensure-chromium

neovim:
	@scripts/ensure-neovim

compilers:
	@scripts/ensure-compilers

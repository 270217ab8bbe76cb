# Each target sets up what it needs, under .venv, .envs and requirements/node.
PYTHON ?= python3
BIN := .venv/bin
OTHER_ENVIRONMENTS := $(foreach name,tensorflow paddle torch onnx-1.16 onnxruntime-1.15 onnxruntime-1.20 runtimes,.envs/$(name)/.ready)
NODE_MODULES := requirements/node/node_modules/.ready
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
# A file's tests share a worker. tests/conftest.py puts the longest files first.
PYTEST := $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

# Without cached bytecode every start-up compiles opforge again.
unexport PYTHONDONTWRITEBYTECODE
# Tests run cargo and CMake, which would look for this make's job server.
unexport MAKEFLAGS
# Tests and benchmarks load ONNX Runtime themselves, and it would send telemetry.
export ORT_DISABLE_TELEMETRY := 1

.PHONY: run test test-full sweep lint bench runtimes dist vsix programs

run: .venv/.ready
	$(BIN)/opforge build

# Needs only Python, so the tests find no other program than the shell and its usual tools.
test: .venv/.ready .venv/shell lint
	PATH="$(CURDIR)/$(BIN):$(CURDIR)/.venv/shell" $(PYTEST) -m "not slow"

# The rest: other frameworks, compilers, browsers and real models.
test-full: .venv/.ready .venv/.dev programs $(OTHER_ENVIRONMENTS) $(NODE_MODULES)
	$(PYTEST) -m slow

# The tests that otherwise take a sample, and then many generated cases. It takes over half an hour.
sweep: .venv/.ready .venv/.dev
	SWEEP=1 $(PYTEST) -m sweep
	$(BIN)/python -m tests.cases.properties

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Writes the tables of docs/benchmarks.md.
bench: .venv/.ready .venv/.dev .envs/torch/.ready .envs/tensorflow/.ready $(NODE_MODULES)
	$(BIN)/python -m benchmarks $(TOPICS)

# Measures the runtime files that come with opforge again. A run that was interrupted resumes.
runtimes: .venv/.ready .venv/.dev $(foreach name,runtimes onnxruntime-1.15 torch,.envs/$(name)/.ready) $(NODE_MODULES)
	$(BIN)/python scripts/measure_runtimes.py $(RUNTIMES)
	$(BIN)/python -m tests.conformance.exports_table

# Builds the sdist and, from that, the wheel. Each is then installed and tried outside the checkout.
dist: .venv/.dev
	rm -f dist/opforge-*
	$(BIN)/uv build --out-dir dist
	$(BIN)/python -m tests.installed dist/opforge-*

vsix: .venv/.ready $(NODE_MODULES)
	$(BIN)/python scripts/pack_vscode.py dist/opforge.vsix

# mypy and setuptools are for the next step, which pip would take in silence.
.venv/.installed: pyproject.toml requirements/dev.txt
	@echo "Installing opforge and its dependencies into .venv. That takes about half a minute."
	@$(PYTHON) -m venv .venv
	@OPFORGE_UNCOMPILED=1 $(BIN)/pip install --quiet --disable-pip-version-check \
		--constraint requirements/dev.txt --editable ".[onnxruntime]" mypy setuptools
	@touch $@

.venv/.ready: .venv/.installed $(wildcard src/opforge/_text/*.py)
	@$(BIN)/python scripts/compile_text.py
	@touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	touch $@

.venv/shell: | .venv/.installed
	@mkdir $@
	@for name in sh cat cp env ls sleep; do ln -s "$$(command -v $$name)" $@; done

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
$(NODE_MODULES): requirements/node/package.json
	npm install --ignore-scripts --no-package-lock --no-audit --no-fund --prefix requirements/node
	touch $@

# One after the other, since apt allows one install at a time.
programs:
	@for script in scripts/ensure-*; do $$script || exit 1; done

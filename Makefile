PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
# The tests start hundreds of processes, each of which would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest check docs

demo: $(VENV)/.installed
	@sh examples/demo.sh

test: $(VENV)/.installed-dev
	$(VENV)/bin/python -m pytest $(PYTEST_ARGS)

# The Kubernetes client needs newer libraries than the rest, so its lowest versions go first.
test-lowest: LOWEST = $(VENV)/lowest/bin/python
test-lowest: CLUSTER_SIDE = tests/controller tests/installation tests/webhooks
test-lowest:
	$(PYTHON) -m venv --clear $(VENV)/lowest
	$(LOWEST) -m pip install --quiet --editable '.[dev]' $$($(LOWEST) -m scripts.lowest_versions controller)
	PATH=$(abspath $(VENV))/lowest/bin:$$PATH $(LOWEST) -m pytest $(PYTEST_ARGS) $(CLUSTER_SIDE)
	$(LOWEST) -m pip install --quiet --no-warn-conflicts $$($(LOWEST) -m scripts.lowest_versions core cel)
	PATH=$(abspath $(VENV))/lowest/bin:$$PATH $(LOWEST) -m pytest $(PYTEST_ARGS) $(CLUSTER_SIDE:%=--ignore=%)

check: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

docs: $(VENV)/.installed-dev
	$(VENV)/bin/python -m scripts.rule_reference > docs/rules.md

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

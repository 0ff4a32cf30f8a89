# Every target makes its own environment in .venv from constraints.txt. To use one that exists, name its
# folder: `make html VENV=/path/to/venv`. PYTHON is the interpreter (3.11 or later) that makes .venv.
PYTHON ?= python3
BUILD ?= _build
BASE ?= HEAD

ifdef VENV
ENVIRONMENT :=
else
VENV := .venv
ENVIRONMENT := .venv/installed
endif
PY := "$(VENV)/bin/python"

export ORT_DISABLE_TELEMETRY := 1

# Sphinx gives a warning only when it reads or writes a page, so a failed build forgets what it has read.
SPHINX = $(PY) -m sphinx -W -b $(1) -c . -d "$(BUILD)/doctrees/$(1)" spec "$(BUILD)/$(1)" \
	|| { rm -rf "$(BUILD)/doctrees/$(1)"; exit 1; }

.PHONY: html pdf prose test models lint check vectors faults runtimes optional results confirm review dist edition picture clean

html: $(ENVIRONMENT)  # the standard and the editors' pages, having run every vector
	@$(call SPHINX,html)

pdf: $(ENVIRONMENT)  # the standard as one document, behind the same gate
	@$(call SPHINX,pdf)

prose: $(ENVIRONMENT)  # a preview of the text that runs no vector
	@$(call SPHINX,prose)

test: $(ENVIRONMENT)
	$(PY) -m pytest -n auto $(TESTS)

models: optional  # the tests that download or export real models
	$(PY) -m pytest -m models

lint: $(ENVIRONMENT)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

check: $(ENVIRONMENT)  # the committed vectors and fault scores are what the sources give
	$(PY) -m tools vectors --check
	$(PY) -m tools faults --check

vectors: $(ENVIRONMENT)
	$(PY) -m tools vectors

faults: $(ENVIRONMENT)
	$(PY) -m tools faults

# OpenVINO works without its telemetry package, which --no-deps leaves out.
runtimes: $(ENVIRONMENT)
	$(if $(ENVIRONMENT),$(PY) -m pip install --quiet --no-deps -c constraints.txt opencv-python-headless openvino tract)

optional: runtimes  # the packages without which some tests are skipped
	$(if $(ENVIRONMENT),$(PY) -m pip install --quiet -c constraints.txt torch onnxscript skl2onnx playwright huggingface-hub)
	if command -v npm >/dev/null; then cd docs/examples/onnxruntime-node && npm install --silent --ignore-scripts; fi

results: runtimes  # the reports of the runtimes that are not witnesses
	$(PY) -m tools results opencv openvino tract

confirm: $(ENVIRONMENT)  # asks about each change of wording; REASON="..." answers for all
	@$(PY) -m tools confirm --reason "$$REASON"

review: $(ENVIRONMENT)
	@$(PY) -m tools review "$(BASE)"

dist: $(ENVIRONMENT)
	$(PY) -m tools dist

edition: html  # make edition NAME=...; then everything is built again, under that name
	$(PY) -m tools edition "$(NAME)" --site "$(BUILD)/html"
	@$(MAKE) --no-print-directory html pdf dist

picture: html  # the README's picture of the coverage map; needs Chromium
	$(if $(ENVIRONMENT),$(PY) -m pip install --quiet -c constraints.txt playwright)
	$(PY) -m tools picture --site "$(BUILD)/html"

clean:
	rm -rf "$(BUILD)" dist

# This writes to stderr, so that the output of `make review` stays Markdown.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON")'
	@echo "Installing the pinned packages into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(PY) -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[editor,test]" >&2
	@touch $@

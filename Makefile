# make                  set up, then generate, build, verify and time two curves
# make test             the tests
# make sweep            the tests, with every limb count and pair of options
# make lint             ruff and mypy
# make peers            build the libraries that `curvesmith bench --peers` compares with
# make examples         refresh the examples in generated/
# make check-examples   fail if they are out of date

DEMO := jac256189 p256
EXAMPLES := jac256189 p256 ted1271gls
WORKERS ?= 2

CURVESMITH := .venv/bin/curvesmith
PYTEST := .venv/bin/pytest --numprocesses $(WORKERS)

.PHONY: all setup test sweep lint peers examples check-examples

all: setup
	$(CURVESMITH) generate $(DEMO)
	for name in $(DEMO); do $(MAKE) -C generated/$$name || exit; done
	$(CURVESMITH) verify $(addprefix generated/,$(DEMO))
	$(CURVESMITH) bench $(addprefix generated/,$(DEMO))

setup:
	@ci/setup

test: setup
	$(PYTEST)

sweep: setup
	$(PYTEST) --sweep

lint: setup
	ci/lint

peers: setup
	$(CURVESMITH) peers

examples: setup
	$(CURVESMITH) generate $(EXAMPLES)

check-examples: setup
	ci/check-examples $(EXAMPLES)

IMAGE ?= localhost/requeen:$(shell sed -n 's/^appVersion: //p' charts/requeen/Chart.yaml)

.PHONY: help demo check test test-all bench lint image generate fuzz

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile

demo: ## Replicate a database between two real Hive sites, fail over, and query both
	@scripts/task demo

check: ## Run the linters, the unit tests and the simulation, with no servers
	@scripts/task check

test: ## Run `check`, and the tests on real servers that are not marked slow
	@scripts/task test

test-all: ## Run `check`, 10,000 simulated runs, and every test on real servers
	@scripts/task test_all

bench: ## Measure a release build against Hive's REPL and rclone; BENCH_ARGS chooses parts
	@scripts/task bench

lint: ## Run the formatters' and linters' checks
	@scripts/task lint

image: ## Build dist/requeen.tar, named IMAGE, without a container engine
	@scripts/task image '$(IMAGE)'

generate: ## Regenerate the CRDs, the API reference, config/default and the chart's files
	@scripts/task generate

fuzz: ## Fuzz each parser for FUZZ_SECONDS, or only FUZZ_PARSERS
	@scripts/task fuzz

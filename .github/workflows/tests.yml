name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Every test. In a container, because the tests install Debian's packages and for that need root.
  linux:
    strategy:
      fail-fast: false
      matrix:
        environment: [lint, system, wine, py311, py312, py313, py314, py315]
    runs-on: ubuntu-latest
    container:
      image: node:22-bookworm
      options: --init --privileged # for network namespaces and FUSE
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test installs the last release from the history
      - run: apt-get update && apt-get install -y --no-install-recommends python3-venv procps
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: python3 check.py -e ${{ matrix.environment }}

  # The tests that need no system program. Those that need Linux or Python 3.6 are skipped, which CI=true would forbid.
  macos:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: CI=false python check.py -e py

  # tests/rigs is POSIX, so only the tests written for Windows run here.
  windows:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python check.py -e py -- -n 0 --noconftest tests/slow/on_windows.py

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

  # The real installer, Tailbell.app and launchd, from each kind of Python that a Mac may have.
  macos-install:
    strategy:
      fail-fast: false
      matrix:
        kind: [apple, homebrew, python.org, conda, uv]
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Make the tests' own environment, and install the terminals whose scripts are compiled
        run: |
          uv venv --python 3.13 "$RUNNER_TEMP/tests"
          uv pip install --python "$RUNNER_TEMP/tests" . pytest pytest-timeout
          brew install --cask iterm2 ghostty
      - name: Get the Python
        env:
          KIND: ${{ matrix.kind }}
        run: |
          case $KIND in
          apple) python=/usr/bin/python3 ;;
          homebrew) brew install --overwrite python@3.13; python=$(brew --prefix)/bin/python3.13 ;;
          python.org)
            curl -fsSLo "$RUNNER_TEMP/python.pkg" https://www.python.org/ftp/python/3.13.7/python-3.13.7-macos11.pkg
            sudo installer -pkg "$RUNNER_TEMP/python.pkg" -target /
            python=/Library/Frameworks/Python.framework/Versions/3.13/bin/python3 ;;
          conda)
            brew install micromamba
            micromamba create -qy -r "$RUNNER_TEMP/mamba" -p "$RUNNER_TEMP/conda" -c conda-forge python=3.13
            python=$RUNNER_TEMP/conda/bin/python ;;
          uv) uv python install 3.14; python=$HOME/.local/bin/python3.14 ;;
          esac
          echo "INSTALL_WITH=$python" >>"$GITHUB_ENV"
      - name: Test, with the PATH of a new Mac
        run: PATH=/usr/bin:/bin:/usr/sbin:/sbin "$RUNNER_TEMP/tests/bin/python" -m pytest --noconftest tests/slow/on_macos.py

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

# The agents change their hooks often. This finds a broken adapter before a user does.
name: newest agents

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  agents:
    strategy:
      fail-fast: false
      matrix:
        environment: [agents, live]
    runs-on: ubuntu-latest
    container:
      image: node:22-bookworm
      options: --init --privileged # for network namespaces
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends python3-venv procps
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: python3 check.py -e ${{ matrix.environment }}
        env:
          AGENTS: newest

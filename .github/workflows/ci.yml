name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # The tests need root on Debian: some start a second Docker engine from its packages.
    container:
      image: rust:1.95-bookworm
      options: --privileged --volume /var/lib/docker
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: apt-get update && apt-get install --yes --no-install-recommends docker.io iptables
      - run: |
          dockerd >/var/log/dockerd.log 2>&1 &
          timeout 60 sh -c 'until docker version; do sleep 1; done'
          bash .ci/run

name: Release

# A tag publishes. A manual run only builds and tries the packages.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  helpers:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, processor: x86_64 }
          - { runner: ubuntu-24.04-arm, processor: aarch64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .github/release/helpers helpers
      - uses: actions/upload-artifact@v4
        with:
          name: helpers-${{ matrix.processor }}
          path: helpers

  wheel:
    needs: helpers
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, processor: x86_64, system: unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, processor: aarch64, system: unknown-linux-gnu }
          - { runner: macos-15-intel, processor: x86_64, system: apple-darwin }
          - { runner: macos-15, processor: aarch64, system: apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      PROGRAMGEN_RELAY: ${{ github.workspace }}/helpers/relay
      PROGRAMGEN_CLOCK: ${{ github.workspace }}/helpers/clock.so
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: helpers-${{ matrix.processor }}
          path: helpers
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.processor }}-${{ matrix.system }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          docker-options: --env PROGRAMGEN_RELAY --env PROGRAMGEN_CLOCK
          args: --release --out dist
      - uses: astral-sh/setup-uv@v6
      - run: WHEEL=$(echo "$PWD"/dist/*.whl) LEVEL=quality tests/install wheel
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.processor }}-${{ matrix.system }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: astral-sh/setup-uv@v6
      - run: uv build --sdist --out-dir dist
      - run: SDIST=$(echo "$PWD"/dist/*.tar.gz) LEVEL=quality tests/install sdist
      - uses: actions/upload-artifact@v4
        with:
          name: package-sdist
          path: dist/*.tar.gz

  publish:
    if: github.ref_type == 'tag'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    # PyPI trusts this workflow in this environment, so no token is stored.
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: package-*
          merge-multiple: true
          path: dist
      - name: Check that the tag is the version
        run: ls "dist/programgen-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: pypa/gh-action-pypi-publish@release/v1

# Builds and checks a wheel and an archive for each system. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      # Otherwise Windows would give CRLF to the scripts, and to the files that the binary embeds.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: packaging/build
      - run: packaging/check
      - uses: actions/upload-artifact@v4
        with:
          name: profpipe-${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      # Each is built on its own architecture, so that it can be run.
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, linking: static-pie linked }
          # Rust 1.95 gives a static aarch64 binary a fixed address, so this one uses the system's glibc (2.35 or later).
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm, linking: pie executable }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe }
    env:
      NAME: hooktrail-${{ matrix.target }}
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/hooktrail${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the C compiler for musl
        if: endsWith(matrix.target, '-musl')
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal --target "$TARGET"
          cargo +1.95 build --locked --release --package hooktrail-cli --target "$TARGET"
      - name: Check that the binary is position-independent
        if: matrix.linking
        env:
          LINKING: ${{ matrix.linking }}
        run: file "$BINARY" | grep --fixed-strings "$LINKING"
      - name: Run the demo
        run: '"$BINARY" demo'
      - name: Pack
        run: |
          mkdir "$NAME" dist
          cp -R "$BINARY" README.md LICENSE-APACHE LICENSE-MIT docs "$NAME"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum hooktrail-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes hooktrail-* SHA256SUMS

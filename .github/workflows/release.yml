# A tag such as v0.1.0 makes a draft release. Run by hand, it only builds and keeps the archives.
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
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image, so that the program runs on older C libraries.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      NAME: fourpass-${{ matrix.target }}
      # Otherwise Windows users would need the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable build --release --locked -p fourpass --target ${{ matrix.target }}
          mkdir "$NAME"
          cp -R README.md LICENSE-* docs "$NAME"
          cp "target/${{ matrix.target }}/release/fourpass${{ runner.os == 'Windows' && '.exe' || '' }}" "$NAME"

      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: test "$("$NAME/fourpass" --version)" = "fourpass ${GITHUB_REF_NAME#v}"

      - name: Try it
        run: .github/try-installed "$PWD/$NAME/fourpass"

      - name: Pack
        run: |
          mkdir dist
          if [ "$RUNNER_OS" = Windows ]; then 7z a "dist/$NAME.zip" "$NAME"; else tar czf "dist/$NAME.tar.gz" "$NAME"; fi

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum fourpass-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes fourpass-* SHA256SUMS

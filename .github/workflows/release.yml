name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest Linux on offer, as a binary needs at least the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: ./x dist
        env:
          REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
      - name: The tag is the binary's version
        run: test "$(target/release/orca-dag --version)" = "orca-dag ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      # For npm's trusted publishing, which needs no stored token.
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes ./*.tar.gz ./*.sha256
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      - name: Publish the binaries' packages, then the one that depends on them
        if: vars.PUBLISH_TO_NPM == 'true'
        run: |
          for package in ./orca-dag-[a-z]*.tgz ./orca-dag-[0-9]*.tgz; do npm publish "$package"; done

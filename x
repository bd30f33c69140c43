#!/usr/bin/env bash
# ./x run [ARGS]       build the release binary and start the demo, or run it with ARGS
# ./x test             formatting, lints and every test
# ./x test agents      five real coding agents from npm, against a scripted model
# ./x bench [PART]...  commands, worktrees, plans, server, orca, agents, slack, fleet, sizes, page (default: all)
# ./x dist             this system's archive and npm packages, in target/dist
# ./x layout FILE      lay out a graph with the WASM build, and print the result
set -euo pipefail
caller=$PWD
cd "$(dirname "$0")"
target=${CARGO_TARGET_DIR:-$PWD/target}
wasm=wasm32-unknown-unknown

has() { command -v "$1" >/dev/null; }
say() { echo "x: $*" >&2; }

# need PROGRAM DEBIAN_PACKAGE [HOMEBREW_PACKAGE]
need() {
  has "$1" && return
  say "installing $2, as there is no $1"
  if has apt-get; then
    local root=(); [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update -qq && "${root[@]}" apt-get install -y -qq "$2"
  else
    brew install "${3:-$2}"
  fi >&2
}

need_rust() {
  has cargo || { say "Rust 1.100 or later is needed: https://rustup.rs"; exit 1; }
  need cc build-essential
  [ ! -d "$(rustc --print target-libdir --target $wasm)" ] || return 0
  say "installing Rust's $wasm target with rustup"
  rustup target add $wasm >&2
}

need_node() {
  has npm && [ "$(node -p 'parseInt(process.versions.node)')" -ge 26 ] && return
  say "Node.js 26 or later is needed, with npm: https://nodejs.org"
  exit 1
}

need_browser_tools() {
  need_node
  [ -n "${CHROMIUM:-}" ] || need chromium chromium
  [ end2end/node_modules -nt end2end/package-lock.json ] && return
  say "installing the browser tests' packages in end2end/"
  npm ci --prefix end2end --no-audit --no-fund >&2
}

# real_agents NAME...   installs them under target/, and has each do a task
real_agents() {
  local folder=$target/real-agents name package tests=()
  need_node; need git git; need ps procps
  [ "$(uname)" != Linux ] || need ip iproute2
  for name; do
    case $name in
      claude) package=@agentclientprotocol/claude-agent-acp@0.119.2 ;;
      codex) package=@agentclientprotocol/codex-acp@2.18.0 ;;
      opencode) package=opencode-ai@1.19.6 ;;
      gemini) package=@google/gemini-cli@0.72.0 ;;
      kimi) package=@moonshot-ai/kimi-code@2.12.0 ;;
    esac
    tests+=("agents::real::$name")
    [ ! -e "$folder/$name/has-${package##*@}" ] || continue
    say "installing $package in $folder/$name"
    npm install --prefix "$folder/$name" --no-audit --no-fund "$package" >&2
    touch "$folder/$name/has-${package##*@}"
  done
  REAL_AGENTS=$folder REAL_AGENTS_NODE=$(command -v node) \
    cargo test --locked --test binary -- --ignored --test-threads=2 "${tests[@]}"
}

in_browser() { ORCA_DAG_BIN=$target/$1/orca-dag FAKE_ORCA_BIN=$target/$1/fake-orca npm run --prefix end2end "$2"; }

case ${1:-} in
  run)
    need_rust
    cargo build --locked --release --bin orca-dag
    shift; cd "$caller"
    exec "$target/release/orca-dag" "${@:-demo}" ;;
  test)
    if [ "${2:-}" = agents ]; then
      need_rust; cargo build --locked
      real_agents claude codex opencode gemini kimi
      exit
    fi
    need_rust; need_browser_tools; need shellcheck shellcheck; need ps procps; need git git
    cargo fmt --all --check
    shellcheck x .ci/run packaging/stage
    npm run --prefix end2end lint
    cargo build --locked
    cargo clippy --locked --all-targets -- -D warnings
    cargo clippy --locked --target $wasm -p orca-dag-frontend -- -D warnings
    # These tests mostly wait for other processes.
    cargo test --locked -- --test-threads=6
    real_agents codex
    in_browser debug test ;;
  bench)
    need_rust; need make make
    cargo build --locked --release
    shift
    cargo bench --locked --bench speed -- "$@"
    if [[ $# = 0 || " $* " = *" page "* ]]; then need_browser_tools; in_browser release bench; fi ;;
  dist)
    need_rust; need_node; need shasum perl
    cargo build --locked --release --bin orca-dag
    rm -rf "$target/dist"
    packaging/stage "$target/release/orca-dag" "$target/dist" ;;
  layout)
    need_rust; need_node
    cargo rustc -q --locked -p orca-dag-layout --example score --target $wasm --profile wasm-release -- -C opt-level=z
    score=$PWD/crates/layout/score/score.mjs
    shift; cd "$caller"
    exec node "$score" "$target/$wasm/wasm-release/examples/score.wasm" "$@" ;;
  *) sed -n 's/^# \(\.\/x\)/\1/p' x; exit 2 ;;
esac

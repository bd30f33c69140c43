# Has every key that a Run keeps, each with a value that is not its default.
objective: "Ship: all of it"
ticket: SHOP-12
engine: orca
isolation: worktree
max_parallel: 3
remote: origin
setup: make setup
verify: make all
defaults: { harness: codex, model: large, effort: low, on: office, permissions: allow, retries: 2, timeout: 1h }
tasks:
  - id: "007"
    title: Finished
    done: true
    spec: "  two\nlines  "
  - id: api
    needs: ["007"]
    harness: claude
    model: opus
    effort: high
    on: lab
    estimate: 1h 30m 500ms
    artifacts: [docs/a b.md, out]
    verify: make test
    review: { harness: codex, model: small, effort: low, rounds: 3, spec: Mind the locks. }
    spec: |
      Add the route.

      	Keep this tab.
  - id: choose
    needs: [api]
    gate:
      question: Where to?
      options: [staging, "no", { label: later, refuses: true }]
  - id: ship
    needs: [choose, api]
    gate: Sure?
    review: human
    run: ./deploy.sh "$ORCA_DAG_ANSWER"

# Three agents read the project without seeing each other's findings. You then choose what is mended.
# To make it yours: change `npm ci` and `npm test`. Giving each reader another `harness` finds more.
objective: Audit the project, and mend the worst
setup: npm ci
defaults: { timeout: 30m }
tasks:
  - id: security
    estimate: 15m
    artifacts: [audit/security.md]
    spec: |
      Follow each untrusted input to where it is used. In audit/security.md, list each fault with
      its file, its line and an input that shows it. Change nothing else.
  - id: failures
    estimate: 15m
    artifacts: [audit/failures.md]
    spec: |
      Find where a crash, a timeout or a second user loses or corrupts data. In audit/failures.md,
      list each with its file, its line and the order of events. Change nothing else.
  - id: tests
    estimate: 15m
    artifacts: [audit/tests.md]
    spec: |
      Find behaviour that no test covers, and tests that cannot fail. In audit/tests.md, list each
      with a change to the code that would go unnoticed. Change nothing else.
  - id: rank
    title: Confirm and rank
    needs: [security, failures, tests]
    estimate: 15m
    artifacts: [audit/README.md]
    spec: |
      Check each finding in audit/ against the code. In audit/README.md, list those that hold, once
      each, as critical, serious or minor. Name the critical ones in your report.
  - id: mend
    needs: [rank]
    estimate: 25m
    gate: { question: Which findings should be mended?, options: [critical, critical and serious] }
    verify: npm test
    review: human
    spec: |
      Mend the findings in audit/README.md of the ranks that were chosen at this task's gate. For
      each, first add a test that fails.

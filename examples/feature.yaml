# A feature with two sides. The first task fixes their interface, so that both can be built at once.
# To make it yours: change the specs, and the npm commands to your project's.
objective: Add CSV export to the reports page
setup: npm ci
verify: npm test
defaults: { retries: 1, timeout: 45m }
tasks:
  - id: contract
    title: Agree on the interface
    estimate: 10m
    artifacts: [docs/export.md]
    spec: |
      Reports are to be downloadable as CSV. Read how the reports page gets its data, and write
      docs/export.md: the route, its parameters, the columns, and what an error looks like.
      Change no code.
  - id: server
    title: Export endpoint
    needs: [contract]
    estimate: 25m
    verify: npm test
    review: { rounds: 2, spec: Check that nobody can export a report that they may not read. }
    spec: |
      Add the route in docs/export.md. Change only the server and its tests.
      Done when tests cover quoting, an empty report and a refused user.
  - id: page
    title: Export button
    needs: [contract]
    estimate: 15m
    verify: npm test
    spec: |
      Add an Export button that uses the route in docs/export.md with the current filters.
      Change only the page and its tests; the route is being built beside you.
  - id: together
    title: Test both together
    needs: [server, page]
    estimate: 15m
    verify: npm test
    spec: Add one end-to-end test that filters a report and downloads it. Mend what it finds.
  - id: deploy
    needs: [together]
    estimate: 5m
    gate: { question: Deploy it where?, options: [staging, production] }
    run: npm run deploy -- "$ORCA_DAG_ANSWER"

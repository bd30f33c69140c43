# A workflow. Copy it to .orca-dag/workflows/, and then:
#   orca-dag work DEPS-7 --workflow upgrade --input package=react --input version=19
objective: Upgrade {{ package }} to {{ version }}
inputs:
  package: { description: The npm package }
  version: latest
setup: npm ci
verify: npm test
defaults: { retries: 2, timeout: 45m }
tasks:
  - id: baseline
    title: Do the tests pass today?
    estimate: 3m
    run: npm test
  - id: research
    title: Read the release notes
    estimate: 10m
    artifacts: ["docs/upgrades/{{ slug }}.md"]
    spec: |
      {{ package }} is going from the installed version to {{ version }}. Read its release notes, and
      list in docs/upgrades/{{ slug }}.md each change that touches this project, with the files.
  - id: bump
    needs: [baseline]
    estimate: 2m
    run: npm install -- {{ package }}@{{ version }}
  - id: adapt
    title: Adapt the code
    needs: [bump, research]
    estimate: 25m
    verify: npm test
    review: { rounds: 2, spec: Ask for changes if a test was weakened or a warning silenced. }
    spec: |
      {{ package }} has been upgraded. Work through docs/upgrades/{{ slug }}.md until the tests pass
      without deprecation warnings.

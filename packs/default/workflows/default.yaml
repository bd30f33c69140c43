# orca-dag work TICKET [--input goal="..."]
# This file is yours now. Give `develop` and `qa` your test command as `verify`, and add `setup`
# if a fresh checkout needs one, such as `npm ci`.
objective: "{{ ticket }}"
inputs:
  goal:
    description: What to do, where the ticket's name does not lead to it
    default: Nothing more was said.
defaults: { retries: 1, timeout: 1h }
tasks:
  - id: intake
    title: Understand and plan
    worker: analyst
    artifacts: ["docs/tickets/{{ slug }}/PLAN.md"]
    spec: |
      Plan the ticket {{ ticket }}. About its goal: {{ goal }}

      Read the ticket with the tools that you have, and then the code that it touches. If you
      cannot find out what is wanted, ask; do not guess.
      Write docs/tickets/{{ slug }}/PLAN.md: the problem, what is out of scope, the files to
      change, and acceptance criteria that can each be checked.
  - id: develop
    title: Develop
    needs: [intake]
    worker: developer
    review: { worker: reviewer, rounds: 2 }
    spec: |
      Carry out docs/tickets/{{ slug }}/PLAN.md, with a test for each of its acceptance criteria.
  - id: approve
    title: Approve
    needs: [develop]
    gate: "Is the change for {{ ticket }} ready for QA?"
  - id: qa
    title: QA
    needs: [approve]
    worker: tester
    artifacts: ["docs/tickets/{{ slug }}/QA.md"]
    spec: |
      Check the change against each acceptance criterion in docs/tickets/{{ slug }}/PLAN.md.
      Write docs/tickets/{{ slug }}/QA.md: for each, what you did and what happened.
      Report failure if any is not met.

# orca-dag work TICKET --workflow hotfix --input symptom="..."
objective: "Hotfix for {{ ticket }}"
inputs:
  symptom: { description: What goes wrong }
defaults: { worker: fixer, timeout: 30m }
tasks:
  - id: reproduce
    title: Reproduce it
    spec: |
      The fault in {{ ticket }}: {{ symptom }}

      Add one test that fails because of it, and change nothing else. Report the command that
      runs the test, and the cause.
  - id: fix
    title: Fix it
    needs: [reproduce]
    review: human
    spec: Make the new test for {{ ticket }} pass by removing the cause, and run the whole suite.

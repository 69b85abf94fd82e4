# A fork's run may not comment. Copy this to .github/workflows/loglab-forks.yml, and it comments for that
# run. It checks nothing out and runs none of the fork's code.
name: loglab for forks
on: { workflow_run: { workflows: [loglab], types: [completed] } }
permissions: { actions: read, pull-requests: write }
jobs:
  comment:
    if: github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/loglab@main

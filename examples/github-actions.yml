# Copy this to .github/workflows/loglab.yml. Put loglab's repository and commit in place of OWNER/loglab@main.
name: loglab
on: { pull_request: {}, push: { branches: [main] } }
permissions: { contents: write, pull-requests: write } # the history's branch, and the comment
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - { uses: actions/checkout@v4, with: { fetch-depth: 0 } }
      - uses: OWNER/loglab@main
        with: { engine: "exec:./target/release/log", build: cargo build --release }

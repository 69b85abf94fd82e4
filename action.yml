name: loglab
description: Verify a log engine, gate each pull request against its base, and keep a history on the main branch
branding: { icon: activity, color: blue }

inputs:
  engine:
    description: The engine, as a module such as ./dist/log.js or a program such as exec:./target/release/log
    default: ""
  build:
    description: A shell command that builds the engine in a fresh checkout
    default: ""
  base:
    description: In place of engine, for a server that you have started, the URL of the one before the change
    default: ""
  head:
    description: The URL of the server after the change
    default: ""
  workload:
    description: A preset or a file
    default: gate
  fail-over:
    description: Limits, as "loglab compare --fail-over" takes them
    default: ""
  budget:
    description: The time in which the comparison must decide
    default: 100s
  verify:
    description: The time for "loglab verify", or "off"
    default: 30s
  inconclusive:
    description: Whether an inconclusive result makes the job "fail" or "pass"
    default: fail
  history-branch:
    description: The branch that holds the history and its dashboard, or "off"
    default: loglab-history
  token:
    description: For the comment, and for the result of a fork's run
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install loglab, strace and Valgrind
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'

    # The pull request's code runs here, so this step has no token.
    - name: Verify and compare
      if: github.event_name != 'workflow_run'
      shell: bash
      env:
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_WORKLOAD: ${{ inputs.workload }}
        INPUT_FAIL_OVER: ${{ inputs.fail-over }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_INCONCLUSIVE: ${{ inputs.inconclusive }}
      run: node "$GITHUB_ACTION_PATH/dist/action/main.js" gate

    - name: Keep the result
      if: ${{ !cancelled() && github.event_name != 'workflow_run' }}
      uses: actions/upload-artifact@v4
      with:
        name: loglab
        path: ${{ runner.temp }}/loglab
        overwrite: true

    - name: Fetch the result of a fork's run
      if: github.event_name == 'workflow_run'
      uses: actions/download-artifact@v4
      with:
        name: loglab
        path: ${{ runner.temp }}/loglab
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Comment
      if: ${{ !cancelled() && (github.event_name == 'pull_request' || github.event_name == 'workflow_run') }}
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/dist/action/main.js" comment

    - name: Store the history
      if: ${{ !cancelled() && github.event_name == 'push' && github.ref_name == github.event.repository.default_branch && inputs.history-branch != 'off' }}
      shell: bash
      env:
        BRANCH: ${{ inputs.history-branch }}
      run: |
        "$GITHUB_ACTION_PATH/examples/store-history.sh" "$RUNNER_TEMP/loglab/run" origin "$BRANCH" \
          node "$GITHUB_ACTION_PATH/dist/harness/cli/main.js"

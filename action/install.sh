#!/usr/bin/env bash
# Builds loglab where the runner has put the action, and installs the programs that observe an engine.
set -euo pipefail

if [ "$GITHUB_EVENT_NAME" != workflow_run ] && ! { command -v strace && command -v valgrind; } >/dev/null; then
  as_root=()
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq strace valgrind
fi

cd "$GITHUB_ACTION_PATH"
[ -e dist/action/main.js ] || npm ci

#!/usr/bin/env bash
# Adds a run to the history on a branch of its own, beside a dashboard that Pages can serve.
#
#   store-history.sh RUN_FOLDER REMOTE BRANCH npx --no -- loglab
#
# Run it in the checkout whose commit was measured. It leaves that checkout's files alone.
set -euo pipefail
run=$1 remote=$2 branch=$3
shift 3
if [ ! -e "$run/run.json" ]; then
  echo "There is no run in $run, so the history stays as it is."
  exit 0
fi

site=$(mktemp -d)
trap 'rm -rf "$site" "$site.index"' EXIT
in_site() { GIT_INDEX_FILE="$site.index" git --work-tree "$site" "$@"; }

# Another job may push first. The run is then added to its history.
for _attempt in 1 2 3 4 5; do
  parent=()
  # This fails if the remote cannot be reached, which must not pass for an empty history.
  known=$(git ls-remote "$remote" "refs/heads/$branch")
  if [ -n "$known" ]; then
    git fetch --quiet "$remote" "refs/heads/$branch"
    parent=(-p "$(git rev-parse FETCH_HEAD)")
    in_site read-tree --reset -u FETCH_HEAD
  fi
  "$@" history add "$run" --file "$site/history.jsonl"
  "$@" history show --file "$site/history.jsonl" --out "$site/index.html"
  touch "$site/.nojekyll"
  in_site add --all --force "$site"
  commit=$(git -c user.name=loglab -c user.email=loglab@users.noreply.invalid \
    commit-tree "$(in_site write-tree)" "${parent[@]}" -m "Add the results of $(git rev-parse --short HEAD)")
  git push --quiet "$remote" "$commit:refs/heads/$branch" && exit 0
done
exit 1

# Copy this to .gitlab-ci.yml, and change ENGINE and BUILD. Add loglab to package.json, from its git URL
# or a tarball. For the history, make a protected variable HISTORY_TOKEN: a project access token that
# may write to the repository.
variables:
  ENGINE: exec:./target/release/log
  BUILD: cargo build --release
  GIT_DEPTH: "0"

default:
  image: node:22 # add what your build needs
  before_script:
    - apt-get update -qq && apt-get install -y -qq strace valgrind
    - npm ci

# The merge request shows the JUnit report. That takes no token, so it is safe for forks.
gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - sh -c "$BUILD"
    - npx --no -- loglab verify --engine "$ENGINE"
    - npx --no -- loglab compare --git "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD" --build "$BUILD" --engine "$ENGINE" --format junit --out loglab-run > loglab.xml
  artifacts:
    when: always
    paths: [loglab-run]
    expose_as: loglab
    reports:
      junit: loglab.xml

pages:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # A regression belongs in the history too.
    - npx --no -- loglab compare --git "HEAD^1..HEAD" --build "$BUILD" --engine "$ENGINE" --out loglab-run || test -e loglab-run/run.json
    - remote="https://loglab:$HISTORY_TOKEN@$CI_SERVER_HOST/$CI_PROJECT_PATH.git"
    - bash node_modules/loglab/examples/store-history.sh loglab-run "$remote" loglab-history npx --no -- loglab
    - git fetch "$remote" loglab-history && mkdir public && git archive FETCH_HEAD | tar -x -C public
  artifacts:
    paths: [public]

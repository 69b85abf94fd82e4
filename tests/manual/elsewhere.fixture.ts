// The examples that the manual's tests leave to others. Whatever is not listed here must run.

/** Each with the file that does the same, or tests what it does. */
export const NEVER_RUN = [
  [
    /^npm (ci|test|run (test:system|test:install|lint|typecheck|format:check|baseline|install:peers))$/,
    ".ci/run",
  ],
  [/^npm run (build|format|test:long)$/, "package.json"],
  [/^npm run schemas$/, "tests/input/json-schemas.test.ts"],
  [/^npm run manual$/, "tools/manual/tables.test.ts"],
  [/^npm run site$/, "tools/site/site.system.test.ts"],
  [/^pip install /, ".ci/run"],
  [/^npm (pack|install)\b/, "tests/install/tarball.install.test.ts"],
  [/^npm run baseline:accept$/, "harness/experiments/compare/compare.system.test.ts"],
  [/^(npm run notebooks|jupyter|deno jupyter)\b/, "notebooks/execute.system.test.ts"],
  [/^npx jiti tests\/kept-stores\//, "tests/kept-stores/kept-stores.test.ts"],
  [/^rustc /, "harness/verify/crashes/traced-crashes.system.test.ts"],
  [/^git bisect run$/, "harness/experiments/compare/bisect.system.test.ts"],
  [/^describeEngine\(/m, "engines/lsm/conformance.system.test.ts"],
];

/** These have no smaller size, or none that is worth a second test. `npm run test:long` runs them. */
export const FULL_SIZE_ONLY = [
  [/^loglab calibrate\b/, "harness/experiments/calibrate/calibrate.system.test.ts"],
  [/ --amqp /, "harness/experiments/claims/broker.system.test.ts"],
  [
    /\bloglab (setup|run .*\bkafka(-log)?(,| |$))/,
    "engines/adapters/servers/kafka/kafka.system.test.ts",
  ],
  [/^loglab cluster --real/, "harness/experiments/cluster/real/real.system.test.ts"],
  [/^npm run bench:gate\b/, "harness/experiments/compare/observe.system.test.ts"],
  [/^npm run bench:kafka$/, "tools/kafka-rate/comparison.test.ts"],
  [/^npm run reference(:servers|:processor)?$/, "tools/reference/reference.system.test.ts"],
];

export function isListed(list, text) {
  return list.some(([pattern]) => pattern.test(text));
}

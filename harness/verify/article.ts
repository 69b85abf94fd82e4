import { countText, plural } from "../../workloads/quantity-text.ts";
import { table } from "../../report/writers/terminal.ts";
import { escapeText } from "../../results/format.ts";
import type { Counts } from "./meter.ts";
import type { CheckName, Finding } from "./findings.ts";
import type { Outcome } from "./verify.ts";

interface RepeatableFinding extends Finding {
  command: string;
}

export interface EngineResult extends Outcome {
  engine: string;
  failures: RepeatableFinding[];
  advice: RepeatableFinding[];
}

const ROWS: readonly [label: string, count: keyof Counts, check: CheckName][] = [
  ["Contract cases", "contractCases", "contract"],
  ["Named fault cases", "faultCases", "fault-cases"],
  ["Operations against the model", "operations", "model"],
  ["Crash states", "crashStates", "crashes"],
  ["  from a crash during recovery", "crashesInRecovery", "crashes"],
  ["  from a crash after recovery", "crashesAfterRecovery", "crashes"],
  ["  workloads cut at every call", "wholeCrashWorkloads", "crashes"],
  ["Failed calls", "faults", "faults"],
  ["  lasting", "lastingFaults", "faults"],
  ["  workloads failed at every call", "wholeFaultWorkloads", "faults"],
  ["Bit flips", "bitFlips", "damage"],
  ["Other damage", "otherDamage", "damage"],
  ["Real kills", "kills", "kills"],
];

/** The searches that are meant to try every call of some workload, and the count of those. */
const WHOLE_WORKLOADS = [
  ["crashes", "crashStates", "wholeCrashWorkloads"],
  ["faults", "faults", "wholeFaultWorkloads"],
] as const;

/** One bug often breaks many cases, so only the first few are spelled out. */
const SHOWN_CASES = 3;

export function describeResults(
  results: readonly EngineResult[],
  checks: readonly CheckName[],
): string {
  const rows = ROWS.filter(([, , check]) => checks.includes(check)).map(([label, count, check]) => [
    label,
    ...results.map(({ counts, notRun }) =>
      counts[count] === 0 && notRun.some((skipped) => skipped.check === check)
        ? "not run"
        : countText(counts[count]),
    ),
  ]);
  const header = ["", ...results.map(({ engine }) => escapeText(engine))];
  const verdicts = [
    "Result",
    ...results.map(({ status }) => (status === "failed" ? "FAILED" : status.replaceAll("-", " "))),
  ];
  return [
    table([header, ...rows, verdicts], { numbersFrom: 1 }),
    ...[...results.flatMap(notesOn), ...results.flatMap(failuresOf)].map((lines) =>
      lines.map(escapeText).join("\n"),
    ),
  ].join("\n\n");
}

function notesOn({ engine, status, counts, reason, notRun, advice }: EngineResult): string[][] {
  const notes = reason === null ? [] : [[`${engine} could not start: ${reason}`]];
  for (const why of new Set(notRun.map((skipped) => skipped.reason))) {
    const checks = notRun.filter((skipped) => skipped.reason === why).map(({ check }) => check);
    notes.push([`Not run on ${engine}: ${checks.join(", ")} (${why}).`]);
  }
  const sampled = WHOLE_WORKLOADS.filter(
    ([, tries, wholes]) => counts[tries] > 0 && counts[wholes] === 0,
  ).map(([check]) => check);
  if (status === "passed" && sampled.length > 0) {
    notes.push([
      `Only sampled on ${engine}: ${sampled.join(", ")} (no workload was tried at every call; a longer run does that).`,
    ]);
  }
  if (advice.length === 0) return notes;
  const rules = advice.map((finding) => `  - ${finding.case}`);
  return [
    ...notes,
    [
      `Advice for ${engine}: it need not keep these rules, as loglab's own engines do (--json has details).`,
      ...rules,
    ],
  ];
}

function failuresOf({ engine, failures }: EngineResult): string[][] {
  const hidden = failures.filter((failure) => failure.case !== null).slice(SHOWN_CASES);
  const shown = failures
    .filter((failure) => !hidden.includes(failure))
    .map((failure) => failureLines(engine, failure));
  if (hidden.length === 0) return shown;
  return [
    ...shown,
    [
      `${engine} also FAILED ${plural(hidden.length, "case")}:`,
      ...hidden.map((failure) => `  - ${failure.case}`),
    ],
  ];
}

function failureLines(engine: string, failure: RepeatableFinding): string[] {
  const { operations, originalOperationCount, fault, stack } = failure;
  const options = Object.entries(failure.options).map(([name, value]) => `${name}=${value}`);
  const shrunk =
    operations.length < originalOperationCount ? `, shrunk from ${originalOperationCount}` : "";
  const indented = (text: string) => text.split("\n").map((line) => `    ${line}`);
  return [
    `${engine} FAILED ${failure.check}${failure.case === null ? "" : `: ${failure.case}`}`,
    ...(options.length === 0 ? [] : [`  Options: ${options.join(" ")}`]),
    ...(operations.length === 0 ? [] : [`  Operations${shrunk}:`]),
    ...operations.map((operation, index) => `  ${String(index + 1).padStart(3)}. ${operation}`),
    ...(fault === null ? [] : [`  Fault: ${fault}`]),
    "  Problem:",
    ...indented(failure.problem),
    ...(stack === null ? [] : indented(stack)),
    `  Repeat: ${failure.command}`,
  ];
}

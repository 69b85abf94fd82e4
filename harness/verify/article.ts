// What a verification says to people: the counts, what was left out, and each failure.

import type { Article, Block, Entry, Section } from "../../report/article.ts";
import { countText, plural } from "../../workloads/quantity-text.ts";
import type { CheckName, EngineReport, EngineResult, Finding, Verification } from "./findings.ts";
import { LEVELS } from "./levels.ts";
import type { Counts } from "./meter.ts";

/** An indented count is part of the one above it. */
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

export function verificationArticle(result: Verification): Pick<Article, "opening" | "sections"> {
  return {
    opening: [countsTable(result), ...result.engines.flatMap(notesOn), ...levelNotes(result)],
    sections: result.engines.flatMap((own) => [...adviceFor(own), ...failuresOf(own)]),
  };
}

export function progressText(engine: string, { counts, failures }: EngineReport): string {
  const done = ROWS.filter(([label, count]) => !label.startsWith(" ") && counts[count] > 0).map(
    ([label, count]) => `${label.toLowerCase()} ${countText(counts[count])}`,
  );
  if (failures.length > 0) done.push(`failures ${countText(failures.length)}`);
  return `${engine}: ${done.join("; ") || "starting"}`;
}

function countsTable(result: Verification): Block {
  const { engines, checks } = result;
  const rows = ROWS.filter(([, , check]) => checks.includes(check)).map(([head, count, check]) => ({
    head,
    cells: engines.map(({ counts, notRun }) => {
      const isAbsent = counts[count] === 0 && notRun.some((skipped) => skipped.check === check);
      return { text: isAbsent ? "not run" : countText(counts[count]), isAbsent };
    }),
  }));
  const verdicts = engines.map((own) => ({ text: resultText(own, result) }));
  const groups = [{ rows: [...rows, { head: "Result", cells: verdicts }] }];
  return { kind: "table", corner: "", columns: engines.map(({ engine }) => engine), groups };
}

function resultText(own: EngineResult, result: Verification): string {
  const { status, isDurabilityChecked, counts } = own;
  if (status !== "passed") return status === "failed" ? "FAILED" : status.replaceAll("-", " ");
  if (result.level !== "full") {
    return `passed ${coversLevel(own, result) ? "" : "part of "}level ${result.level}`;
  }
  if (isDurabilityChecked) return "passed";
  return `passed, but durability is ${counts.crashStates > 0 ? "only partly checked" : "unchecked"}`;
}

/** `--only`, a count of 0 or a missing `strace` can leave out some of a level. */
function coversLevel(own: EngineResult, { level, checks }: Verification): boolean {
  const isAskedWhole = LEVELS[level].checks.every((check) => checks.includes(check));
  const hasCrashed = own.isDurabilityChecked && own.counts.kills > 0;
  return isAskedWhole && own.counts.operations > 0 && (level === "basic" || hasCrashed);
}

function levelNotes(result: Verification): Block[] {
  const { passed, level, engines } = result;
  const { beyond } = LEVELS[level];
  if (beyond === null || engines.every(({ status }) => status !== "passed")) return [];
  const next =
    passed && engines.every((own) => coversLevel(own, result))
      ? `Next, try --level ${beyond.next}.`
      : `Pass all of it, and then try --level ${beyond.next}.`;
  return [
    { kind: "paragraph", text: `Level ${level} does not check ${beyond.unchecked}. ${next}` },
  ];
}

function notesOn({ engine, status, counts, reason, notRun, unseen }: EngineResult): Block[] {
  const notes = reason === null ? [] : [`${engine} could not start: ${reason}`];
  for (const why of new Set(notRun.map((skipped) => skipped.reason))) {
    const checks = notRun.filter((skipped) => skipped.reason === why).map(({ check }) => check);
    notes.push(`Not run on ${engine}: ${checks.join(", ")} (${why}).`);
  }
  if (unseen !== undefined && notRun.every((skipped) => skipped.reason !== unseen)) {
    notes.push(`Not seen on ${engine}: ${unseen}.`);
  }
  const sampled = WHOLE_WORKLOADS.filter(
    ([, tries, wholes]) => counts[tries] > 0 && counts[wholes] === 0,
  ).map(([check]) => check);
  if (status === "passed" && sampled.length > 0) {
    notes.push(
      `Only sampled on ${engine}: ${sampled.join(", ")} (no workload was tried at every call; a longer run does that).`,
    );
  }
  return notes.map((text) => ({ kind: "paragraph", text }));
}

function adviceFor({ engine, advice }: EngineResult): Section[] {
  const title = `Advice for ${engine}: it need not keep these rules, as loglab's own engines do (--json has details).`;
  return listOfCases(`${engine}-advice`, title, advice);
}

function failuresOf({ engine, failures }: EngineResult): Section[] {
  const hidden = failures.filter((failure) => failure.case !== null).slice(SHOWN_CASES);
  const shown = failures.filter((failure) => !hidden.includes(failure));
  const title = `${engine} also FAILED ${plural(hidden.length, "case")}:`;
  return [
    ...shown.map((failure) => failureSection(engine, failure)),
    ...listOfCases(`${engine}-other-failures`, title, hidden),
  ];
}

function listOfCases(id: string, title: string, findings: readonly Finding[]): Section[] {
  const items = findings.flatMap((finding) => finding.case ?? []);
  return items.length === 0 ? [] : [{ id, title, blocks: [{ kind: "caveats", items }] }];
}

function failureSection(engine: string, failure: Finding): Section {
  const { check, round, operations, originalOperationCount, fault, stack, command } = failure;
  const options = Object.entries(failure.options).map(([name, value]) => `${name}=${value}`);
  const shrunk =
    operations.length < originalOperationCount ? `, shrunk from ${originalOperationCount}` : "";
  const numbered = operations.map((operation, index) => `${index + 1}. ${operation}`);
  const entries: Entry[] = [];
  const add = (term: string, ...paragraphs: string[]) => entries.push({ term, paragraphs });
  if (options.length > 0) add("Options", options.join(" "));
  if (operations.length > 0) add("Operations", `${operations.length}${shrunk}`, ...numbered);
  if (fault !== null) add("Fault", fault);
  if (failure.calls) add("System calls", ...failure.calls);
  if (failure.lastCalls) add("Last calls", "", ...failure.lastCalls);
  add("Problem", ...failure.problem.split("\n"), ...(stack?.split("\n") ?? []));
  if (failure.hint) add("Hint", failure.hint);
  const blocks: Block[] = [{ kind: "entries", style: "facts", entries }];
  if (command) blocks.push({ kind: "heading", text: "Repeat:" }, { kind: "command", command });
  return {
    id: `${engine}-${check}-${round}`,
    title: `${engine} FAILED ${check}${failure.case === null ? "" : `: ${failure.case}`}`,
    blocks,
  };
}

// JUnit's XML, which most CI servers can show: a suite for each workload, a case for each gated metric.

import type { Change, Comparison } from "../../../results/comparison/comparison.ts";
import { escapeText } from "../../../results/format.ts";
import {
  changeSentence,
  failureSentence,
  functionsSentence,
  headline,
  changeName,
  byWorkload,
} from "../../../report/comparison/wording.ts";

interface Case {
  name: string;
  /** Null if it passed. */
  ending: "failure" | "error" | "skipped" | null;
  message: string;
}

const ENDINGS: Partial<Record<Change["verdict"], Case["ending"]>> = {
  regressed: "failure",
  undecided: "skipped",
};
const VERDICT_ENDINGS: Record<Comparison["verdict"], Case["ending"]> = {
  passed: null,
  regressed: "failure",
  "wrong-answer": "failure",
  inconclusive: "skipped",
  unfinished: "error",
};

export function junit(comparison: Comparison): string {
  const { base, head, verdict, changes, failures, notes, unchecked = [] } = comparison;
  const gated = byWorkload(changes.filter(({ limit }) => limit !== null));
  const overall: Case = {
    name: `${base} to ${head}`,
    ending: VERDICT_ENDINGS[verdict],
    message: [`${headline(comparison)}.`, ...failures.map(failureSentence), ...notes].join(" "),
  };
  const suites = [
    { title: "verdict", cases: [overall, ...unchecked.map(uncheckedCase)] },
    ...Array.from(gated, ([title, own]) => ({ title, cases: own.map(caseOf) })),
  ];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="loglab compare" ${totals(suites.flatMap(({ cases }) => cases))}>`,
    ...suites.flatMap(({ title, cases }) => [
      `  <testsuite name="${xml(title)}" ${totals(cases)} skipped="${count(cases, "skipped")}">`,
      ...cases.map((each) => `    ${caseElement(title, each)}`),
      "  </testsuite>",
    ]),
    "</testsuites>",
  ].join("\n");
}

function uncheckedCase(message: string, at: number): Case {
  return { name: `not checked, ${at + 1}`, ending: "skipped", message };
}

function caseOf(change: Change): Case {
  return {
    name: changeName(change),
    ending: ENDINGS[change.verdict] ?? null,
    message: [changeSentence(change), functionsSentence(change)].filter(Boolean).join(". "),
  };
}

function caseElement(suite: string, { name, ending, message }: Case): string {
  const body =
    ending === null
      ? `<system-out>${xml(message)}</system-out>`
      : `<${ending} message="${xml(message)}"/>`;
  return `<testcase classname="${xml(suite)}" name="${xml(name)}">${body}</testcase>`;
}

/** Without `skipped`, which the schema of Jenkins's xUnit plug-in does not allow on the root. */
function totals(cases: Case[]): string {
  return `tests="${cases.length}" failures="${count(cases, "failure")}" errors="${count(cases, "error")}"`;
}

function count(cases: Case[], wanted: Case["ending"]): number {
  return cases.filter(({ ending }) => ending === wanted).length;
}

/** XML has no way to write a control character, not even as an entity. */
function xml(text: string): string {
  return escapeText(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

// What the gate found, as Markdown. A fork's code may have written these files, so they are read as
// data, checked, and written out again with all their text escaped.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Block } from "../report/article.ts";
import { comparisonComment } from "../report/comparison/article.ts";
import { renderComment } from "../report/writers/markdown.ts";
import { type Comparison, comparisonSchema } from "../results/comparison/comparison.ts";

export const RESULT_FILES = { verification: "verification.json", comparison: "comparison.json" };

/** GitHub refuses a comment of over 65,536 characters. */
const LONGEST_COMMENT = 60_000;
const MOST_FAILURES = 3;

const verificationSchema = z.object({
  engines: z.array(
    z.object({
      status: z.string(),
      isDurabilityChecked: z.boolean(),
      counts: z.object({ crashStates: z.number() }),
      unseen: z.string().optional(),
      failures: z.array(
        z.object({
          check: z.string(),
          fault: z.string().nullable(),
          problem: z.string(),
          calls: z.array(z.string()).optional(),
          command: z.string().optional(),
        }),
      ),
    }),
  ),
});

interface Result {
  verified: z.infer<typeof verificationSchema>["engines"][number] | undefined;
  comparison: Comparison | undefined;
}

export function readResult(folder: string): Result {
  const read = <Value>(name: string, schema: z.ZodType<Value>) => {
    const path = join(folder, name);
    return existsSync(path) ? schema.parse(JSON.parse(readFileSync(path, "utf8"))) : undefined;
  };
  return {
    verified: read(RESULT_FILES.verification, verificationSchema)?.engines[0],
    comparison: read(RESULT_FILES.comparison, comparisonSchema),
  };
}

export function resultMarkdown({ verified, comparison }: Result): string {
  const failed =
    verified?.status === "failed"
      ? "The engine failed verification"
      : "No result; see the job's log";
  const { title, opening } = comparison
    ? comparisonComment(comparison)
    : { title: failed, opening: [] };
  const toAccept = comparison?.changes.filter(({ verdict }) => verdict === "regressed") ?? [];
  const names = [...new Set(toAccept.map(({ metric }) => metric))];
  const advice: Block[] = [
    { kind: "paragraph", text: "If this is meant, add this line to a commit's message:" },
    { kind: "command", command: `Loglab-Accept: ${names.join(", ")}` },
  ];
  const blocks = [...verificationBlocks(verified), ...opening, ...(names.length > 0 ? advice : [])];
  const whole = renderComment({ title, opening: blocks });
  if (whole.length <= LONGEST_COMMENT) return whole;
  const text = "The details are too long for a comment. They are in the job's artifact.";
  return renderComment({ title, opening: [{ kind: "paragraph", text }] });
}

function verificationBlocks(verified: Result["verified"]): Block[] {
  if (verified === undefined) return [];
  const { status, isDurabilityChecked, counts, unseen, failures } = verified;
  if (failures.length === 0) {
    const durability = isDurabilityChecked
      ? `with ${counts.crashStates} crash states`
      : `but durability is not fully checked${unseen ? `, as ${unseen}` : ""}`;
    return [{ kind: "paragraph", text: `Verification: ${status}, ${durability}.` }];
  }
  return failures
    .slice(0, MOST_FAILURES)
    .flatMap(({ check, fault, problem, calls = [], command }): Block[] => [
      {
        kind: "paragraph",
        text: `It failed the check ${check}${fault ? `, after ${fault}` : ""}: ${problem}`,
      },
      {
        kind: "list",
        style: "method",
        items: [...calls, ...(command ? [`Repeat: ${command}`] : [])],
      },
    ]);
}

// What `loglab claims` prints.

import { QUICK_CAVEAT } from "../../../report/claims/article.ts";
import { verdictText } from "../../../results/claim-text.ts";
import type { ClaimResult, Claims } from "../../../results/claims.ts";
import { hasReachedEnd, type Run } from "../../../results/run.ts";
import { plural } from "../../../workloads/quantity-text.ts";
import { printable, table } from "../../../report/writers/terminal.ts";

/** With more, the parts would push the scoreboard off the screen. The report has them all. */
const MOST_DETAILED = 4;

export function describeClaims(run: Run, { devices, results, isQuick }: Claims): string {
  const scoreboard = (heading: string, kind: ClaimResult["kind"]) => {
    const rows = results
      .filter((result) => result.kind === kind)
      .map(({ id, findings }) => [id, ...findings.map(verdictText)]);
    const names = devices.map(
      ({ name, isSimulated }) => name + (isSimulated ? " (simulated)" : ""),
    );
    return rows.length === 0 ? [] : [table([[heading, ...names], ...rows], {})];
  };
  const failed = run.trials.filter(({ status }) => status === "failed");
  return (
    [
      ...(results.length <= MOST_DETAILED ? results.map(details) : []),
      ...scoreboard("Claim", "claim"),
      ...scoreboard("Where the log loses", "loss"),
      ...(isQuick ? [QUICK_CAVEAT] : []),
      ...run.warnings
        .filter(({ workload, kind }) => workload === null && kind !== "single-trial")
        .map(({ message, advice }) => `Warning: ${message} ${advice}`),
      ...(hasReachedEnd(run)
        ? []
        : ["The run was interrupted, so the verdicts rest on fewer trials."]),
      ...failed
        .slice(0, 1)
        .map(({ workload, engine, reason }) =>
          printable(
            `${plural(failed.length, "trial")} failed, first ${engine} in ${workload}: ${reason}`,
          ),
        ),
      "",
    ]
      .join("\n\n")
      .trimEnd() + "\n"
  );
}

/** One entry for each claim and device. The log's losses are no claims, and come only if they were named. */
export function claimsJson({ results }: Claims, wereNamed: boolean, folder: string) {
  return results
    .filter(({ kind }) => wereNamed || kind === "claim")
    .flatMap(({ id, statement, command, findings }) =>
      findings.map(({ device, verdict, parts, notes }) => ({
        id,
        device,
        verdict,
        statement,
        parts,
        notes,
        command,
        folder,
      })),
    );
}

function details({ id, statement, findings }: ClaimResult): string {
  const rows = findings.flatMap(({ device, parts, notes }) => [
    ...parts.map((part) => [device, part.verdict, `${part.statement}. ${part.sentence}`]),
    ...notes.map(({ measure, result }) => [device, "", `${measure}: ${result}`]),
  ]);
  return `${id}: ${statement}\n${table(rows, { wrapAt: [12, 16, 72] })}`;
}

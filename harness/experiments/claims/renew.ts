import type { Run } from "../../../results/run.ts";
import { judgeClaims } from "./judge.ts";
import { CLAIMS } from "./registry.ts";

/** A run that was killed has trials that its verdicts have not seen. */
export function withVerdictsRenewed(run: Run): Run {
  if (run.claims === undefined || run.status !== "running") return run;
  const { results, ...rest } = run.claims;
  const claims = results.flatMap(({ id, command }) =>
    CLAIMS.filter((claim) => claim.id === id).map((claim) => ({ claim, command })),
  );
  return { ...run, claims: judgeClaims(run, { ...rest, claims }) };
}

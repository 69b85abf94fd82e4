// A server's numbers include a network and a client, and an embedded engine's do not. So no chart,
// table or ranking has both.

import type { Run } from "../results/run.ts";

export interface Division {
  /** The run with these engines alone. */
  run: Run;
  /** To follow a title. Empty unless the run has both kinds. */
  suffix: string;
}

export function divisionsOf(run: Run): Division[] {
  const servers = run.engines.filter(({ server }) => server !== undefined);
  const embedded = run.engines.filter(({ server }) => server === undefined);
  if (servers.length === 0 || embedded.length === 0) return [{ run, suffix: "" }];
  return [
    { run: withOnly(run, embedded), suffix: " (embedded engines)" },
    { run: withOnly(run, servers), suffix: " (servers)" },
  ];
}

export function withOnly(run: Run, engines: Run["engines"]): Run {
  const has = (id: string) => engines.some((engine) => engine.id === id);
  return {
    ...run,
    engines,
    trials: run.trials.filter(({ engine }) => has(engine)),
    workloads: run.workloads.map((workload) => ({
      ...workload,
      engineOptions: Object.fromEntries(
        Object.entries(workload.engineOptions).filter(([id]) => has(id)),
      ),
    })),
  };
}

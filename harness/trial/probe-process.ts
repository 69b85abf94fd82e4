// Opens someone else's engine once before any trial, in a process that it may crash or hang.

import type { ExecEngine } from "../../engines/adapters/plug-ins/exec-engine.ts";
import type { Engine } from "../../engines/contract.ts";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { messageOf, systemCode } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";
import { findDesign } from "./designs.ts";
import { type ProbeOutcome, type ProbeTask, usesDisk } from "./probe.ts";
import { serveTask } from "./supervised.ts";

await serveTask(probe);

async function probe({ design: name, options, dir }: ProbeTask): Promise<ProbeOutcome> {
  try {
    const design = findDesign(name)!;
    const engine = await design.open({ ...options, dir, disk: new RealDisk(), onEvent() {} });
    // The outcome is sent as JSON, which has no Infinity.
    const maxInFlight = Math.min(engine.maxInFlight ?? 1, Number.MAX_SAFE_INTEGER);
    const takesBatches = await hasBatchCalls(engine);
    await engine.close();
    const startsCold = design.kind === "exec" && !(engine as ExecEngine).canReopen;
    const found = { startsCold, maxInFlight, takesBatches };
    return { status: "ok", usesDisk: await usesDisk(design, options), ...found };
  } catch (error) {
    const reason = messageOf(error);
    const isRefusal = error instanceof InputError || systemCode(error) === "INVALID";
    return isRefusal
      ? { status: "refused", reason }
      : { status: "failed", reason, isFinding: false };
  }
}

async function hasBatchCalls(engine: Engine): Promise<boolean> {
  try {
    return (await engine.partition("probe", 0)).fetch !== undefined;
  } catch {
    // It has opened, so it is not refused. A trial will say what is wrong with its partitions.
    return false;
  }
}

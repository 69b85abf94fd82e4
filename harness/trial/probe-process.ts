// Opens someone else's engine once before any trial, in a process that it may crash or hang.

import { json } from "node:stream/consumers";
import { RealDisk } from "../../engines/disk/real-disk.ts";
import { messageOf, systemCode } from "../../engines/errors.ts";
import { InputError } from "../../workloads/input-error.ts";
import { findDesign } from "./designs/find-design.ts";
import { usesDisk } from "./designs/uses-disk.ts";
import type { ProbeOutcome, ProbeTask } from "./probe.ts";
import { sendToRun } from "./supervised.ts";

const task = (await json(process.stdin)) as ProbeTask;
sendToRun({ outcome: await probe(task) });
process.exit();

async function probe({ design: name, options, dir }: ProbeTask): Promise<ProbeOutcome> {
  try {
    const design = findDesign(name)!;
    await (await design.open({ ...options, dir, disk: new RealDisk(), onEvent() {} })).close();
    return { status: "ok", usesDisk: await usesDisk(design, options) };
  } catch (error) {
    const reason = messageOf(error);
    const isRefusal = error instanceof InputError || systemCode(error) === "INVALID";
    return isRefusal
      ? { status: "refused", reason }
      : { status: "failed", reason, isFinding: false };
  }
}

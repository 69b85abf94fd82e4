// The program that is traced. It takes its steps on the real disk, and waits after each.

import { buffer } from "node:stream/consumers";
import { deserialize } from "node:v8";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { findDesign } from "../../trial/designs.ts";
import { askRun, sendToRun } from "../../trial/supervised.ts";
import { messageOf } from "../failures.ts";
import { TestStore } from "../test-store.ts";
import { CrashRun } from "./crash-run.ts";
import type { TracedTask } from "./traced-crashes.ts";

const { design, options, dir, steps } = deserialize(await buffer(process.stdin)) as TracedTask;
const found = findDesign(design)!;
const run = new CrashRun(
  new TestStore((_, disk) => found.open({ ...options, dir, disk }), new RealDisk(), dir, false),
);
let problem: string | null = null;
try {
  for (const step of steps) {
    await run.take(step);
    askRun(run.takesEncoded);
  }
} catch (error) {
  problem = messageOf(error);
}
sendToRun({ outcome: { problem } });
process.exit();

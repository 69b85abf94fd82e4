// What hyperfine times: load, open, read both ends of every partition, exit. An open may be far
// shorter than the noise in Node's start, so it is also timed from within. Without an `Opening`,
// this only loads.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { nativeCalls } from "../../../engines/disk/native.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { messageOf, systemCode } from "../../../engines/errors.ts";
import { type Design, findDesign } from "../../trial/designs.ts";
import { resolveModule } from "../../trial/modules/resolve-module.ts";
import { loadModule } from "../../trial/modules/load-module.ts";
import { type Answer, describeEnds, OPENING_VARIABLE, type Opening } from "./opening.ts";

const ONE_RECORD = { maxRecords: 1 };

// A store's lock would load this library in the middle of the open.
nativeCalls();
const given = process.env[OPENING_VARIABLE];
if (given) {
  const opening = JSON.parse(given) as Opening;
  const answer = await timeOpen(opening).catch(
    (error: unknown): Answer => ({
      problem: messageOf(error),
      isCorrupt: systemCode(error) === "CORRUPT",
    }),
  );
  writeFileSync(opening.answerPath, JSON.stringify(answer));
}
// One turn of the event loop raises a rejection that nothing handled.
await new Promise(setImmediate);
// Closing is no part of starting, and after a recovery it may write a whole checkpoint.
process.exit();

async function timeOpen({ design: name, options, dir, topic, partitions }: Opening) {
  const design = findDesign(name)!;
  const open = await load(design, dir);
  const startedAt = performance.now();
  const engine = await open({ ...options, dir, disk: new RealDisk(), onEvent() {} });
  const found = [];
  for (let index = 0; index < partitions; index++) {
    const partition = await engine.partition(topic, index);
    const { startOffset, endOffset } = partition;
    const first = await partition.read(startOffset, ONE_RECORD);
    const last = await partition.read(Math.max(startOffset, endOffset - 1), ONE_RECORD);
    found.push({ startOffset, endOffset, records: [...first, ...last] });
  }
  const openMs = performance.now() - startedAt;
  // A child program would go on writing while its store is removed.
  if (design.kind === "exec") await engine.close();
  return {
    openMs,
    partitions: found.map((each) => describeEnds(each.startOffset, each.endOffset, each.records)),
  };
}

/** Our engines are loaded by now, and others' code must be too before the clock starts. */
async function load(design: Design, dir: string): Promise<Design["open"]> {
  if (design.kind === "module") return loadModule(resolveModule(design.name, process.cwd()).path);
  if (design.kind === "exec") await import("../../../engines/adapters/plug-ins/exec-engine.ts");
  // A peer loads its library, and only then finds that a file is no place for a store.
  if (design.kind === "peer") await design.open({ dir: join(dir, "loglab.store") }).catch(() => {});
  return (options) => design.open(options);
}

// The program that ends loglab's children once loglab is gone. Each line of its input lists them all.

import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import { killTree, sendSignal } from "../../engines/adapters/plug-ins/process-tree.ts";
import type { Ward } from "./children.ts";

// A signal that is sent to all of a job's processes must leave this one to the last.
for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(name, () => {});

let lastLine = "[]";
for await (const line of createInterface({ input: process.stdin })) lastLine = line;

const wards = JSON.parse(lastLine) as Ward[];
for (const [pid, ending] of wards) {
  if (ending === "kill") killTree(pid);
  else sendSignal(pid, "SIGINT");
}
for (const [, , { folder, removal }] of wards) {
  // A process that is dying may still add a file.
  if (folder !== undefined) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  if (removal === undefined) continue;
  // Loaded only now, since a reaper starts beside every command.
  const { runErrand } = await import("./supervise.ts");
  await runErrand(removal.errand, removal.timeoutMs);
}

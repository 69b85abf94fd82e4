// The program that ends loglab's children once loglab is gone. Each line of its input lists them all.

import { createInterface } from "node:readline";
import { killTree, sendSignal } from "../../engines/adapters/plug-ins/process-tree.ts";
import type { Ending } from "./children.ts";

// A signal that is sent to all of a job's processes must leave this one to the last.
for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(name, () => {});

let lastLine = "[]";
for await (const line of createInterface({ input: process.stdin })) lastLine = line;

for (const [pid, ending] of JSON.parse(lastLine) as [number, Ending][]) {
  if (ending === "kill") killTree(pid);
  else sendSignal(pid, "SIGINT");
}

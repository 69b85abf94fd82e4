import type { EngineDefinition } from "../../engines/definition.ts";
import { CACHE_BYTES, defaultOf, type OptionSpec } from "../../engines/options.ts";
import { PEERS } from "../../engines/adapters/embedded/registry.ts";
import { ENGINES } from "../../engines/registry.ts";
import { formatBytes } from "../../results/format.ts";
import { listPresets } from "../../workloads/presets.ts";
import { CLAIMS } from "../experiments/claims/registry.ts";
import { BASELINES } from "../trial/baselines.ts";
import { REAL } from "../experiments/devices.ts";
import { listProfiles } from "../devices/load-profile.ts";
import { EXIT } from "./exit-codes.ts";
import { table } from "../../report/writers/terminal.ts";

const DAY_MS = 24 * 3600 * 1000;

type Listed = Pick<EngineDefinition, "name" | "summary" | "options">;

export function listCommand(flags: { json?: boolean | undefined }): number {
  const workloads = listPresets();
  const baselines = BASELINES.map(({ name, summary }) => ({ name, summary }));
  const devices = [{ name: REAL, description: "The disk under --data-dir" }, ...listProfiles()];
  const claims = CLAIMS.map(({ id, kind = "claim", statement }) => ({ id, kind, statement }));
  if (flags.json) {
    const peers = PEERS.map((peer) => ({
      ...engineJson(peer),
      installedVersion: peer.installedVersion(),
      installCommand: peer.installCommand,
    }));
    const all = { engines: ENGINES.map(engineJson), peers, baselines, workloads, devices, claims };
    console.log(JSON.stringify(all, null, 2));
    return EXIT.done;
  }

  console.log("Engines, with their options' defaults first (--engine name:option=value)\n");
  for (const engine of ENGINES) console.log(engineText(engine, ""));
  console.log("Peers: real databases behind the same contract\n");
  for (const peer of PEERS) {
    const version = peer.installedVersion();
    console.log(engineText(peer, ` (${version ?? `not installed: ${peer.installCommand}`})`));
  }
  const pairs = (rows: string[][]) => table(rows, { wrapAt: [20, 80] });
  console.log(`Baselines\n${pairs(baselines.map(({ name, summary }) => [name, summary]))}\n`);
  console.log(
    `Workloads\n${pairs(workloads.map(({ name, description }) => [name, description]))}\n`,
  );
  console.log(`Devices\n${pairs(devices.map(({ name, description }) => [name, description]))}\n`);
  const statements = claims.map(({ id, statement }) => [id, statement]);
  console.log(`Claims\n${table(statements, { wrapAt: [24, 76] })}`);
  return EXIT.done;
}

function engineJson({ name, summary, options }: Listed) {
  return {
    name,
    summary,
    options: Object.entries(options).map(([option, spec]) => ({
      name: option,
      kind: spec.kind,
      default: defaultOf(spec, CACHE_BYTES.default),
      choices: spec.kind === "choice" ? spec.choices : undefined,
      help: spec.help,
    })),
  };
}

function engineText({ name, summary, options }: Listed, note: string): string {
  const rows = Object.entries(options).map(([option, spec]) => [
    `${option}=${valuesOf(spec)}`,
    spec.help + naiveNote(spec),
  ]);
  return `${name}${note}: ${summary}\n${table(rows, { wrapAt: [34, 66] })}\n`;
}

function valuesOf(spec: OptionSpec): string {
  if (spec.kind === "choice") return spec.choices.join("|");
  if (spec.kind === "switch") return `${spec.default}|${!spec.default}`;
  const value = Number(defaultOf(spec, CACHE_BYTES.default));
  if (spec.kind === "bytes") return formatBytes(value).replace(" ", "");
  if (spec.kind === "count") return String(value);
  return value % DAY_MS === 0 ? `${value / DAY_MS}d` : `${value}ms`;
}

function naiveNote(spec: OptionSpec): string {
  if (spec.kind === "switch" && spec.naiveLabel) return ` (naive: ${!spec.default})`;
  if (spec.kind !== "choice" || spec.naiveLabels === undefined) return "";
  return ` (naive: ${Object.keys(spec.naiveLabels).join(", ")})`;
}

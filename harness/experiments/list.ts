// `loglab list`: all that there is to run, as data and as an article.

import type { EngineDefinition } from "../../engines/definition.ts";
import { CACHE_BYTES, defaultOf, type OptionSpec } from "../../engines/options.ts";
import { PEERS } from "../../engines/adapters/embedded/registry.ts";
import { ENGINES } from "../../engines/registry.ts";
import type { Article, Block, Section } from "../../report/article.ts";
import { formatBytes } from "../../results/format.ts";
import { listPresets } from "../../workloads/presets.ts";
import { listProfiles } from "../devices/load-profile.ts";
import { BASELINES } from "../trial/baselines.ts";
import { CLAIMS } from "./claims/registry.ts";
import { REAL } from "./devices.ts";
import { describeReadiness, readinessOf, SYSTEMS } from "./setup.ts";

const DAY_MS = 24 * 3600 * 1000;

type Listed = Pick<EngineDefinition, "name" | "summary" | "options">;
type Pair = [name: string, meaning: string];

export function listAll() {
  return {
    engines: ENGINES.map(engineData),
    peers: PEERS.map((peer) => ({
      ...engineData(peer),
      installedVersion: peer.installedVersion(),
      installCommand: peer.installCommand,
    })),
    systems: SYSTEMS.map((system) => ({
      ...engineData(system),
      ...readinessOf(system),
      schemes: Object.keys(system.schemes ?? {}),
      otherOptions: system.openOptions?.help ?? null,
    })),
    baselines: BASELINES.map(({ name, summary }) => ({ name, summary })),
    workloads: listPresets(),
    devices: [{ name: REAL, description: "The disk under --data-dir" }, ...listProfiles()],
    claims: CLAIMS.map(({ id, kind = "claim", title }) => ({ id, kind, statement: `${title}.` })),
  };
}

export function listArticle(): Pick<Article, "opening" | "sections"> {
  const { systems, baselines, workloads, devices, claims } = listAll();
  const section = (title: string, pairs: Pair[]): Section => ({
    id: title.toLowerCase(),
    title,
    blocks: [pairTable(pairs)],
  });
  const opening: Block[] = [
    {
      kind: "paragraph",
      text: "Engines, with their options' defaults first (--engine name:option=value)",
    },
    ...ENGINES.flatMap((engine) => engineBlocks(engine, "")),
    { kind: "paragraph", text: "Peers: real databases behind the same contract" },
    ...PEERS.flatMap((peer) =>
      engineBlocks(
        peer,
        ` (${peer.installedVersion() ?? `not installed: ${peer.installCommand}`})`,
      ),
    ),
    {
      kind: "paragraph",
      text: "Real systems: a name starts a private one, and a URL measures yours",
    },
    ...systems.flatMap(({ schemes, otherOptions, ...readiness }, at) => {
      const more: Pair[] = [];
      if (otherOptions !== null) more.push(["other options", otherOptions]);
      if (schemes.length > 0) more.push(["URLs", schemes.map((name) => `${name}://`).join(", ")]);
      return engineBlocks(SYSTEMS[at]!, ` (${describeReadiness(readiness)})`, more);
    }),
  ];
  const sections = [
    section(
      "Baselines",
      baselines.map(({ name, summary }) => [name, summary]),
    ),
    section(
      "Workloads",
      workloads.map(({ name, description }) => [name, description]),
    ),
    section(
      "Devices",
      devices.map(({ name, description }) => [name, description]),
    ),
    section(
      "Claims",
      claims.map(({ id, statement }) => [id, statement]),
    ),
  ];
  return { opening, sections };
}

function engineData({ name, summary, options }: Listed) {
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

function engineBlocks(
  { name, summary, options }: Listed,
  note: string,
  more: Pair[] = [],
): Block[] {
  const heading: Block = { kind: "heading", text: `${name}${note}: ${summary}` };
  return [heading, pairTable([...describeOptions(options), ...more])];
}

export function describeOptions(options: Listed["options"]): Pair[] {
  return Object.entries(options).map(([option, spec]) => [
    `${option}=${valuesOf(spec)}`,
    spec.help + scalingNote(spec) + naiveNote(spec),
  ]);
}

function pairTable(pairs: readonly Pair[]): Block {
  const rows = pairs.map(([head, text]) => ({ head, cells: [{ text }] }));
  return { kind: "table", style: "scoreboard", corner: "", columns: [""], groups: [{ rows }] };
}

function valuesOf(spec: OptionSpec): string {
  if (spec.kind === "choice") return spec.choices.join("|");
  if (spec.kind === "switch") return `${spec.default}|${!spec.default}`;
  const value = Number(defaultOf(spec, CACHE_BYTES.default));
  if (spec.kind === "bytes") return formatBytes(value).replace(" ", "");
  if (spec.kind === "count") return String(value);
  return value % DAY_MS === 0 ? `${value / DAY_MS}d` : `${value}ms`;
}

function scalingNote(spec: OptionSpec): string {
  const scales = "default" in spec && typeof spec.default === "function";
  return scales ? " (the default follows cacheBytes)" : "";
}

function naiveNote(spec: OptionSpec): string {
  if (spec.kind === "switch" && spec.naiveLabel) return ` (naive: ${!spec.default})`;
  if (spec.kind !== "choice" || spec.naiveLabels === undefined) return "";
  return ` (naive: ${Object.keys(spec.naiveLabels).join(", ")})`;
}

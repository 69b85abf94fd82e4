// The manual's reference tables, made from the definitions that the program itself uses.
// A page asks for one with `<!-- table: NAME ARGUMENT -->`, and it runs to `<!-- end -->`.

import type { Argv, CommandModule, Options } from "yargs";
import type { z } from "zod";
import { PEERS } from "../../engines/adapters/embedded/registry.ts";
import { SERVERS } from "../../engines/adapters/servers/registry.ts";
import { ENGINES } from "../../engines/registry.ts";
import { COMMANDS } from "../../harness/cli/commands/registry.ts";
import { describeOptions } from "../../harness/experiments/list.ts";
import { METRICS } from "../../results/metrics.ts";
import { WARNINGS } from "../../results/warnings.ts";
import { listPresets } from "../../workloads/presets.ts";
import { type FORMATS, jsonSchemaOf } from "../schemas/json-schemas.ts";

const TABLE = /(?<=<!-- table: (\w+)(?: (\S+))? -->\n)[^]*?(?=<!-- end -->)/g;

const TABLES: Record<string, (argument: string) => string> = {
  commands,
  options(name) {
    const { options } = [...ENGINES, ...PEERS, ...SERVERS].find((engine) => engine.name === name)!;
    return table(["Option, with its default first", "Meaning"], describeOptions(options));
  },
  keys(format) {
    const isPhase = format === "phase";
    const schema = jsonSchemaOf(isPhase ? "workload" : (format as keyof typeof FORMATS));
    const keys = isPhase ? keysOf(schema.properties!.phases!) : keysOf(schema);
    const isListed = (key: string) =>
      !/^(\$schema|phases\.|processor\.DESIGN$)|\.(value|source|measured|assumed)$/.test(key);
    // Every design has the same prices.
    const named = keys.map(
      ([key, meaning]): Row => [key.replace(/^processor\.[^.]+/, "processor.DESIGN"), meaning],
    );
    return table(
      ["Key", "Meaning"],
      [...new Map(named)].filter(([key]) => isListed(key)),
    );
  },
  presets: () =>
    table(
      ["Preset", "What it does"],
      listPresets().map(({ name, description }) => [name, description]),
    ),
  metrics: () =>
    table(
      ["Metric", "Meaning"],
      Object.entries(METRICS).map(([name, [unit, meaning]]) => [
        name,
        ["ms", "us"].includes(unit) ? `${meaning} (${unit})` : meaning,
      ]),
    ),
  warnings: () =>
    table(
      ["Kind", "Meaning"],
      Object.entries(WARNINGS).map(([kind, { message }]) => [kind, message]),
    ),
};

export function withTables(page: string): string {
  return page.replace(TABLE, (_old, name: string, argument: string) => TABLES[name]!(argument));
}

type Row = readonly [name: string, meaning: string];

function table(headings: Row, rows: readonly Row[]): string {
  const line = (cells: Row) =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |\n`;
  const named = rows.map(([name, meaning]): Row => [`\`${name}\``, meaning]);
  return [headings, ["---", "---"] as const, ...named].map(line).join("");
}

/** With dotted paths, through lists and alternatives. */
function keysOf(schema: z.core.JSONSchema._JSONSchema | z.core.JSONSchema._JSONSchema[]): Row[] {
  if (typeof schema === "boolean") return [];
  if (Array.isArray(schema)) return schema.flatMap(keysOf);
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, inner]): Row[] => [
    [key, typeof inner === "boolean" ? "" : meaningOf(inner)],
    ...keysOf(inner).map(([path, meaning]): Row => [`${key}.${path}`, meaning]),
  ]);
  return [
    ...own,
    ...keysOf([...(schema.anyOf ?? []), ...(schema.allOf ?? [])]),
    ...keysOf(schema.items ?? []),
  ];
}

/** A key that takes one of some words lists them, unless its description names them all. */
function meaningOf({ description = "", enum: words = [] }: z.core.JSONSchema.JSONSchema): string {
  const isNamed = words.every((word) => description.includes(String(word)));
  const listed = [...new Set(words.map((word) => `\`${String(word)}\``))].join(", ");
  return isNamed ? description : `${description}. Values: ${listed}`;
}

interface Command {
  usage: string;
  summary: string;
  flags: Row[];
}

/** A flag that several commands describe alike stands once, before them all. */
function commands(): string {
  const all = COMMANDS.flatMap((module) => commandsOf(module, "loglab"));
  const uses = all.flatMap(({ flags }) => flags);
  const countOf = (flag: Row) => uses.filter((use) => use.join() === flag.join()).length;
  const shared = new Map(uses.filter((flag) => countOf(flag) > 2));
  const isShared = ([name, meaning]: Row) => shared.get(name) === meaning;
  const sections = all.map(({ usage, summary, flags }) => {
    const [common, own] = [flags.filter(isShared), flags.filter((flag) => !isShared(flag))];
    const names = common.map(([name]) => `\`${name}\``).join(", ");
    const text = `## \`${usage}\`\n\n${summary}.${names && ` Common flags: ${names}.`}\n`;
    return own.length === 0 ? text : `${text}\n${table(["Flag", "Meaning"], own)}`;
  });
  return [`## Common flags\n\n${table(["Flag", "Meaning"], [...shared])}`, ...sections].join("\n");
}

/** Calls the command's builder on a stand-in for the parser, which notes what it is given. */
function commandsOf({ command, describe, builder }: CommandModule, parent: string): Command[] {
  const usage = `${parent} ${String(command)}`;
  const flags: Row[] = [];
  const inner: Command[] = [];
  const noted: Record<string, (given: never) => void> = {
    options(options: Record<string, Options>) {
      for (const [name, option] of Object.entries(options)) {
        const ending = option.default === undefined ? "" : `; ${String(option.default)} by default`;
        flags.push([`--${name}`, `${option.describe}${ending}`]);
      }
    },
    command(modules: CommandModule | CommandModule[]) {
      const name = usage.replace(/ [[<].*/, "");
      inner.push(...[modules].flat().flatMap((module) => commandsOf(module, name)));
    },
  };
  const parser: unknown = new Proxy(noted, {
    get: (_target, method: string) => (given: never) => (noted[method]?.(given), parser),
  });
  (builder as (parser: Argv) => Argv)(parser as Argv);
  const isOnlyAGroup = inner.length > 0 && flags.length === 0;
  return isOnlyAGroup ? inner : [{ usage, summary: String(describe), flags }, ...inner];
}

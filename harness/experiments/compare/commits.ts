// `--git BASE..HEAD`: one engine, as each of two commits has it.

import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../../../workloads/input-error.ts";
import { loadWorkload } from "../../../workloads/load.ts";
import { shellCommand } from "../../../results/format.ts";
import { EXEC_PREFIX, findDesign } from "../../trial/designs.ts";
import { resolveModule } from "../../trial/modules/resolve-module.ts";
import { parseDeviceChoices } from "../devices.ts";
import {
  type Compared,
  type ComparedEngine,
  type CompareOptions,
  type CompareWatch,
  limitName,
  oneEngine,
  placesOf,
  planComparison,
} from "./plan.ts";
import { compareInPairs } from "./engines.ts";
import {
  build,
  hasUncommittedChanges,
  messagesBetween,
  repositoryRoot,
  resolveRange,
  withWorkTrees,
  type WorkTree,
} from "./work-trees.ts";

const SHELL_WORD = /(?:"[^"]*"|'[^']*'|\\.|\S)+/g;
const QUOTING = /"([^"]*)"|'([^']*)'|\\(.)/g;

export interface CommitOptions extends CompareOptions {
  /** Such as `main..HEAD`. */
  range: string;
  /** A shell command to run in each work tree. */
  build: string | null;
}

export async function compareCommits(
  options: CommitOptions,
  watch: CompareWatch,
): Promise<Compared> {
  const [written, ...others] = options.engines;
  if (written === undefined || others.length > 0) {
    throw new InputError(
      "Two commits need one --engine, such as ./my-engine.ts or exec:./my-engine.",
    );
  }
  const [base, head] = resolveRange(options.range);
  // A build is slow, so what can be refused without one is refused now.
  for (const source of options.workloads) loadWorkload(source, options);
  parseDeviceChoices(options.devices);
  placesOf(options);
  const checkout = repositoryRoot();
  const isDirty = hasUncommittedChanges();

  return withWorkTrees([base, head], async (trees) => {
    const engines: EngineInTree[] = [];
    for (const tree of trees) {
      if (options.build !== null) {
        watch.onProgress?.(`Building ${tree.name}`);
        await build(tree, options.build, watch.signal);
      }
      engines.push(engineIn(tree, written, checkout));
    }
    const sides = engines.map(({ engine }, at) => ({ ...engine, id: at ? "head" : "base" }));
    if (sides[0]!.design === sides[1]!.design) throw sameFileError(written);
    const plan = await planComparison(sides, options, 2);
    const notes = [
      base.commit === head.commit && "Both sides are the same commit.",
      isDirty && "Changes that are not committed are on neither side.",
      !engines.every(({ namesFileOfTree }) => namesFileOfTree) &&
        "The command names no file of this repository. If it runs an installed program, both sides ran the same one.",
    ].filter((note) => note !== false);
    const commit = { hash: head.commit, engine: written };
    const names = { base: base.name, head: head.name, commit };
    const { accepted, strangers } = acceptedIn(
      options.limits.only ? "" : messagesBetween(base, head),
    );
    notes.push(...strangers.map((name) => `A commit accepts "${name}", which is no metric.`));
    const limits = { ...options.limits, accepted };
    return compareInPairs(plan, { ...options, limits, names, notes, isOneEngine: true }, watch);
  });
}

/** The names in lines such as `Loglab-Accept: sync_calls, append.latency_p50`. */
export function acceptedIn(messages: string): { accepted: string[]; strangers: string[] } {
  const lines = messages.match(/(?<=^[ \t]*loglab-accept:).*/gim) ?? [];
  const written = lines.flatMap((line) => line.split(",")).map((name) => name.trim());
  const names = written.filter(Boolean).map((name) => [name, limitName(name)] as const);
  return {
    accepted: names.flatMap(([, known]) => known ?? []),
    strangers: names.flatMap(([name, known]) => (known === null ? name : [])),
  };
}

interface EngineInTree {
  engine: ComparedEngine;
  /** False for a command such as `cargo run`, of which nobody can tell what it runs. */
  namesFileOfTree: boolean;
}

/**
 * Finds a commit's own copy of `--engine`: if both sides ran one copy, every change would pass.
 * Call it after the build, which may be what makes the file. `checkout` is the user's own root.
 */
export function engineIn(tree: WorkTree, written: string, checkout: string): EngineInTree {
  const { kind, ...choice } = choiceIn(tree, written.replaceAll(`${checkout}/`, `${tree.root}/`));
  const { design } = choice;
  const named = (own: string) => ({ ...choice, design: own, standsFor: design });
  if (kind !== "exec") {
    const own =
      kind === "module" ? resolveModule(design, tree.cwd).path : ownEngineIn(tree, design);
    return { engine: named(own), namesFileOfTree: true };
  }
  if (!design.startsWith(EXEC_PREFIX)) {
    throw new InputError(`${design} is Kafka's code, so no commit of this repository changes it.`);
  }
  const command = design.slice(EXEC_PREFIX.length);
  const files = filesNamedBy(command, tree.cwd);
  const outside = files.filter((file) => !isWithin(tree.root, file));
  if (outside.some((file) => isWithin(checkout, realpathSync(file)))) throw sameFileError(written);
  const engine = named(`${EXEC_PREFIX}${shellCommand(["cd", tree.cwd])} && ${command}`);
  return { engine, namesFileOfTree: outside.length < files.length };
}

function sameFileError(written: string): InputError {
  return new InputError(
    `--engine ${written} would be the same file at both commits. Name one of this repository, by its path from the current folder.`,
  );
}

function choiceIn(tree: WorkTree, written: string) {
  const home = process.cwd();
  process.chdir(tree.cwd);
  try {
    const choice = oneEngine(written);
    return { ...choice, kind: findDesign(choice.design)?.kind };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`at ${tree.name}: ${error.message.replaceAll(`${tree.root}/`, "")}`);
  } finally {
    process.chdir(home);
  }
}

function filesNamedBy(command: string, cwd: string): string[] {
  return (command.match(SHELL_WORD) ?? [])
    .map((word) => resolve(cwd, word.replace(QUOTING, "$1$2$3")))
    .filter((path) => existsSync(path));
}

function isWithin(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** In loglab's own repository, a commit's engines run as plug-ins of the present harness. */
function ownEngineIn({ root }: WorkTree, design: string): string {
  const manifest = join(root, "package.json");
  if (!existsSync(manifest) || !/"name":\s*"loglab"/.test(readFileSync(manifest, "utf8"))) {
    throw new InputError(
      `${design} is part of loglab, so no commit of this repository changes it. Give --engine a module or exec:COMMAND.`,
    );
  }
  if (!existsSync(join(root, "dist", "index.js"))) {
    throw new InputError(`loglab is not built. Add --build "npm ci".`);
  }
  const path = join(root, "compared-engine.mjs");
  const lines = [
    'import { openEngine } from "./dist/index.js";',
    `export default (options) => openEngine(${JSON.stringify(design)}, options);`,
  ];
  writeFileSync(path, lines.join("\n"));
  return path;
}

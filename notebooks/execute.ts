// Executes the lessons, and fails if a cell does. `npm run notebooks -- --help` says how.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, stripVTControlCharacters } from "node:util";

const HERE = dirname(fileURLToPath(import.meta.url));
const EXIT = { done: 0, failingCell: 1, badInput: 2, couldNotFinish: 3 };
/** Only catches a hang. */
const CELL_TIMEOUT_SECONDS = 600;

const HELP = `Usage: npm run notebooks -- [--write] [NOTEBOOK...]

Executes the lessons, or the notebooks named, and fails if a cell does.

  --write  Store the new outputs in each notebook that passes

Examples:
  npm run notebooks
  npm run notebooks -- --write notebooks/4-retention.ipynb`;

const TOOLS = [
  { words: ["deno", "--version"], advice: "Deno 2: install it from https://deno.com" },
  { words: ["jupyter", "execute", "--version"], advice: 'Jupyter: pip install "nbclient>=0.10"' },
] as const;

interface Notebook {
  metadata: object;
  cells: { metadata: { execution?: object } }[];
}

const interruption = new AbortController();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort());
process.exitCode = await main();

async function main(): Promise<number> {
  let request: ReturnType<typeof readRequest>;
  try {
    request = readRequest();
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${HELP}`);
    return EXIT.badInput;
  }
  if (request.help) {
    console.log(HELP);
    return EXIT.done;
  }
  const missing = TOOLS.filter(
    ({ words: [name, ...flags] }) => spawnSync(name, flags).status !== 0,
  );
  if (missing.length > 0) {
    console.error("The notebooks need these on PATH (conda-forge has both, as deno and nbclient):");
    for (const { advice } of missing) console.error(`  ${advice}`);
    return EXIT.couldNotFinish;
  }

  const waiting = [...request.paths];
  let hasFailed = false;
  const runLane = async () => {
    for (let path; !interruption.signal.aborted && (path = waiting.shift()); ) {
      const failure = await execute(path, request.write);
      if (interruption.signal.aborted) return;
      console.log(`${basename(path)}: ${failure === null ? "ok" : `failed\n${failure}`}`);
      hasFailed ||= failure !== null;
    }
  };
  // No cell checks a real timing, so lessons may share the machine unless their outputs are kept.
  const lanes = request.write ? 1 : Math.min(2, availableParallelism());
  await Promise.all(Array.from({ length: lanes }, runLane));
  if (interruption.signal.aborted) return EXIT.couldNotFinish;
  return hasFailed ? EXIT.failingCell : EXIT.done;
}

function readRequest() {
  const { values, positionals } = parseArgs({
    options: { write: { type: "boolean" }, help: { type: "boolean" } },
    allowPositionals: true,
  });
  const lessons = fs.readdirSync(HERE).filter((name) => name.endsWith(".ipynb"));
  const paths = positionals.length > 0 ? positionals : lessons.sort().map((n) => join(HERE, n));
  for (const path of paths) readNotebook(path);
  return { paths, write: values.write ?? false, help: values.help ?? false };
}

function readNotebook(path: string): Notebook {
  try {
    const notebook = JSON.parse(fs.readFileSync(path, "utf8")) as Notebook;
    if (Array.isArray(notebook.cells)) return notebook;
    throw new Error("it has no cells");
  } catch (error) {
    throw new Error(`${path} cannot be read as a notebook: ${(error as Error).message}`);
  }
}

/** Gives what went wrong, or null. */
async function execute(path: string, write: boolean): Promise<string | null> {
  // Under the package, where Deno finds "loglab". The kernel's registration and the runs go with it.
  const folder = fs.mkdtempSync(join(HERE, ".execution-"));
  try {
    const copy = join(folder, "lesson.ipynb");
    const original = readNotebook(path);
    fs.writeFileSync(copy, JSON.stringify(original));
    fs.copyFileSync(join(HERE, "lesson.ts"), join(folder, "lesson.ts"));
    const failure = await runJupyter(copy, folder);
    if (failure !== null || !write) return failure;

    const { cells } = readNotebook(copy);
    for (const cell of cells) delete cell.metadata.execution;
    const text = `${JSON.stringify({ ...original, cells }, null, 1)}\n`;
    if (text.includes(folder)) return "An output holds a path of this machine, so none was stored.";
    fs.writeFileSync(`${path}.tmp`, text);
    fs.renameSync(`${path}.tmp`, path);
    return null;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

async function runJupyter(notebook: string, folder: string): Promise<string | null> {
  const kernel = join(folder, "kernels", "deno");
  const argv = ["deno", "jupyter", "--kernel", "--conn", "{connection_file}"];
  fs.mkdirSync(kernel, { recursive: true });
  fs.writeFileSync(
    join(kernel, "kernel.json"),
    JSON.stringify({ argv, display_name: "Deno", language: "typescript" }),
  );
  const flags = ["--inplace", "--kernel_name=deno", `--timeout=${CELL_TIMEOUT_SECONDS}`];
  const child = spawn("jupyter", ["execute", ...flags, notebook], {
    env: {
      ...process.env,
      JUPYTER_PATH: folder,
      TMPDIR: folder,
      DENO_NO_UPDATE_CHECK: "1",
      NO_COLOR: "1",
    },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const stop = () => child.kill("SIGTERM");
  interruption.signal.addEventListener("abort", stop);
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log += text;
  });
  const [exitCode] = (await once(child, "close")) as [number | null];
  interruption.signal.removeEventListener("abort", stop);
  if (exitCode === 0 && !interruption.signal.aborted) return null;
  // Python's own traceback, before the cell and its error, says nothing about the lesson.
  return stripVTControlCharacters(log)
    .replace(/.*CellExecutionError: /s, "")
    .trim();
}

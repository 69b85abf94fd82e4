// A folder with what the pages take their reader to have.

import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { openEngine } from "../../index.ts";
import { loglab, PROGRAM } from "../../harness/cli/cli.fixture.ts";
import { git } from "../../harness/experiments/compare/compare.fixture.ts";
import { blocksOf, ROOT, readPage } from "./pages.fixture.ts";

const PYTHON_ENGINE = `#!/bin/sh\nexec python3 "${ROOT}examples/simple_log.py"\n`;
const MODULE_ENGINE = `export { default } from "./examples/simple-log.ts";\n`;
const firstYamlOf = (page) => blocksOf(page).find(({ language }) => language === "yaml").text;

const FILES = {
  "README.md": readPage("README.md"),
  "my-workload.yaml": firstYamlOf("docs/reference/workloads.md"),
  "my-scenario.yaml": firstYamlOf("docs/learn/cluster.md"),
  "my-engine": PYTHON_ENGINE,
  simple_log: PYTHON_ENGINE,
  "my-engine.ts": MODULE_ENGINE,
  "old.ts": MODULE_ENGINE,
  "new.ts": MODULE_ENGINE,
  "log.ts": MODULE_ENGINE,
  // The folder stands in for a checkout too.
  "package.json": readPage("package.json"),
  // No tool installs or compiles anything: each leaves what its build would.
  "bin/npx": '#!/bin/sh\n[ "$1 $2" = "--no --" ] && shift 2 && exec "$@"\n',
  "bin/npm": `#!/bin/sh\n[ "$1" = ci ] && ln -s "${ROOT}dist" dist\n`,
  "bin/cargo": "#!/bin/sh\nmkdir -p target/release && cp my-engine target/release/log\n",
};

/** A small command ends before V8's optimizer pays off. These save a third of its processor time. */
const BRIEF_PROCESS = "--no-opt --single-threaded --min-semi-space-size=32";

const TINY = ["--engine", "segmented-log", "--set", "records=1k", "--repeat", "1"];

/** What takes time to make, by the last part of its path. */
const MAKERS = [
  [/^(my-run|before|after)$/, storedRun],
  [/^(my-sweep|\d{4}-\d\d-\d\dT[\d-]+)$/, stoppedSweep],
  [/^(events|orders)-\d+$/, (cwd, path) => writeKafkaPartition(join(cwd, path))],
  [/kafka-logs$/, (cwd, path) => writeKafkaPartition(join(cwd, path, "events-0"))],
  [/^ssd$/, (cwd, path) => mkdirSync(join(cwd, path), { recursive: true })],
];

/** It is a git repository, on a branch that is one commit ahead of `main`. */
export function newReaderFolder(size) {
  const cwd = mkdtempSync(join(tmpdir(), "loglab-manual-"));
  mkdirSync(join(cwd, "bin"));
  const program = `#!/bin/sh\nexec node ${size === "reduced" ? BRIEF_PROCESS : ""} "${PROGRAM}" "$@"\n`;
  for (const [name, text] of Object.entries({ ...FILES, "bin/loglab": program })) {
    writeFileSync(join(cwd, name), text, { mode: 0o755 });
  }
  cpSync(join(ROOT, "examples"), join(cwd, "examples"), { recursive: true });
  git(cwd, "init", "--initial-branch", "main");
  git(cwd, "add", ".");
  git(cwd, "commit", "--message", "Begin");
  git(cwd, "switch", "--create", "change");
  git(cwd, "commit", "--allow-empty", "--message", "Change");
  symlinkSync(join(ROOT, "dist"), join(cwd, "dist"));
  return cwd;
}

/** Makes the runs and stores that an example reads, unless an earlier example has. */
export async function provideInputs(cwd, example) {
  const paths = example.replace(/--out \S+/g, "").match(/[\w./-]+/g);
  for (const path of paths) {
    const [, make] = MAKERS.find(([name]) => name.test(basename(path))) ?? [];
    if (make !== undefined && !existsSync(join(cwd, path))) await make(cwd, path);
  }
}

let runFiles;

/** One run serves every page. */
async function storedRun(cwd, path) {
  const folder = join(cwd, path);
  if (runFiles === undefined) {
    await loglab(cwd, ["run", "append", ...TINY, "--out", path]);
    runFiles = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]);
  }
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of runFiles) writeFileSync(join(folder, name), bytes);
}

function stoppedSweep(cwd, path) {
  const words = ["sweep", "append", "--vary", "batch=10,100", ...TINY, "--out", path];
  return loglab(cwd, words, { stopAt: /\[1\/2\]/, signal: "SIGINT" });
}

async function writeStore(dir, partitionName) {
  const [topic, index] = partitionName.split("-");
  const engine = await openEngine("segmented-log", { dir });
  const partition = await engine.partition(topic, Number(index));
  while (partition.endOffset < 600) {
    const timestamp = Date.parse("2025-03-01T12:00Z") + partition.endOffset;
    await partition.append(Array(6).fill({ timestamp, value: Buffer.from("an order") }));
  }
  await engine.close();
}

/** Our log writes Kafka's bytes, so without loglab's own files its partition is Kafka's. */
async function writeKafkaPartition(path) {
  const store = mkdtempSync(join(tmpdir(), "loglab-manual-"));
  await writeStore(store, basename(path));
  const filter = (file) => !basename(file).startsWith("loglab.");
  cpSync(join(store, basename(path)), path, { recursive: true, filter });
  rmSync(store, { recursive: true });
}

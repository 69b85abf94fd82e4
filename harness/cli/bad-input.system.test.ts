import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loglab } from "./cli.fixture.ts";

const phases = "phases: [{ name: write, produce: 10 }]\n";
const FILES = {
  "broken.yaml": "partitions: 2\nphases: [\n",
  "misspelt.yaml": `${phases}partitons: 2\n`,
  "huge.yaml": `${phases}topics: 1000000\n`,
  "engine.yaml": `${phases}engineOptions:\n  btre: { pageBytes: 4KiB }\n`,
  "option.yaml": `${phases}engineOptions:\n  btree:\n    pageByte: 4KiB\n`,
  "used/run.json": "{}",
};

test.each([
  ["run --engine btre", /--engine btre: there is no engine "btre". Did you mean "btree"\?/],
  ["run --engine lsm:cachBytes=1MiB", /no option "cachBytes". Did you mean "cacheBytes"\?/],
  ["run --engine lsm:cacheBytes", /write "cacheBytes" as option=value/],
  ["run --engine lsm:cacheBytes=lots", /--engine lsm:cacheBytes=lots: cacheBytes: /],
  ["run --engine btree:pageBytes=3000", /--engine btree:pageBytes=3000: .*power of two/],
  ["run --engine lsm:label=__proto__", /Choose another label/],
  ["run engine.yaml", /engine.yaml:3:\d+: there is no engine "btre"/],
  ["run option.yaml --engine lsm", /option.yaml:4:\d+: btree has no option "pageByte"/],
  ["run apend", /Did you mean "append"\?/],
  ["run append missing.yaml", /missing.yaml/],
  ["run broken.yaml", /broken.yaml:\d+:\d+/],
  ["run misspelt.yaml", /misspelt.yaml:2:1.*Did you mean "partitions"\?/],
  ["run huge.yaml", /huge.yaml:2:\d+.*topics/],
  ["run append --set records=0", /--set records=0/],
  ["run append --set batch=-5", /--set batch=-5/],
  ["run append --set records=1e11 --set valueBytes=64KiB", /needs about .* free.*--data-dir/],
  ["run --repeat 0", /--repeat 0: it must be above zero/],
  ["run --repeat abc", /--repeat abc: /],
  ["run --seed 1 --seed 2", /--seed is given 2 times/],
  ["history add x --file a --file b", /--file is given 2 times/],
  ["cluster plan --run a --run b", /--run is given 2 times/],
  ["verify --data-dir a --dataDir b", /--data-dir is given 2 times/],
  ["run --out ", /--out is empty/],
  ["compare lsm ", /HEAD is empty/],
  ["run --repeat \x1b[2J", /--repeat \\x1b\[2J: /],
  ["explain . --time \x1b[2J", /--time \\x1b\[2J: write/],
  ["run --duration 5", /--duration 5: /],
  ["run --device floppy", /device.*floppy/],
  ["run --repeet 3", /repeet/],
  ["run --out", /out/],
  ["run --out used", /--out used: the folder is not empty/],
  ["run --data-dir broken.yaml", /is a file/],
  ["report nowhere", /not a run folder/],
  ["run amqp://bob:secret@127.0.0.1", /^(?!.*secret).*amqp:\/+\*\*\*@/s],
  ["claims --amqp:amqp://bob:secret@127.0.0.1", /^(?!.*secret).*Unknown argument/s],
  ["claims queue-cost --amqp 127.0.0.1", /Write it as amqp:\/\/user:password@host/],
  ["rnu", /Did you mean run\?/],
])("loglab %s", async (command, message) => {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "used"));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);
  const before = readdirSync(cwd, { recursive: true });

  const { code, stdout, stderr } = await loglab(cwd, command.split(" "));
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([code, stdout]).toEqual([2, ""]);
  expect(readdirSync(cwd, { recursive: true })).toEqual(before);
});

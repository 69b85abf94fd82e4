import {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { describe, expect, test } from "vitest";
import { batch } from "../../../engines/adapters/kafka-files/broker.fixture.ts";
import { RealDisk } from "../../../engines/disk/real-disk.ts";
import { openEngine } from "../../../engines/open-engine.ts";
import { Folder } from "../../../engines/shared/store/folder.ts";
import { writeIdentity } from "../../../engines/shared/store/store.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { explainCommand } from "../../cli/commands/explain.ts";
import { inspectCommand } from "../../cli/commands/inspect.ts";
import { recordAt, writePartition } from "../replay/replay.fixture.ts";
import {
  AWKWARD,
  capture,
  closedStore,
  damageFirstValue,
  ENGINE_NAMES,
  filesIn,
  openFilled,
} from "./store.fixture.ts";

const RAW = /[^\P{Cc}\n]|\p{Cf}/u;
const KAFKA = process.env.LOGLAB_FIXTURES && join(process.env.LOGLAB_FIXTURES, "kafka-partitions");

const jsonOf = async (command, flags) =>
  JSON.parse((await capture(command, { ...flags, json: true })).text);
const factsOf = ({ observations }, wanted) =>
  observations.filter(({ kind }) => kind === wanted).map(({ facts }) => facts);
const refusal = (message) =>
  expect.objectContaining({ name: "InputError", message: expect.stringMatching(message) });

describe.for(ENGINE_NAMES)("%s", (name) => {
  test("both commands see a store that is open and unsynced, and change nothing", async () => {
    const { dir, engine } = await openFilled(name);
    const before = filesIn(dir);
    const svg = join(dir, "../lookup.svg");
    const inspected = await capture(inspectCommand, { dir, records: true });
    const explained = await capture(explainCommand, { dir, offset: "1042", svg });
    expect(filesIn(dir)).toEqual(before);
    await engine.close();
    expect([inspected.code, explained.code]).toEqual([0, 0]);
    expect(explained.text).toMatch(
      /events-1 was taken[^]*Answer: Offset 1,042, with timestamp 10420/,
    );
    expect(inspected.text + explained.text + readFileSync(svg, "utf8")).not.toMatch(RAW);
    expect(readFileSync(svg, "utf8")).not.toContain("<b>");
  });

  test("both commands give what was stored, and exit 1 once it is damaged", async () => {
    const dir = await closedStore(name);
    const records = factsOf(
      await jsonOf(inspectCommand, { dir, records: true, partition: "events-1" }),
      "record",
    );
    expect(records.map(({ offset }) => offset)).toEqual(
      Array.from({ length: 100 }, (_, n) => 1000 + n),
    );
    expect(records[0].key).toEqual({ base64: AWKWARD.toString("base64") });
    await expect(capture(inspectCommand, { dir, partition: "events-2" })).rejects.toEqual(
      refusal(/no partition events-2/),
    );

    const { answer, steps, reads } = await jsonOf(explainCommand, { dir, time: "555" });
    expect(answer).toMatchObject({ offset: 56, value: { utf8: "v".repeat(100) } });
    expect(steps.flatMap((step) => step.reads)).toEqual(expect.arrayContaining(reads));
    expect(steps.at(-1).entries.shown.map(({ role }) => role)).toContain("chosen");
    expect((await jsonOf(explainCommand, { dir, time: "991" })).answer).toBeNull();

    const { file, position } = damageFirstValue(dir);
    const damage = (await jsonOf(inspectCommand, { dir })).observations.find(
      ({ type }) => type === "damage",
    );
    expect([damage.file, damage.position <= position]).toEqual([file, true]);
    const { code, text } = await capture(inspectCommand, { dir });
    expect([code, text.includes(`${file} at byte ${damage.position}`)]).toEqual([1, true]);
  });
});

test("a partition's folder stands for that partition of its store", async () => {
  const dir = join(await closedStore("hash-index"), "events-1");
  expect(factsOf(await jsonOf(inspectCommand, { dir }), "partition")).toMatchObject([{ index: 1 }]);
  expect((await jsonOf(explainCommand, { dir, time: "0" })).answer.offset).toBe(1000);
  await expect(capture(inspectCommand, { dir, partition: "events-0" })).rejects.toEqual(
    refusal(/holds events-1, not events-0/),
  );
});

test.for(ENGINE_NAMES)("%s's rows of entries fit in 80 columns, unwrapped", async (name) => {
  const { text } = await capture(explainCommand, { dir: await closedStore(name), offset: "1042" });
  const rows = text.split("\n").filter((line) => /^ {3}.*\[/.test(line));
  expect(rows).not.toEqual([]);
  expect(rows.filter(({ length }) => length > 80)).toEqual([]);
});

test("explain shows the steps up to damage, and exits 1", async () => {
  const dir = await closedStore("segmented-log");
  const { file } = damageFirstValue(dir);
  const { code, text } = await capture(explainCommand, { dir, offset: "0" });
  expect([
    code,
    text.includes("1. Segments"),
    text.includes(`Damage in ${file} at byte 0`),
  ]).toEqual([1, true, true]);
});

test("explain names what is wrong with its flags", async () => {
  const dir = await closedStore("hash-index");
  for (const [flags, message] of [
    [{}, /either --offset N or --time T/],
    [{ offset: "1", time: "1" }, /either/],
    [{ offset: "500" }, /out of range.*offsets 0 to 99[^]*events-0, events-1/],
    [{ offset: "1", partition: "event-0" }, /no partition event-0.*events-0, events-1/],
    [{ offset: "1", partition: "0" }, /as in events-0/],
    [{ offset: "1", option: ["table=list"] }, /typed-arrays, map/],
    [{ offset: "1", svg: join(dir, "none/lookup.svg") }, /cannot be written/],
    [{ offset: "1", svg: join(dir, "../lookup.png") }, /end its name in .svg/],
  ]) {
    await expect(capture(explainCommand, Object.assign({ dir }, flags))).rejects.toEqual(
      refusal(message),
    );
  }
});

test("a folder that cannot be shown is explained", async () => {
  const root = scratchFolder();
  const storeOf = (name, formatVersion) => {
    mkdirSync(join(root, name));
    writeIdentity(new Folder(new RealDisk(), join(root, name)), { name, formatVersion });
    return join(root, name);
  };
  for (const [dir, message] of [
    [join(root, "none\x1b"), /none\\x1b does not exist/],
    [storeOf("lmdb", 1), /store of lmdb, whose files loglab cannot look into/],
    [storeOf("btree", 99), /format 99.*upgrade loglab/],
    [join(root, "lmdb/loglab.store"), /is a file/],
    [root, /is not a loglab store/],
  ]) {
    await expect(capture(inspectCommand, { dir })).rejects.toEqual(refusal(message));
  }
  writeFileSync(join(root, "btree/loglab.store"), "loglab btree 1 00000000\n");
  const dir = join(root, "btree");
  expect((await jsonOf(inspectCommand, { dir })).damageCount).toBe(1);
  expect(await jsonOf(explainCommand, { dir, offset: "0" })).toMatchObject({
    engine: null,
    steps: [],
    answer: null,
    damage: { file: join(dir, "loglab.store") },
  });
});

test("a path stays text, and its spaces and accents stay as they are", async () => {
  const dir = join(scratchFolder(), "cours d'été <&> \x1b[2J\u202e");
  renameSync(await closedStore("segmented-log"), dir);
  damageFirstValue(dir);
  const svg = `${dir}.svg`;
  const texts = [
    (await capture(inspectCommand, { dir })).text,
    (await capture(explainCommand, { dir, offset: "0", svg })).text,
  ];
  for (const text of texts) expect(text).toContain(String.raw`d'été <&> \x1b[2J\u{202e}/events-0`);
  expect(texts.join("") + readFileSync(svg, "utf8")).not.toMatch(RAW);
  expect(readFileSync(svg, "utf8")).not.toContain("<&>");
});

test.skipIf(!KAFKA)("Kafka's folders are inspected and explained", async () => {
  const dir = join(KAFKA, "gzip");
  const inspected = await jsonOf(inspectCommand, { dir, batches: true });
  expect([inspected.engine, factsOf(inspected, "batch")[0].codec]).toEqual(["kafka", "gzip"]);
  const { answer, steps } = await jsonOf(explainCommand, {
    dir: join(dir, "events-0"),
    offset: "7",
  });
  expect([answer.offset, steps.at(-1).reads.length > 0]).toEqual([7, true]);
  expect(
    (await capture(inspectCommand, { dir: join(KAFKA, "unclean-bad-crc/events-0") })).code,
  ).toBe(1);
});

test.skipIf(!KAFKA)("a time that Kafka answers with a marker is explained as that", async () => {
  const flags = { dir: join(KAFKA, "transactional"), time: "2023-11-14T22:13:21" };
  const { text } = await capture(explainCommand, flags);
  expect(text).toMatch(/taken as UTC[^]*Answer: Offset 49, a transaction's marker; next is 51/);
});

test.for(ENGINE_NAMES)("--partition says if it leaves some of %s unchecked", async (name) => {
  const dir = scratchFolder();
  const engine = await openEngine(name, { dir });
  for (const topic of ["wanted", "other"]) {
    await (await engine.partition(topic, 0)).append([{ timestamp: 0, value: Buffer.from(topic) }]);
  }
  await engine.close();
  const { text } = await capture(inspectCommand, { dir, partition: "wanted-0" });
  const hasFolders = existsSync(join(dir, "other-0"));
  expect(text.includes("Only wanted-0 was checked, of 2 partitions")).toBe(hasFolders);
});

test("Kafka's partition is inspected as Kafka's, even inside a store", async () => {
  const dir = await closedStore("segmented-log");
  const moved = writePartition([[recordAt(0)]], { dir: join(dir, "moved-0") });
  expect((await jsonOf(inspectCommand, { dir: moved })).engine).toBe("kafka");
  renameSync(moved, `${moved}.1-stray`);
  expect((await capture(inspectCommand, { dir })).text).toMatch(/moved-0.1-stray was set aside/);
});

test.for(ENGINE_NAMES)("%s groups digits, and has no time index in memory", async (name) => {
  const dir = scratchFolder();
  const engine = await openEngine(name, { dir });
  const partition = await engine.partition("events", 0, { startOffset: 31_234 });
  await partition.append([{ timestamp: 56_789, value: null }]);
  await engine.close();
  for (const question of [{ offset: "31234" }, { time: "56789" }]) {
    const { text } = await capture(explainCommand, { dir, ...question });
    const steps = text.slice(text.indexOf("\n1. "), text.indexOf("Answer"));
    expect(steps).toContain("31,234");
    expect(steps).not.toMatch(/\b(31234|56789)\b|Time index \(in memory/);
  }
});

test("a linked partition keeps the name that its broker knows, and no read is empty", async () => {
  const broker = scratchFolder();
  const elsewhere = writePartition([[recordAt(0)], [recordAt(1)]]);
  writeFileSync(join(elsewhere, `${"0".repeat(20)}.index`), Buffer.alloc(8));
  const dir = join(broker, "linked-3");
  symlinkSync(elsewhere, dir);
  writeFileSync(join(broker, "log-start-offset-checkpoint"), "0\n1\nlinked 3 1\n");
  const { partition } = await jsonOf(explainCommand, { dir, offset: "1" });
  expect(partition).toEqual({ name: "linked-3", startOffset: 1, endOffset: 2 });
  expect((await capture(explainCommand, { dir, offset: "1" })).text).not.toContain("Read 0 B");
});

describe("a check that did not run is not shown as passed", () => {
  function partitionOf(...batches) {
    const dir = writePartition([]);
    writeFileSync(join(dir, `${"0".repeat(20)}.log`), Buffer.concat(batches));
    return dir;
  }

  test.for([
    ["expanded", () => ({ codec: "snappy", compress: () => Buffer.from("8180802000", "hex") })],
    ["stored", () => ({ compress: () => Buffer.alloc(2 ** 26 + 1) })],
  ])("a batch that is too large, %s", async ([, settings]) => {
    const dir = partitionOf(batch([0], settings()), batch([1]));
    const { code, text } = await capture(inspectCommand, { dir, records: true });
    expect(code).toBe(3);
    expect(text).toMatch(/NOT CHECKED: .*64 MiB/);
    expect(text).toContain("the value at offset 1");
    expect(text).not.toContain("No damage found.");
    expect(await jsonOf(inspectCommand, { dir })).toMatchObject({
      damageCount: 0,
      uncheckedCount: 1,
    });
  });

  test("the exit code covers the whole folder when the reader leaves early", async () => {
    const dir = await closedStore("segmented-log");
    damageFirstValue(join(dir, "events-1"));
    const gone = new Writable({
      write: (_chunk, _encoding, done) => done(Object.assign(new Error("gone"), { code: "EPIPE" })),
    }).on("error", () => {});
    const out = Object.assign(gone, { isTTY: true });
    expect(await inspectCommand({ dir, records: true, valueBytes: "32" }, out)).toBe(1);
  });

  test("a file that goes during the check is not called damage", async () => {
    const dir = await closedStore("segmented-log");
    let text = "";
    const out = new Writable({
      write(chunk, _, done) {
        text += chunk;
        // By then the store has been listed, and only its first partition read.
        if (text.includes("index: 0"))
          rmSync(join(dir, "events-1"), { recursive: true, force: true });
        done();
      },
    });
    const code = await inspectCommand(
      { dir, valueBytes: "32" },
      Object.assign(out, { isTTY: true }),
    );
    expect(text).toMatch(/NOT CHECKED: .*changed/);
    expect([code, text.includes("DAMAGE")]).toEqual([3, false]);
  });
});

test("both commands print every digit of a timestamp beyond 2^53", async () => {
  const dir = writePartition([]);
  const digits = "1700000000000000001";
  writeFileSync(join(dir, `${"0".repeat(20)}.log`), batch([0], { timeOf: () => BigInt(digits) }));
  const flags = { dir, records: true, offset: "0" };
  for (const command of [inspectCommand, explainCommand]) {
    expect((await capture(command, flags)).text).toContain(digits);
    const { text } = await capture(command, { ...flags, json: true });
    expect(text).toContain(`"timestamp":${digits},`);
  }
});

import { describe, expect, test } from "vitest";
import { cellsOf, frameOf, partsOf, PROFILES, ROOMS } from "./lab.fixture.ts";
import { parseAddress } from "./scene.ts";
import { playStores, Stores } from "./stores.ts";

const storesOf = async (address) => (await frameOf(address)).stores;
const each = (stores, pick) => stores.map(pick);
const BUSY =
  "append*1500.offset-700.time-90.lookups*20.consume*9.expire.append*400.plug.append*300.sync";

test.each(["cache=64KiB", "cache=64KiB&keys=random&partitions=3"])(
  "with %s, drawing every call and reading its bytes changes no count",
  async (knobs) => {
    const scene = parseAddress(`${knobs}&batch=100&do=${BUSY}`);
    const watched = await Stores.create(scene.knobs, PROFILES);
    watched.follow(scene);
    while (await watched.step()) {
      for (const [place, store] of watched.frame(ROOMS).stores.entries()) {
        const units = cellsOf(store).filter(({ place: unit }) => unit.kind);
        for (const cell of units.slice(-3)) watched.stores[place].fieldsOf(cell.place);
      }
    }
    const counts = ({ totals, events }) => ({ totals, events });
    const unwatched = await playStores(scene, PROFILES);
    expect(each(watched.frame(ROOMS).stores, counts)).toEqual(
      each(unwatched.frame(ROOMS).stores, counts),
    );
  },
);

test("a scene goes on from one that it begins with, and from no other", async () => {
  const stores = await playStores(parseAddress("do=append*200.offset-5.append*100"), PROFILES);
  for (const other of [
    "append*200.offset-5",
    "append*200.offset-6.append*100",
    "append*300.offset-5.append*100",
    "append*200.offset-5.append*90",
  ]) {
    expect(stores.follow(parseAddress(`do=${other}`))).toBe(false);
  }
  const longer = "do=append*200.offset-5.append*500.sync";
  expect(stores.follow(parseAddress(`seed=2&${longer}`))).toBe(false);
  expect(stores.follow(parseAddress(longer))).toBe(true);
  expect(stores.callsLeft).toBe(41);
  while (await stores.step());
  const totals = (store) => store.totals;
  expect(each(stores.frame(ROOMS).stores, totals)).toEqual(each(await storesOf(longer), totals));
});

describe("the layouts", () => {
  test("show the log's segments, its batches and both indexes", async () => {
    const [log] = await storesOf("do=append*400.sync.append*10");
    const [first, second] = partsOf(log);
    expect([first.label, second.label, second.state]).toEqual(["from 0", "from 280", "active"]);
    expect(first.strips.map(({ label, cells }) => [label, cells.length])).toEqual([
      ["log", 28],
      ["index", 6],
      ["times", 7],
    ]);
    expect(second.strips[0].cells.slice(-2).map(({ name, tone }) => [name, tone])).toEqual([
      ["Batch of offsets 390 to 399", "stored"],
      ["Batch of offsets 400 to 409", "unsynced"],
    ]);
  });

  test("agree with what the trees say of themselves", async () => {
    const played = await playStores(parseAddress("keys=random&do=append*6000"), PROFILES);
    const [, , btree, lsm] = played.frame(ROOMS).stores;
    const [pages, tables] = played.stores
      .slice(2)
      .map(({ metered }) => metered.opened.engine.statistics().details);
    expect(btree.shelves.at(-1).note).toBe(`${pages.leaves} leaves`);
    expect(btree.shelves.at(-1).parts[0].strips).toHaveLength(pages.height);
    expect(lsm.shelves.slice(2).reduce((sum, { note }) => sum + Number.parseInt(note), 0)).toBe(
      tables.tables,
    );
  });

  test("mark what is new, and leave a trace of what was deleted", async () => {
    const stores = await playStores(parseAddress("do=append*600"), PROFILES);
    const after = async (script) => {
      stores.frame(ROOMS);
      stores.follow(parseAddress(`do=${script}`));
      while (await stores.step());
      return stores.frame(ROOMS).stores;
    };
    const [log, , btree] = await after("append*610");
    expect(
      cellsOf(log)
        .filter(({ isChanged }) => isChanged)
        .map(({ name }) => name),
    ).toEqual([
      "Batch of offsets 600 to 609",
      "Offset 609 is at byte 4,604",
      "Time 1700000000609 is reached near offset 609",
    ]);
    expect(cellsOf(btree).filter(({ isChanged }) => isChanged).length).toBeLessThan(8);
    const [expired] = await after("append*610.expire");
    expect(expired.news).toEqual(["deletion"]);
    expect(partsOf(expired).map(({ label }) => label)).toEqual(["deleted", "from 280", "from 560"]);
    expect(partsOf(expired)[1].strips[0].cells[0].tone).toBe("expired");
  });

  test("stay small for a large store, and still show where a lookup went", async () => {
    for (const store of await storesOf("batch=100&do=append*30000.offset-12345")) {
      const steps = [...partsOf(store), ...cellsOf(store)].flatMap(({ step }) => step ?? []);
      expect(cellsOf(store).length).toBeLessThan(900);
      expect(steps).toContain(
        store.lookup.steps.length -
          (store.design === "btree" && store.lookup.steps.at(-1).structure === "records" ? 2 : 1),
      );
      expect(new Set(steps).size).toBeGreaterThanOrEqual(2);
    }
  });

  test.each([
    "do=append*900.expire.append*700",
    "keys=random&batch=1&partitions=2&do=append*900.expire",
    "batch=1000&do=append*2000.cold",
  ])("name every byte of every unit, in %s", async (address) => {
    const played = await playStores(parseAddress(address), PROFILES);
    for (const [place, store] of played.frame(ROOMS).stores.entries()) {
      const units = cellsOf(store)
        .map((cell) => cell.place)
        .filter(({ kind }) => kind);
      expect(units.length).toBeGreaterThan(0);
      for (const unit of units) {
        const fields = played.stores[place].fieldsOf(unit);
        expect(fields.reduce((sum, { bytes }) => sum + bytes.length, 0)).toBe(unit.sizeBytes);
        expect(fields.filter(({ name, bytes }) => name === "value" && bytes.length > 100)).toEqual(
          [],
        );
      }
    }
  });

  test("give a batch's fields their values", async () => {
    const played = await playStores(parseAddress("do=append*20"), PROFILES);
    const fields = played.stores[0].fieldsOf(cellsOf(played.frame(ROOMS).stores[0])[1].place);
    const values = Object.fromEntries(
      fields.map(({ group, name, value }) => [`${group}: ${name}`, value]),
    );
    expect(values).toMatchObject({
      "Header: base offset": "10",
      "Header: producer id": "-1",
      "Header: records": "10",
      "Header: maximum timestamp": "1700000000019",
      "Record 10: offset, less the base": "9",
      "Record 10: value": "100 bytes",
    });
  });
});

describe.each(["ordered", "random"])("with %s keys", (keys) => {
  test("every design finds the same record, by offset and by time", async () => {
    for (const lookup of ["offset-1234", "time-1234"]) {
      const answers = each(
        await storesOf(`keys=${keys}&do=append*2000.expire.cold.${lookup}`),
        (store) => store.lookup.answer,
      );
      expect(answers[0]).toMatchObject({ offset: 1234, timestamp: 1_700_000_001_234 });
      expect(answers).toEqual(Array(4).fill(answers[0]));
    }
  });

  test("an offset that is not there gets a sentence", async () => {
    const text = (store) => store.outcome.text;
    expect(each(await storesOf(`keys=${keys}&do=append*100.expire.offset-3`), text)).toEqual(
      Array(4).fill("Offset 3 has expired."),
    );
    expect(each(await storesOf(`keys=${keys}&do=offset-0`), text)).toEqual(
      Array(4).fill("Offset 0 lies beyond the end of the log."),
    );
  });

  test("a power cut keeps what was synced, and the totals", async () => {
    const script = `keys=${keys}&do=append*300.sync.append*100`;
    const [before, after] = [await storesOf(script), await storesOf(`${script}.plug`)];
    for (const [place, { liveRecords, outcome, totals }] of after.entries()) {
      expect(liveRecords).toBeGreaterThanOrEqual(300);
      expect(outcome.text).toContain(
        `Recovery kept ${liveRecords} of 400 records. No sync was asked for the last 100.`,
      );
      expect(totals.bytesWritten).toBeGreaterThanOrEqual(before[place].totals.bytesWritten);
      expect(totals.timeMs).toBeGreaterThan(before[place].totals.timeMs);
    }
    expect(after.some(({ outcome }) => outcome.isLoss)).toBe(true);
    expect(
      each(
        await storesOf(`keys=${keys}&sync=batch&do=append*400.plug`),
        (store) => store.liveRecords,
      ),
    ).toEqual([400, 400, 400, 400]);
  });

  test("a flipped bit is refused by every design", async () => {
    const [log, hash, ...trees] = await storesOf(`keys=${keys}&do=append*1000.flip`);
    expect(log.outcome.text).toContain("Checksums refuse 10 records, and the other 990");
    expect(hash.outcome.text).toMatch(/^It refuses to open: .*\.data is damaged/);
    for (const tree of trees) expect(tree.outcome.text).toMatch(/refuse [1-9]\d records/);
    for (const store of [log, ...trees])
      expect(cellsOf(store).some(({ isDamaged }) => isDamaged)).toBe(true);
    for (const { outcome } of await storesOf(`keys=${keys}&do=append*1000.flip.offset-500`)) {
      expect(outcome.text).toMatch(/^It refuses.* is damaged at byte/);
    }
  });
});

test("what recovery writes is said, and is no part of the write amplification", async () => {
  const [[before], [after]] = [
    await storesOf("do=append*2000.sync"),
    await storesOf("do=append*2000.sync.plug"),
  ];
  expect(after.totals.bytesWritten).toBeGreaterThan(1.5 * before.totals.bytesWritten);
  expect(after.writeAmplification).toBe(before.writeAmplification);
  expect(after.outcome.text).toMatch(/It wrote \d+ KiB, since/);
});

test.each([
  ["append*2000.sync.expire.plug", 0, "kept 1,000 of 1,000 records"],
  ["append*5000.plug", 2, "some syncs of its own"],
  ["append*2000.flip.flip", 0, "refuse 20 records"],
  ["append*2000.flip.plug", 0, "The flipped bit is still there"],
  ["expire", 0, "no record to expire"],
  ["plug", 3, "no record to lose"],
])("after %s, design %i says: %s", async (script, place, text) => {
  expect((await storesOf(`do=${script}`))[place].outcome.text).toContain(text);
});

import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratchFolder } from "../../../../tests/scratch.fixture.ts";
import { treeOf } from "../../plug-ins/process-tree.ts";
import {
  expectRecords,
  fill,
  listeningAddresses,
  LOOPBACK,
  openStore,
  receive,
  recordsAt,
  requestFor,
  shareSynced,
  subscribe,
  testByName,
  testQueue,
  testTls,
} from "../queue-engine.fixture.ts";
import { PATIENTLY, processesIn, startLoglab } from "../servers.fixture.ts";
import { QUEUE_TYPES } from "./queue-types.ts";
import { isRabbitMqSkipped, startRabbitMq } from "./rabbitmq.fixture.ts";
import { RABBITMQ } from "./rabbitmq.ts";

describe.skipIf(isRabbitMqSkipped)("rabbitmq", () => {
  let rabbit;
  const open = (type) => openStore(RABBITMQ, rabbit.address, requestFor(RABBITMQ, { type }));

  beforeAll(async () => void (rabbit = await startRabbitMq()));
  afterAll(() => rabbit?.stop());

  describe.for(QUEUE_TYPES)("%s", (type) => {
    testQueue(RABBITMQ, () => rabbit.address, { type });

    test("a confirm follows a sync where the terms say so, and nowhere else", async () => {
      const { partitions } = await open(type);
      const share = await shareSynced(rabbit, partitions[0]);
      const conditions = requestFor(RABBITMQ, { type });
      const isPromised = RABBITMQ.limits(conditions).sync === undefined;
      expect(/wait for no sync/.test(RABBITMQ.terms(conditions)[0])).toBe(!isPromised);
      // A sync of something else may fall within an append.
      expect({ always: share === 1, seldom: share < 0.5 }).toEqual({
        always: isPromised,
        seldom: !isPromised,
      });
    });
  });

  testTls(RABBITMQ, () => rabbit.address);

  test.for(["classic", "quorum"])("a late group finds what is left in a %s queue", async (type) => {
    const { engine, partitions } = await open(type);
    await fill(partitions, 50);
    const first = await subscribe(engine, "first/0", { fetchBytes: 1 });
    await receive(first, 30);
    await first.close();
    const late = await subscribe(engine, "late/0");
    expect(await late.isDrained()).toBe(false);
    expect((await receive(late, 70)).flat()).toHaveLength(70);
    expect(await late.isDrained()).toBe(true);
  });

  test("a stream is read from any offset, within the limits", async () => {
    const { engine, partitions } = await open("stream");
    await fill(partitions, 100);
    expectRecords(await partitions[1].read(63, { maxRecords: 2 }), recordsAt(1, 63, 65));
    expectRecords(await partitions[0].read(7, { maxBytes: 1 }), recordsAt(0, 7, 8));
    expectRecords(await partitions[0].read(90), recordsAt(0, 90, 100));
    expect(await partitions[0].read(100)).toEqual([]);
    await expect(partitions[0].read(101)).rejects.toMatchObject({ code: "OFFSET_OUT_OF_RANGE" });
    const [got] = await receive(await subscribe(engine, "late/0", {}, 75), 50);
    expectRecords(got, recordsAt(0, 75, 100));
  });

  test("it is the version that is installed, and listens on loopback alone", async () => {
    const { version } = await RABBITMQ.describe(rabbit.address, requestFor(RABBITMQ));
    expect(version).toBe(RABBITMQ.installedVersion());
    const addresses = listeningAddresses(rabbit);
    expect(new Set(addresses.map((each) => each.split(":")[1])).size).toBe(3);
    expect(addresses.filter((each) => !LOOPBACK.test(each))).toEqual([]);
  });

  // Keep this one last.
  test("no queue is left on it, and no process once it is stopped", async () => {
    expect(await rabbit.contents()).toEqual([]);
    const pids = rabbit.pids.flatMap(treeOf);
    await rabbit.stop();
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  });
});

describe.skipIf(isRabbitMqSkipped)("rabbitmq by name", () => {
  testByName("rabbitmq:type=quorum");

  test("neither the broker nor epmd outlives a run that is killed", async () => {
    const cwd = scratchFolder();
    const { child } = startLoglab(cwd, ["run", "append", "--engine", "rabbitmq", "--out", "run"]);
    const names = () => processesIn(cwd).map(nameOf);
    await expect.poll(names, PATIENTLY).toEqual(expect.arrayContaining(["epmd", "beam.smp"]));
    const pids = treeOf(child.pid);
    child.kill("SIGKILL");
    await expect.poll(() => pids.filter(isRunning), PATIENTLY).toEqual([]);
    await expect.poll(names, PATIENTLY).toEqual([]);
  });
});

function nameOf(pid) {
  return isRunning(pid) && readFileSync(`/proc/${pid}/comm`, "utf8").trim();
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

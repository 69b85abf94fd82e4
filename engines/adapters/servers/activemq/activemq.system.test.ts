import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  fill,
  listen,
  listeningAddresses,
  LOOPBACK,
  openStore,
  receive,
  requestFor,
  shareSynced,
  subscribe,
  testByName,
  testQueue,
  testTls,
} from "../queue-engine.fixture.ts";
import { freePorts } from "../server-process.ts";
import { ACTIVEMQ } from "./activemq.ts";
import { Connection } from "./client.ts";

const isSkipped = ACTIVEMQ.missing() !== null && process.env.LOGLAB_PEERS !== "required";

/** For the tests of one `describe`. */
function privateServer(sync) {
  const own = {};
  let dir;
  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), "loglab-activemq-"));
    Object.assign(
      own,
      await ACTIVEMQ.start({ options: {}, sync, isPrivate: true, dir, heartbeat() {} }),
    );
  });
  afterAll(async () => {
    await own.stop?.();
    rmSync(dir, { recursive: true, force: true });
  });
  return own;
}

describe.skipIf(isSkipped)("activemq for a workload that syncs", () => {
  const server = privateServer("every-batch");

  test("every commit follows a sync of the journal", async () => {
    const request = { ...requestFor(ACTIVEMQ), sync: "every-batch" };
    const { partitions } = await openStore(ACTIVEMQ, server.address, request);
    expect(await shareSynced(server, partitions[0])).toBe(1);
    expect(ACTIVEMQ.terms(request)[0]).toMatch(/every commit waits for a sync/);
    expect(ACTIVEMQ.limits(request).sync).toBeUndefined();
  });

  testByName("activemq");
});

describe.skipIf(isSkipped)("activemq", () => {
  const server = privateServer("never");

  testQueue(ACTIVEMQ, () => server.address);
  testTls(ACTIVEMQ, () => server.address);

  test("a commit waits for no sync, so there is no durable rate", async () => {
    const request = requestFor(ACTIVEMQ);
    const { partitions } = await openStore(ACTIVEMQ, server.address, request);
    // The sync of every second may fall within an append.
    expect(await shareSynced(server, partitions[0])).toBeLessThan(0.5);
    expect(ACTIVEMQ.terms(request)[0]).toMatch(/waits for no sync/);
    expect(ACTIVEMQ.limits(request).sync).toMatch(/once a second/);
  });

  test("removal takes its own queues, even from a consumer, and no others", async () => {
    const [ours, theirs] = [requestFor(ACTIVEMQ), requestFor(ACTIVEMQ)];
    const stores = [];
    for (const request of [ours, theirs]) {
      stores.push(await openStore(ACTIVEMQ, server.address, request));
      await fill(stores.at(-1).partitions, 50);
    }
    await subscribe(stores[0].engine, ours.groups[1]);
    await ACTIVEMQ.remove(server.address, ours);
    for (const group of ours.groups) {
      expect(await (await subscribe(stores[0].engine, group)).poll()).toEqual([]);
    }
    const kept = await receive(await subscribe(stores[1].engine, "first/0"), 100);
    expect(kept.flat()).toHaveLength(100);
  });

  test("it is the pinned version, and listens on loopback alone", async () => {
    const { version } = await ACTIVEMQ.describe(server.address, requestFor(ACTIVEMQ));
    expect(version).toBe(ACTIVEMQ.installedVersion());
    expect(listeningAddresses(server)).toEqual([expect.stringMatching(LOOPBACK)]);
    expect(readFileSync(`/proc/${server.pids[0]}/cmdline`, "utf8")).not.toContain(
      server.address.password,
    );
  });

  test("what is wrong with a broker is said, without the password", async () => {
    const { password } = server.address;
    const [closed] = await freePorts(1);
    const web = await listen((socket) => socket.write("HTTP/1.1 400 Bad Request\r\n\r\n"));
    const silent = await listen(() => {});
    const cases = [
      [{ password: `${password}é😀` }, /refused the user name or password/],
      [{ username: "", password: "" }, /refused the user name or password/],
      [{ port: closed }, /could not connect.*ECONNREFUSED/],
      [{ port: web.port }, /does not speak OpenWire/],
      [{ port: silent.port }, /no answer within/, 200],
    ];
    for (const [change, message, deadlineMs = 20_000] of cases) {
      const opening = Connection.open(Object.assign({}, server.address, change), deadlineMs);
      const error = await opening.catch((thrown) => thrown);
      expect(error.message).toMatch(message);
      expect(error.stack).not.toContain(password);
    }
  });
});

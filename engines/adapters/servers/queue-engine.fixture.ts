// What the tests of RabbitMQ and ActiveMQ share: the behaviour of a queue, and ways to watch a server.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { loglab } from "../../../harness/cli/cli.fixture.ts";
import { valueIn } from "../../../results/phase-summary.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { resolveOptions } from "../../options.ts";
import { treeOf } from "../plug-ins/process-tree.ts";
import { countSynced, PATIENTLY, processesIn } from "./servers.fixture.ts";

export function requestFor(definition, options = {}) {
  return {
    options: resolveOptions(definition.name, definition.options, options),
    sync: "never",
    isPrivate: true,
    prefix: `loglab_${randomBytes(6).toString("hex")}_`,
    topics: ["events"],
    partitions: 2,
    groups: ["first/0", "a, b > *"],
    largestBatch: { records: 50, bytes: 2 ** 20 },
    timeoutMs: 20_000,
  };
}

/** Every shape of record, among them one that needs many frames and many reads of a socket. */
export function recordAt(index, offset) {
  const bytes = offset === 7 ? 300_000 : (offset * 7) % 150;
  return {
    offset,
    timestamp: 2 ** 52 - offset,
    key: offset % 3 === 0 ? null : Buffer.from(`key ${index}`),
    value: offset % 11 === 1 ? null : Buffer.alloc(bytes, offset + index),
    headers: offset % 5 === 0 ? [{ key: "é", value: Buffer.from([index]) }] : [],
  };
}

export const recordsAt = (index, from, to) =>
  Array.from({ length: to - from }, (_, step) => recordAt(index, from + step));

/** Large arrays of bytes are slow to compare one by one. */
export function expectRecords(found, expected) {
  const hex = (bytes) => bytes && Buffer.from(bytes).toString("hex");
  const plain = ({ key, value, headers, ...rest }) => ({
    ...rest,
    parts: [key, value, ...headers.flatMap((each) => [Buffer.from(each.key), each.value])].map(hex),
  });
  expect(found.map(plain)).toEqual(expected.map(plain));
}

/** Connects, and removes what was made when the test ends. */
export async function openStore(definition, address, request, { removeAt = address } = {}) {
  const engine = await definition.connect(address, request);
  onTestFinished(async () => {
    await engine.close();
    await definition.remove(removeAt, request);
  });
  const partitions = [await engine.partition("events", 0), await engine.partition("events", 1)];
  return { engine, partitions };
}

export function subscribe(engine, group, more = {}, offset = 0) {
  const partitions = [0, 1].map((index) => ({ topic: "events", index, offset }));
  return engine.subscribe({ group, partitions, fetchBytes: 2 ** 20, ...more });
}

/** Polls until it has at least so many records. They are by partition. */
export async function receive(consumer, count) {
  const got = [[], []];
  while (got[0].length + got[1].length < count) {
    for (const { index, records } of await consumer.poll()) got[index].push(...records);
  }
  return got;
}

/** Sends all the batches before it waits for any. */
export async function fill(partitions, count) {
  const starts = Array.from({ length: count / 50 }, (_, batch) => 50 * batch);
  const appends = partitions.map((partition, index) =>
    Promise.all(starts.map((start) => partition.append(recordsAt(index, start, start + 50)))),
  );
  expect(await Promise.all(appends)).toEqual([starts, starts]);
}

/** `addressOf` is asked once the tests run. */
export function testQueue(definition, addressOf, options = {}) {
  const open = (request = requestFor(definition, options)) =>
    openStore(definition, addressOf(), request);

  test.for([undefined, 1, 64])(
    "each group gets every record in order, acknowledging every %s",
    async (acknowledgeEvery) => {
      // The prefetch is less than one step, and than what is sent.
      const request = requestFor(definition, { ...options, prefetch: 40 });
      const { engine, partitions } = await open(request);
      await fill(partitions, 200);
      for (const group of request.groups) {
        const consumer = await subscribe(engine, group, { acknowledgeEvery });
        const got = await receive(consumer, 400);
        await consumer.close();
        expect(got.map(({ length }) => length)).toEqual([200, 200]);
        got.forEach((records, index) => expectRecords(records, recordsAt(index, 0, 200)));
      }
    },
  );

  test("a new connection goes on where the last one stopped", async () => {
    const request = requestFor(definition, options);
    const first = await open(request);
    await fill(first.partitions, 100);
    const consumer = await subscribe(first.engine, "first/0", { fetchBytes: 500 });
    const early = await receive(consumer, 20);
    await first.engine.close();
    await expect(first.partitions[0].append(recordsAt(0, 100, 101))).rejects.toThrow(/closed/);

    const { engine, partitions } = await open(request);
    expect(await partitions[0].append(recordsAt(0, 100, 101))).toBe(100);
    const rest = await engine.subscribe({
      group: "first/0",
      partitions: early.map(({ length }, index) => ({ topic: "events", index, offset: length })),
      fetchBytes: 2 ** 20,
    });
    const late = await receive(rest, 201 - early.flat().length);
    expectRecords([...early[0], ...late[0]], recordsAt(0, 0, 101));
    expectRecords([...early[1], ...late[1]], recordsAt(1, 0, 100));
  });

  test("closing ends a poll that waits", async () => {
    const consumer = await subscribe((await open()).engine, "first/0");
    const waiting = consumer.poll();
    await consumer.close();
    expect(await waiting).toEqual([]);
  });

  test("once its connections are lost, every call rejects", async () => {
    const address = addressOf();
    const relay = await relayTo(address.port);
    const request = requestFor(definition, options);
    const relayed = { ...address, port: relay.port };
    const { engine, partitions } = await openStore(definition, relayed, request, {
      removeAt: address,
    });
    const consumer = await subscribe(engine, "first/0");
    const calls = Promise.allSettled([consumer.poll(), partitions[0].append(recordsAt(0, 0, 50))]);
    relay.cut();
    const codes = (await calls).map(({ reason }) => reason?.code);
    expect(codes).toEqual(["IO", "IO"]);
    await expect(partitions[1].append(recordsAt(1, 0, 1))).rejects.toThrow(/connection/);
  });
}

export function testTls(definition, addressOf) {
  test("TLS works, and only with a certificate that is trusted", async () => {
    const folder = scratchFolder();
    const args =
      "req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key -out cert -subj /CN=loglab -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", args.split(" "), { cwd: folder, stdio: "ignore" });
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name), "utf8"));
    const { port } = await relayTo(addressOf().port, { key, cert });
    const request = requestFor(definition);
    const secure = (tls) => ({ ...addressOf(), port, tls });
    await expect(definition.describe(secure({}), request)).rejects.toThrow(/self-signed/);
    const { engine, partitions } = await openStore(definition, secure({ ca: cert }), request);
    await fill(partitions, 50);
    const [got] = await receive(await subscribe(engine, "first/0"), 100);
    expectRecords(got, recordsAt(0, 0, 50));
  });
}

/** A port on loopback that gives each connection to `serve`. */
export async function listen(serve, tls) {
  const sockets = new Set();
  const onSocket = (socket) => {
    sockets.add(socket.on("error", () => {}));
    serve(socket);
  };
  const server = tls ? createTlsServer(tls, onSocket) : createServer(onSocket);
  const cut = () => sockets.forEach((socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { port: server.address().port, cut };
}

export function relayTo(port, tls) {
  return listen((socket) => {
    const upstream = connect(port, "127.0.0.1").on("error", () => {});
    socket.on("close", () => upstream.destroy());
    socket.pipe(upstream).pipe(socket);
  }, tls);
}

/** The share of appends within which the server both began and ended a sync, as strace sees. */
export async function shareSynced(server, partition) {
  let appends = 0;
  const append = () => {
    appends++;
    return partition.append(recordsAt(0, 10, 20));
  };
  return (await countSynced(server, scratchFolder(), append)) / appends;
}

/** Through the command line, with a private server of its own. */
export function testByName(engine) {
  test("runs a checked workload by name, in which a lookup is unsupported, and leaves no process", async () => {
    const cwd = scratchFolder();
    const phases = [
      { name: "append", produce: { records: 500 }, sync: "batch" },
      { name: "lookup", lookup: { by: "offset", count: 30 } },
      { name: "scan", consume: { from: "start", groups: 2 } },
    ];
    writeFileSync(join(cwd, "short.json"), JSON.stringify({ partitions: 2, batch: 50, phases }));
    const words = ["run", "short.json", "--engine", engine, "--repeat", "1", "--out", "run"];
    const { code, stdout, stderr } = await loglab(cwd, words);
    expect({ code, stderr }).toMatchObject({ code: 0 });
    expect(stdout).toMatch(/unsupported.*a queue has no lookup by offset/s);
    const [trial] = JSON.parse(readFileSync(join(cwd, "run/run.json"), "utf8")).trials;
    expect(trial.phases.map(({ name }) => name)).toEqual(["append", "scan"]);
    expect(valueIn(trial.phases[0], "append", "throughput_durable")).toBeGreaterThan(0);
    expect(valueIn(trial.phases[1], null, "records_delivered")).toBe(1000);
    await expect.poll(() => processesIn(cwd), PATIENTLY).toEqual([]);
  });
}

/** The addresses on which a server's processes listen for TCP, as the kernel lists them. */
export function listeningAddresses(server) {
  const links = server.pids.flatMap(treeOf).flatMap((pid) =>
    readdirSync(`/proc/${pid}/fd`).map((descriptor) => {
      try {
        return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
      } catch {
        return "closed meanwhile";
      }
    }),
  );
  const tables = readdirSync("/proc/net").filter((name) => /^tcp6?$/.test(name));
  return tables
    .flatMap((name) => readFileSync(`/proc/net/${name}`, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === "0A" && links.includes(`socket:[${columns[9]}]`))
    .map((columns) => columns[1]);
}

/** 127.0.0.1, alone or within IPv6, and ::1. */
export const LOOPBACK = /^(0100007F|0{16}FFFF00000100007F|0{24}01000000):/;

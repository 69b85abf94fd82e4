// The client against one real broker, and our files against Kafka's. The tests share the broker.

import { execFileSync, spawn } from "node:child_process";
import { pbkdf2Sync } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { alterUserScramCredentialsV0, listGroupsV4, offsetFetchV8 } from "@platformatic/kafka";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { loglab } from "../../../../harness/cli/cli.fixture.ts";
import { scratchFolder } from "../../../../tests/scratch.fixture.ts";
import { openEngine } from "../../../open-engine.ts";
import { encodeBatch, ProducedBatches } from "../../../shared/records/produced-batches.ts";
import { loopbackAddress } from "../definition.ts";
import { freePorts } from "../server-process.ts";
import { propertiesText } from "./brokers.ts";
import {
  connect,
  isKafkaSkipped,
  kafkaTool,
  numbered,
  pollFor,
  requestWith,
  sharedBrokers,
  textOf,
} from "./kafka.fixture.ts";
import { KAFKA } from "./kafka.ts";

const PATIENTLY = { timeout: 60_000, interval: 50 };
const fromStart = (...indexes) => ({
  group: "readers",
  partitions: indexes.map((index) => ({ topic: "events", index, offset: 0 })),
  fetchBytes: 4096,
});

describe.skipIf(isKafkaSkipped)("a Kafka broker", () => {
  const broker = sharedBrokers({ count: 1 });

  test.for([
    { compression: "none" },
    { compression: "gzip", acks: "1" },
    { compression: "snappy", batchBytes: 0 },
    { compression: "lz4", batchBytes: 500 },
  ])("gives overlapping appends their offsets in order, with %j", async (options) => {
    const request = requestWith({ options, partitions: 3 });
    const { engine, partitions } = await connect(broker.address, request);
    const consumer = await engine.subscribe(fromStart(0, 1, 2));
    const firsts = Array.from({ length: 100 }, (_, batch) => 7 * batch);
    const appends = firsts.map((first) =>
      partitions.map(async (each) => each.append(numbered(first, 7))),
    );
    expect(await Promise.all(appends.flat())).toEqual(firsts.flatMap((at) => [at, at, at]));
    const expected = numbered(0, 700).map(({ value }, offset) => [offset, textOf(value)]);
    for (const records of await pollFor(consumer, 2100)) {
      expect(records.map(({ offset, value }) => [offset, textOf(value)])).toEqual(expected);
    }
    const waiting = consumer.poll();
    await consumer.close();
    expect(await waiting).toEqual([]);
  });

  test("takes encoded batches among records, and gives the same bytes back", async () => {
    const { engine, partition } = await connect(broker.address);
    const sent = Buffer.concat([encodeBatch(numbered(0, 3)), encodeBatch(numbered(3, 4))]);
    const stored = new ProducedBatches();
    stored.accept(sent, 0);
    const expected = Buffer.from(stored.bytes.subarray(0, stored.sizeBytes));
    await expect(partition.appendEncoded(sent.subarray(0, -1))).rejects.toMatchObject({
      code: "INVALID",
    });
    expect(await partition.appendEncoded(sent)).toBe(0);
    expect(Buffer.from(await partition.fetch(1, 4096))).toEqual(expected);
    const first = await partition.fetch(0, expected.length - 1);
    expect(Buffer.concat([first, await partition.fetch(6, 0)])).toEqual(expected);
    expect(await partition.fetch(7, 4096)).toHaveLength(0);

    const consumer = await engine.subscribe({ ...fromStart(0), encoded: true });
    let polled = [];
    while (polled.length === 0) polled = await consumer.poll();
    expect(Buffer.from(polled[0].encoded.batches)).toEqual(expected);

    const appends = [
      partition.append(numbered(7, 2)),
      partition.appendEncoded(encodeBatch(numbered(9, 2))),
      partition.append(numbered(11, 2)),
    ];
    expect(await Promise.all(appends.map(async (each) => each))).toEqual([7, 9, 11]);
    const values = (records) => records.map(({ value }) => textOf(value));
    expect(values(await partition.read(0))).toEqual(values(numbered(0, 13)));
  });

  test("keeps keys, headers, nulls, a large batch, and timestamps far from its clock", async () => {
    const request = requestWith({ largestBatch: { records: 3, bytes: 3 * 2 ** 20 } });
    const { partition } = await connect(broker.address, request);
    const bytes = (text) => new TextEncoder().encode(text);
    const records = [
      { timestamp: 0, key: null, value: bytes("x".repeat(3e6)), headers: [] },
      {
        timestamp: 2 ** 53 - 1,
        key: bytes("k"),
        value: null,
        headers: [{ key: "é", value: null }],
      },
      {
        timestamp: 5,
        key: bytes(""),
        value: bytes(""),
        headers: [{ key: "h", value: bytes("v") }],
      },
    ];
    await partition.append(records);
    const [large, ...rest] = await partition.read(0, { maxBytes: 2 ** 23 });
    expect(Buffer.compare(large.value, records[0].value)).toBe(0);
    expect(rest).toEqual([1, 2].map((offset) => ({ offset, ...records[offset] })));
  });

  test("looks up by offset and time, deletes, and has it all after a reconnection", async () => {
    const request = requestWith();
    const { engine, partition } = await connect(broker.address, request);
    await partition.append(numbered(0, 50));
    await partition.append(numbered(50, 50));
    const offsetsAt = async (...args) =>
      (await partition.read(...args)).map(({ offset }) => offset);
    expect(await offsetsAt(57, { maxRecords: 1 })).toEqual([57]);
    expect(await offsetsAt(49, { maxRecords: 3 })).toEqual([49, 50, 51]);
    expect(await offsetsAt(20, { maxBytes: 16 })).toEqual([20, 21]);
    expect(await offsetsAt(100)).toEqual([]);
    expect(await partition.offsetForTime(1063)).toBe(63);
    expect(await partition.offsetForTime(1100)).toBeNull();

    await partition.deleteBefore(60);
    await expect(partition.read(59)).rejects.toMatchObject({ code: "OFFSET_OUT_OF_RANGE" });
    expect(await partition.offsetForTime(0)).toBe(60);
    const [overtaken] = await pollFor(await engine.subscribe(fromStart(0)), 40);
    expect(overtaken[0].offset).toBe(60);
    await engine.close();
    await expect(partition.append(numbered(100, 1))).rejects.toMatchObject({ code: "CLOSED" });
    const again = await connect(broker.address, request);
    expect(again.partition).toMatchObject({ startOffset: 60, endOffset: 100 });
  });

  test("names what it refuses, and takes the next append", async () => {
    await expect(
      connect(broker.address, requestWith({ options: { "segment.bites": "1" } })),
    ).rejects.toThrow(/Unknown topic config name: segment.bites/);
    const request = requestWith({ options: { "max.message.bytes": "200" } });
    const { partition } = await connect(broker.address, request);
    await partition.append(numbered(0, 1));
    await expect(partition.append(numbered(1, 50))).rejects.toMatchObject({ code: "TOO_LARGE" });
    expect(await partition.append(numbered(1, 1))).toBe(1);
  });

  test("stores a group's offsets in steps, and loses only our topics and groups to `remove`", async () => {
    const [ours, theirs] = [requestWith(), requestWith()];
    for (const request of [ours, theirs]) {
      const { engine, partition } = await connect(broker.address, request);
      await partition.append(numbered(0, 25));
      const consumer = await engine.subscribe({ ...fromStart(0), acknowledgeEvery: 10 });
      const committed = async () => {
        const groups = [{ groupId: `${request.prefix}readers`, memberEpoch: -1 }];
        const connection = await engine.cluster.toController();
        const answer = await offsetFetchV8.api.async(connection, groups, false);
        return Number(answer.groups[0].topics[0].partitions[0].committedOffset);
      };
      await pollFor(consumer, 20);
      expect(await committed()).toBe(10);
      await consumer.close();
      expect(await committed()).toBe(20);
    }
    await KAFKA.remove(broker.address, ours);
    await KAFKA.remove(broker.address, ours);
    const { engine, partition } = await connect(broker.address, theirs);
    const { groups } = await listGroupsV4.api.async(await engine.cluster.toController(), [], []);
    expect(groups.map(({ groupId }) => groupId)).toEqual([`${theirs.prefix}readers`]);
    expect(partition.endOffset).toBe(25);
    expect((await connect(broker.address, ours)).partition.endOffset).toBe(0);
  });

  test("syncs a batch before it acknowledges it, only if the workload syncs", async () => {
    const synced = await connect(broker.address, requestWith({ sync: "every-batch" }));
    const unsynced = await connect(broker.address);
    for (const { partition } of [synced, unsynced]) await partition.append(numbered(0, 1));
    const trace = join(scratchFolder(), "trace");
    // With -z, a call is printed when it has returned.
    const calls = "trace=write,writev,pwrite64,fsync,fdatasync";
    const pid = String(broker.cluster.pids[0]);
    const strace = spawn("strace", ["-f", "-z", "-yy", "-e", calls, "-o", trace, "-p", pid]);
    const [said] = await once(strace.stderr, "data");
    expect(String(said)).toMatch(/attached/);
    for (const { partition } of [synced, unsynced]) {
      for (let offset = 1; offset <= 5; offset++) await partition.append(numbered(offset, 1));
    }
    // The last acknowledgement can reach us before strace has printed it.
    await unsynced.partition.offsetForTime(0);
    await unsynced.partition.offsetForTime(0);
    strace.kill("SIGINT");
    await once(strace, "close");
    const steps = readFileSync(trace, "utf8")
      .split("\n")
      .flatMap((line) => {
        if (/_events-0\/\d+\.log>/.test(line)) return /sync\(/.test(line) ? "sync" : "write";
        return line.includes(`:${broker.first.port}->`) ? "answer" : [];
      });
    const expected = "write sync answer ".repeat(5) + "write answer ".repeat(5);
    expect(steps.join(" ").slice(0, expected.length)).toBe(expected);
  });

  test("can be inspected and replayed while it appends, rolls and deletes", async () => {
    const options = { "segment.bytes": "1048576", compression: "lz4" };
    const { partitions, topic } = await connect(
      broker.address,
      requestWith({ options, partitions: 2 }),
    );
    let isLoaded = true;
    const load = partitions.map(async (partition) => {
      while (isLoaded) {
        const records = numbered(partition.endOffset, 20);
        for (const record of records) record.key = crypto.getRandomValues(new Uint8Array(1000));
        await partition.append(records);
        if (partition.endOffset % 1000 === 0)
          await partition.deleteBefore(partition.endOffset - 990);
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    });
    const folder = join(broker.first.logDir, `${topic}-0`);
    const cwd = scratchFolder();
    try {
      await vi.waitUntil(() => partitions[0].endOffset > 2500, PATIENTLY);
      for (const path of [broker.first.logDir, folder]) {
        const inspected = await loglab(cwd, ["inspect", path]);
        expect(inspected).toMatchObject({ code: 0, stderr: "" });
        expect(inspected.stdout).toContain("No damage found");
        expect(inspected.stdout).toContain(`topic: ${topic}  index: 0`);
      }
      const replay = ["run", "--replay", folder, "--engine", "segmented-log", "--repeat", "1"];
      const replayed = await loglab(cwd, [...replay, "--set", "speed=100"]);
      expect(replayed).toEqual({ ...replayed, code: 0 });
      expect(replayed.stdout).toContain("segmented-log");
    } finally {
      isLoaded = false;
      await Promise.all(load);
    }
  });

  describe("that was started again on partitions of segmented-log, with TLS and SASL", () => {
    const request = requestWith({ partitions: 2 });
    const topic = `${request.prefix}events`;
    const RECORDS = 3000;
    const recordAt = (offset) => ({
      // Every tenth is late.
      timestamp: 1_700_000_000_000 + 10 * offset - (offset % 10 === 9 ? 55 : 0),
      key: offset % 3 === 0 ? null : Buffer.from(`key ${offset}`),
      value: offset % 7 === 0 ? null : Buffer.from(`value ${offset}`.padEnd(offset % 300, ".")),
      headers: offset % 2 === 0 ? [] : [{ key: "n", value: Buffer.from(String(offset)) }],
    });
    const records = Array.from({ length: RECORDS }, (_, offset) => recordAt(offset));
    const PASSWORD = "p@ss:w0rd";
    let secure;

    beforeAll(async () => {
      const { dir, first, cluster } = broker;
      // In KRaft mode, a broker deletes any partition whose topic its controller does not know.
      const engine = await KAFKA.connect(broker.address, request);
      for (const index of [0, 1]) await engine.partition("events", index);
      await addScramUser(await engine.cluster.toController(), "alice", PASSWORD);
      await engine.close();
      // After a clean stop it trusts the indexes that it finds, and these will be ours.
      process.kill(cluster.pids[0], "SIGTERM");
      await vi.waitUntil(() => existsSync(join(first.logDir, ".kafka_cleanshutdown")), PATIENTLY);
      await cluster.kill(1);

      const store = join(dir, "store");
      const ours = await openEngine("segmented-log", { dir: store, segmentBytes: 64 * 1024 });
      for (const index of [0, 1]) {
        const partition = await ours.partition(topic, index);
        for (let at = 0; at < RECORDS; at += 5 + 25 * index) {
          await partition.append(records.slice(at, at + 5 + 25 * index));
        }
      }
      await ours.close();
      for (const name of [`${topic}-0`, `${topic}-1`]) {
        const folder = join(first.logDir, name);
        for (const file of readdirSync(folder)) {
          if (file !== "partition.metadata") rmSync(join(folder, file));
        }
        cpSync(join(store, name), folder, { recursive: true });
      }
      secure = await addSecureListener(dir, PASSWORD);
      await cluster.restart(1);
    });

    test("serves every record to Kafka's own consumer", async () => {
      const shown = ["timestamp", "partition", "offset", "headers", "key"];
      const printed = await kafkaTool(broker.dir, "consumer.ConsoleConsumer", [
        ...["--bootstrap-server", `127.0.0.1:${broker.first.port}`, "--topic", topic],
        ...["--from-beginning", "--max-messages", String(2 * RECORDS), "--timeout-ms", "60000"],
        ...shown.flatMap((field) => ["--formatter-property", `print.${field}=true`]),
      ]);
      for (const index of [0, 1]) {
        const expected = records.map(({ timestamp, key, value, headers }, offset) => {
          const header = headers.length === 0 ? "NO_HEADERS" : `n:${offset}`;
          const place = `Partition:${index}\tOffset:${offset}`;
          return `CreateTime:${timestamp}\t${place}\t${header}\t${textOf(key)}\t${textOf(value)}`;
        });
        const lines = printed.split("\n").filter((line) => line.includes(`Partition:${index}`));
        expect(lines).toEqual(expected);
      }
    });

    test("finds offsets and times by our indexes, and appends after our records", async () => {
      for (const partition of (await connect(broker.address, request)).partitions) {
        for (let offset = 0; offset < RECORDS; offset += 37) {
          const { timestamp } = records[offset];
          const [found] = await partition.read(offset, { maxRecords: 1 });
          expect(found).toMatchObject({ offset, timestamp });
          const first = records.findIndex((record) => record.timestamp >= timestamp);
          expect(await partition.offsetForTime(timestamp)).toBe(first);
        }
        expect(await partition.append([recordAt(RECORDS)])).toBe(RECORDS);
      }
      expect(readFileSync(join(broker.dir, "kafka-1.out"), "utf8")).not.toContain(topic);
    });

    test.for(["plain", "scram-sha-256", "scram-sha-512"])(
      "checks a password by %s",
      async (sasl) => {
        const withSasl = requestWith({ options: { sasl } });
        const { engine, partition } = await connect(secure, withSasl);
        await partition.append(numbered(0, 3));
        expect((await pollFor(await engine.subscribe(fromStart(0)), 3))[0]).toHaveLength(3);
        const error = await KAFKA.connect({ ...secure, password: "guess" }, withSasl).catch(
          (e) => e,
        );
        expect(error.message).toMatch(/^kafka cannot connect: .*Authentication failed/);
        expect(error.message).not.toContain("guess");
      },
    );

    test("is described, and refused without its certificate, TLS or a password", async () => {
      const { terms } = await KAFKA.describe(secure, request);
      expect(terms.join()).toMatch(/1 broker, .*log.flush.interval.messages=never/);
      const describeWith = (change) => KAFKA.describe({ ...secure, ...change }, request);
      await expect(describeWith({ tls: {} })).rejects.toThrow(/self-signed certificate/);
      await expect(describeWith({ tls: null })).rejects.toThrow(/may need TLS/);
      await expect(describeWith({ username: "" })).rejects.toThrow(/may need .* a password/);
    });
  });

  test("fails every call once it has died", async () => {
    const { engine, partition } = await connect(broker.address, requestWith({ timeoutMs: 3000 }));
    await partition.append(numbered(0, 1));
    await broker.cluster.kill(1);
    const consumer = await engine.subscribe(fromStart(0));
    const calls = [partition.append(numbered(1, 1)), partition.read(0), pollFor(consumer, 1)];
    const refused = /^kafka cannot .*ECONNREFUSED/;
    await Promise.all(calls.map((call) => expect(call).rejects.toThrow(refused)));
    await expect(KAFKA.connect(broker.address, requestWith())).rejects.toThrow(refused);
  });
});

async function addScramUser(connection, name, password) {
  const salt = Buffer.from("some salt");
  const upsertions = [256, 512].map((bits, place) => ({
    name,
    mechanism: place + 1,
    iterations: 4096,
    salt,
    saltedPassword: pbkdf2Sync(password, salt, 4096, bits / 8, `sha${bits}`),
  }));
  for (const each of upsertions)
    await alterUserScramCredentialsV0.api.async(connection, [], [each]);
}

/** Takes effect at the next start. Gives the address, for the user alice. */
async function addSecureListener(dir, password) {
  const [port] = await freePorts(1);
  const [key, certificate] = [join(dir, "key.pem"), join(dir, "certificate.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", key, "-out", certificate];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], {
    stdio: "ignore",
  });
  const ca = readFileSync(certificate, "utf8");
  const path = join(dir, "kafka-1.properties");
  const before = readFileSync(path, "utf8");
  const withOurs = (line) => `${line.exec(before)[1]},SASL_SSL://127.0.0.1:${port}`;
  const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
  const settings = {
    listeners: withOurs(/^listeners=(.*)/m),
    "advertised.listeners": withOurs(/^advertised.listeners=(.*)/m),
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
    "ssl.keystore.type": "PEM",
    "ssl.keystore.key": readFileSync(key, "utf8"),
    "ssl.keystore.certificate.chain": ca,
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "listener.name.sasl_ssl.plain.sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule required user_alice="${password}";`,
    "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
    "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
  };
  writeFileSync(path, before + propertiesText(settings));
  return loopbackAddress(port, { tls: { ca }, username: "alice", password });
}

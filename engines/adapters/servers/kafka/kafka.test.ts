import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { loopbackAddress } from "../definition.ts";
import { propertiesText } from "./brokers.ts";
import { requestWith } from "./kafka.fixture.ts";
import { KAFKA } from "./kafka.ts";

test("only a broker that syncs every batch gets a durable rate", () => {
  expect(KAFKA.limits(requestWith())).toEqual({ sync: "Kafka cannot be asked to sync" });
  expect(KAFKA.limits(requestWith({ sync: "every-batch" }))).toEqual({});
  expect(KAFKA.limits(requestWith({ options: { "flush.messages": "1" } }))).toEqual({});
});

test.for([
  [{ options: { "retention.ms": "1000" } }, /retention.ms must stay -1/],
  [{ options: { "cleanup.policy": "compact" } }, /cleanup.policy must stay delete/],
  [{ options: { "flush.messages": "500" }, sync: "every-batch" }, /needs flush.messages=1/],
  [{ options: { replicas: 3 }, isPrivate: true }, /3 replicas need brokers=3/],
  [{ options: { brokers: 3 } }, /for a private cluster/],
])("%j is unsupported", ([conditions, reason]) => {
  expect(KAFKA.limits(requestWith(conditions)).workload).toMatch(reason);
});

test("the terms say who has a batch when it is acknowledged", () => {
  const meaning = (options, sync = "never") =>
    KAFKA.terms(requestWith({ options, sync, isPrivate: true }))[0];
  expect(meaning({})).toMatch(/the broker has written .* page cache/);
  expect(meaning({ brokers: 3 }, "every-batch")).toMatch(/every replica .* has synced/);
  expect(meaning({ brokers: 3, acks: "1" })).toMatch(/the leader has written/);
});

test("any path survives a properties file", () => {
  expect(propertiesText({ dir: "/é\\n\nb=c" })).toBe("dir=/\\u00e9\\u005cn\\u000ab=c\n");
});

test("a server that stays silent is given up", async () => {
  const server = createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const address = loopbackAddress(server.address().port);
  await expect(KAFKA.connect(address, requestWith({ timeoutMs: 200 }))).rejects.toThrow(
    `kafka cannot connect: 127.0.0.1:${address.port} gave no answer`,
  );
});

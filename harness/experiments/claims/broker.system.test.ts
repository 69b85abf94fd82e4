// Every test that needs RabbitMQ is here, so that it starts once.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
// The built modules, since a trial's program is found beside them.
import { amqpPlan } from "../../../dist/harness/experiments/amqp/amqp-plan.js";
import { checkBroker } from "../../../dist/harness/experiments/amqp/broker.js";
import { withConnection } from "../../../dist/harness/experiments/amqp/broker.js";
import { InputError } from "../../../dist/workloads/input-error.js";
import { valueIn } from "../../../results/phase-summary.ts";
import { trialSchema } from "../../../results/run.ts";
import { loglab } from "../../cli/cli.fixture.ts";
import { commandsOf, loglabCall } from "../../../tests/manual/pages.fixture.ts";
import { reduceCommand } from "../../../tests/manual/reduce.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { freePorts, startRabbitMq } from "./rabbitmq.fixture.ts";

const BYSTANDER = "someone-elses";
const SMALL = {
  experiment: "queue-replay",
  records: 1050,
  groups: 2,
  acknowledgeEvery: 100,
  repeat: 1,
};
const ENDLESS = { ...SMALL, experiment: "queue-cost", records: 1e9, acknowledgeEvery: 1 };

let rabbit;
let broker;

const onChannel = (job) =>
  withConnection(broker.address, async (connection) =>
    job(await connection.createConfirmChannel()),
  );

function perform(slot, supervision = {}) {
  return slot.perform(
    { seed: 1 },
    { timeoutMs: 60_000, signal: new AbortController().signal, onActivity() {}, ...supervision },
  );
}

/** A port on loopback that gives each connection to `serve`. */
async function listen(serve) {
  const sockets = new Set();
  const server = createServer((socket) =>
    serve(
      socket.on("error", () => {}),
      sockets.add(socket),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

beforeAll(async () => {
  rabbit = await startRabbitMq();
  broker = await checkBroker(rabbit.url);
  await onChannel(async (channel) => {
    await channel.assertQueue(BYSTANDER);
    channel.sendToQueue(BYSTANDER, Buffer.from("untouched"));
    await channel.waitForConfirms();
  });
});

afterAll(() => rabbit?.stop());

test("a second consumer gets nothing from a classic queue, and everything from a stream", async () => {
  const plan = amqpPlan(broker, SMALL);
  const counts = {};
  for (const slot of plan.slots) {
    const { phases, ...outcome } = await perform(slot);
    expect(outcome).toEqual({ status: "ok" });
    expect(trialSchema.shape.phases.parse(phases).map(({ name }) => name)).toEqual(
      slot.workload.phases.map(({ name }) => name),
    );
    expect(valueIn(phases[0], "append", "operations")).toBe(11);
    expect(valueIn(phases[0], "acknowledge", "throughput")).toBeGreaterThan(0);
    counts[slot.engine.id] = phases.map((phase) => valueIn(phase, null, "records_delivered"));
  }
  expect(counts).toEqual({ "rabbitmq-classic": [2100, 0], "rabbitmq-stream": [2100, 1050] });
  expect(plan.engines[0].version).toMatch(/^\d+\.\d+/);
  expect(JSON.stringify(plan)).not.toContain(rabbit.password);
});

test("what is wrong with a broker is said, without the password", async () => {
  const at = (port) => rabbit.url.replace(/\d+$/, port);
  const [closed] = await freePorts(1);
  const cases = [
    [`${rabbit.url.replace("@", "-wrong@")}`, /refused the user name or password/],
    [`${rabbit.url}/nowhere`, /refused the vhost/],
    [at(closed), /could not connect.*ECONNREFUSED/],
    [
      at(await listen((socket) => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"))),
      /could not connect/,
    ],
    [at(await listen(() => {})), /no answer within/, 200],
  ];
  for (const [url, message, deadlineMs] of cases) {
    const error = await checkBroker(url, deadlineMs).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
    expect(error.stack).not.toContain(rabbit.password);
  }
});

test("an interruption ends a trial in full flow", async () => {
  for (const slot of amqpPlan(broker, ENDLESS).slots) {
    const interruption = new AbortController();
    let signs = 0;
    const onActivity = () => ++signs === 3 && interruption.abort();
    const outcome = await perform(slot, { signal: interruption.signal, onActivity });
    expect(outcome.reason).toMatch(/killed.*during deliver/);
  }
});

test("a trial fails when its connections are lost", async () => {
  const open = [];
  const port = await listen((socket) => {
    const upstream = connect(rabbit.port, "127.0.0.1").on("error", () => {});
    socket
      .on("close", () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
    open.push(socket);
  });
  const [slot] = amqpPlan({ ...broker, address: { ...broker.address, port } }, ENDLESS).slots;
  let signs = 0;
  const onActivity = () => ++signs === 3 && open.forEach((socket) => socket.destroy());
  const outcome = await perform(slot, { onActivity });
  expect(outcome).toMatchObject({ status: "failed", isFinding: false });
  expect(outcome.reason).toMatch(/during deliver/);
});

test("the manual's command runs both queue claims on the broker, and keeps the password to itself", async () => {
  const cwd = scratchFolder();
  const { text } = commandsOf("docs/queues.md").find((each) => each.text.includes("--amqp"));
  const { words } = loglabCall(reduceCommand(text.replace(/amqps?:\S+/, rabbit.url)));
  const args = [...words, "--device", "real", "--json", "--out", "run"];
  const { code, stdout, stderr } = await loglab(cwd, args);
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const [replay, cost] = JSON.parse(stdout);
  expect(replay.parts.map(({ verdict, found }) => [verdict, found.value])).toEqual(
    [0, 1, 0, 1].map((share) => ["holds", share]),
  );
  expect(cost.parts.at(-1).found).toMatchObject({ source: "measured" });
  expect(replay.command).toContain(`amqp://***@127.0.0.1:${rabbit.port}`);
  const files = readdirSync(join(cwd, "run")).map((name) =>
    readFileSync(join(cwd, "run", name), "utf8"),
  );
  expect([stdout, stderr, ...files].filter((text) => text.includes(rabbit.password))).toEqual([]);
});

// Keep this one last.
test("nothing of ours is left on the broker, and what was there is untouched", async () => {
  expect(await rabbit.contents()).toEqual([BYSTANDER]);
  const message = await onChannel((channel) => channel.get(BYSTANDER));
  expect([message.content.toString(), message.fields.redelivered]).toEqual(["untouched", false]);
});

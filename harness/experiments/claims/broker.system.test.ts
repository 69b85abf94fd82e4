// The queue claims on a user's RabbitMQ, which is a private one that these tests start once.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
// The built modules, since a trial's program is found beside them.
import {
  brokerEngine,
  checkBroker,
  CLASSIC,
  parseBrokerUrl,
  STREAM,
} from "../../../dist/harness/experiments/claims/broker.js";
import { planCells } from "../../../dist/harness/experiments/plan.js";
import { taskOf } from "../../../dist/harness/experiments/schedule.js";
import { superviseTrial } from "../../../dist/harness/trial/supervise.js";
import { InputError } from "../../../dist/workloads/input-error.js";
import { loadWorkload } from "../../../dist/workloads/load.js";
import { listen, relayTo } from "../../../engines/adapters/servers/queue-engine.fixture.ts";
import { Connection } from "../../../engines/adapters/servers/rabbitmq/client.ts";
import {
  isRabbitMqSkipped,
  startRabbitMq,
} from "../../../engines/adapters/servers/rabbitmq/rabbitmq.fixture.ts";
import { freePorts } from "../../../engines/adapters/servers/server-process.ts";
import { valueIn } from "../../../results/phase-summary.ts";
import { trialSchema } from "../../../results/run.ts";
import { commandsOf, loglabCall } from "../../../tests/manual/pages.fixture.ts";
import { reduceCommand } from "../../../tests/manual/reduce.fixture.ts";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { loglab } from "../../cli/cli.fixture.ts";

const BYSTANDER = "someone-elses";
const SMALL = ["queue-replay", "records=1050", "groups=2"];
const LONG = ["queue-cost", "records=2M", "delivery.acknowledgeEvery=1"];

let rabbit;

async function onChannel(job) {
  const connection = await Connection.open(rabbit.address, 20_000);
  return job(await connection.confirmChannel()).finally(() => connection.close());
}

const at = (port) => rabbit.url.replace(/\d+$/, port);

async function planOn(url, [preset, ...set]) {
  const engines = [CLASSIC, STREAM].map((id) => brokerEngine(parseBrokerUrl(url), id));
  const cell = {
    name: preset,
    loaded: loadWorkload(preset, { set }),
    engines,
    device: { name: "real", profile: null },
    pageCacheBytes: null,
    parameters: {},
  };
  return planCells([cell], {
    repeat: 1,
    timeoutMs: 60_000,
    dataDir: scratchFolder(),
    freeBytes: 2 ** 40,
  });
}

function perform({ workloads }, engine, supervision = {}) {
  const task = taskOf(workloads[0], engine, { seed: 1, dir: scratchFolder(), freeBytes: 2 ** 40 });
  const usual = { timeoutMs: 60_000, signal: new AbortController().signal, onActivity() {} };
  return superviseTrial(task, { ...usual, ...supervision });
}

/** Calls back once messages are flowing. */
function inFullFlow(callback) {
  let signs = 0;
  return (activity) => activity === "deliver" && ++signs === 3 && callback();
}

describe.skipIf(isRabbitMqSkipped)("--amqp", () => {
  beforeAll(async () => {
    rabbit = await startRabbitMq();
    await checkBroker(parseBrokerUrl(rabbit.url));
    await onChannel(async (channel) => {
      await channel.assertQueue(BYSTANDER);
      channel.sendToQueue(BYSTANDER, Buffer.from("untouched"));
      await channel.waitForConfirms();
    });
  });

  afterAll(() => rabbit?.stop());

  test("a second consumer gets nothing from a classic queue, and everything from a stream", async () => {
    const plan = await planOn(rabbit.url, SMALL);
    const counts = {};
    for (const engine of plan.engines) {
      const { phases, ...outcome } = await perform(plan, engine);
      expect(outcome).toEqual({ status: "ok" });
      expect(trialSchema.shape.phases.parse(phases).map(({ name }) => name)).toEqual([
        "deliver",
        "replay",
      ]);
      expect(valueIn(phases[0], "append", "operations")).toBe(11);
      expect(valueIn(phases[0], "acknowledge", "throughput")).toBeGreaterThan(0);
      counts[engine.id] = phases.map((phase) => valueIn(phase, null, "records_delivered"));
    }
    expect(counts).toEqual({ "rabbitmq-classic": [2100, 0], "rabbitmq-stream": [2100, 1050] });
    expect(plan.engines[0].version).toMatch(/^\d+\.\d+/);
    expect(JSON.stringify(plan)).not.toContain(rabbit.password);
  });

  test("what is wrong with a broker is said, without the password", async () => {
    const [closed] = await freePorts(1);
    const web = await listen((socket) => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n"));
    const cases = [
      // One address can have only one login in a process.
      [
        at((await relayTo(rabbit.port)).port).replace("@", "-wrong@"),
        /refused the user name or password/,
      ],
      [`${rabbit.url}/nowhere`, /refused the vhost/],
      [at(closed), /could not connect.*ECONNREFUSED/],
      [at(web.port), /could not connect/],
      [at((await listen(() => {})).port), /no answer within/, 200],
    ];
    for (const [url, message, deadlineMs] of cases) {
      const error = await checkBroker(parseBrokerUrl(url), deadlineMs).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(InputError);
      expect(error.message).toMatch(message);
      expect(error.stack).not.toContain(rabbit.password);
    }
  });

  test("an interruption ends a trial in full flow", async () => {
    const plan = await planOn(rabbit.url, LONG);
    for (const engine of plan.engines) {
      const interruption = new AbortController();
      const onActivity = inFullFlow(() => interruption.abort());
      const outcome = await perform(plan, engine, { signal: interruption.signal, onActivity });
      expect(outcome.reason).toMatch(/killed.*during deliver/);
    }
  });

  test("a trial fails when its connections are lost", async () => {
    const relay = await relayTo(rabbit.port);
    const plan = await planOn(at(relay.port), LONG);
    const outcome = await perform(plan, plan.engines[0], { onActivity: inFullFlow(relay.cut) });
    expect(outcome).toMatchObject({ status: "failed", isFinding: false });
    expect(outcome.reason).toMatch(/during deliver/);
  });

  test("the manual's command runs both queue claims on the broker, and keeps the password to itself", async () => {
    const cwd = scratchFolder();
    const { text } = commandsOf("docs/learn/claims.md").find((each) =>
      each.text.includes("--amqp"),
    );
    const { words } = loglabCall(reduceCommand(text.replace(/amqps?:\S+/, rabbit.url)));
    const args = [...words, "--device", "real", "--json", "--out", "run"];
    const { code, stdout, stderr } = await loglab(cwd, args);
    expect({ code, stderr }).toMatchObject({ code: 0 });
    const [replay, cost] = JSON.parse(stdout);
    expect(replay.parts[0]).toMatchObject({ verdict: "holds", found: { value: 0 } });
    expect(replay.causes).toMatchObject([{ isSupported: true }]);
    expect(cost.notes.at(-1).measure).toMatch(/^On your RabbitMQ/);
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
});

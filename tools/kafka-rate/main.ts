// `npm run bench:kafka`: loglab against Kafka's own ProducerPerformance, in turns on one warmed broker.
//
// Both are idempotent producers with acks=all, no linger, no compression, the same batch size and five
// requests in flight, writing to one partition of a new topic. Both leave out a warm-up.

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { loopbackAddress } from "../../engines/adapters/servers/definition.ts";
import { Brokers, kafkaCommand } from "../../engines/adapters/servers/kafka/brokers.ts";
import { KAFKA } from "../../engines/adapters/servers/kafka/kafka.ts";
import { invalid } from "../../engines/errors.ts";
import { resolveOptions } from "../../engines/options.ts";
import { BATCH_HEADER_BYTES } from "../../engines/shared/records/kafka-batch.ts";
import { number, text } from "../../harness/cli/commands/flags.ts";
import { EXIT } from "../../harness/cli/exit-codes.ts";
import { exitWith } from "../../harness/cli/exit-with.ts";
import { runWorkload } from "../../harness/library/api.ts";
import { parseBytes, parseCount } from "../../workloads/quantity-text.ts";
import {
  comparisonTable,
  type Figures,
  meetsTarget,
  type Outcome,
  parseSteadyState,
  type Trial,
  TRIALS,
} from "./comparison.ts";

/** What a record takes in a batch beside its value, at most, so that loglab's batches are never the larger. */
const RECORD_OVERHEAD_BYTES = 10;

/** Records of warm-up for each that is measured. A JVM compiles for seconds, and loglab has rehearsed. */
const WARM_UP = { tool: 2, loglab: 0.5 };

const flags = yargs(hideBin(process.argv))
  .usage("npm run bench:kafka")
  .options({
    repeat: { ...text, default: "3", describe: "Rounds" },
    "batch-bytes": { ...text, default: "16KiB", describe: "Kafka's batch.size, for both" },
    percent: { ...text, default: "100", describe: "Of the usual number of records" },
    "data-dir": { ...text, default: tmpdir(), describe: "A folder on the disk under test" },
  })
  .strict()
  .parseSync();

interface Setting {
  dir: string;
  port: number;
  batchBytes: number;
  signal: AbortSignal;
}

await exitWith(async () => {
  const rounds = number("--repeat", flags.repeat, parseCount, 1)!;
  const batchBytes = number("--batch-bytes", flags["batch-bytes"], parseBytes, 2048)!;
  const share = number("--percent", flags.percent, parseCount, 1)! / 100;
  const missing = KAFKA.missing();
  if (missing !== null) throw invalid(`kafka needs ${missing.what}; run: ${missing.command}`);

  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupted.abort());
  const dir = mkdtempSync(join(resolve(flags["data-dir"]), "loglab-kafka-"));
  let brokers: Brokers | undefined;
  try {
    // By default, a topic's files would be deleted a minute later, during someone else's turn.
    brokers = await Brokers.start({
      dir,
      count: 1,
      settings: { "log.segment.delete.delay.ms": 0 },
    });
    const setting = { dir, port: brokers.brokers[0]!.port, batchBytes, signal: interrupted.signal };
    const trials = TRIALS.map((trial) => ({ ...trial, records: Math.ceil(trial.records * share) }));
    const outcomes = await takeTurns(trials, rounds, setting);
    console.log(comparisonTable(outcomes));
    console.log(
      `\nKafka ${KAFKA.installedVersion()}, batches of ${batchBytes} bytes, ${rounds} rounds.`,
    );
    return outcomes.every(meetsTarget) ? EXIT.done : EXIT.finding;
  } finally {
    await brokers?.stop();
    rmSync(dir, { recursive: true, force: true });
  }
});

async function takeTurns(trials: Trial[], rounds: number, setting: Setting): Promise<Outcome[]> {
  console.error("Warming the broker");
  for (const run of [runTool, runLoglab]) await run(trials[0]!, setting);
  const outcomes: Outcome[] = trials.map((trial) => ({ trial, tool: [], loglab: [] }));
  for (let round = 1; round <= rounds; round++) {
    for (const outcome of outcomes) {
      const sides = ["tool", "loglab"] as const;
      for (const side of round % 2 === 1 ? sides : sides.toReversed()) {
        const figures = await (side === "tool" ? runTool : runLoglab)(outcome.trial, setting);
        outcome[side].push(figures);
        const shown =
          outcome.trial.rate === null
            ? `${Math.round(figures.rate)} records/s`
            : `median ${figures.medianMs.toFixed(2)} ms`;
        console.error(`Round ${round}, ${outcome.trial.name}, ${side}: ${shown}`);
      }
    }
  }
  return outcomes;
}

async function runTool(trial: Trial, { dir, port, batchBytes, signal }: Setting): Promise<Figures> {
  const { valueBytes, records, rate } = trial;
  const warmUp = WARM_UP.tool * records;
  // With --record-size, the tool would spend its time drawing each byte. loglab draws from a pool too.
  const payloads = join(dir, "payloads.txt");
  const payload = () => randomBytes(valueBytes).toString("base64").slice(0, valueBytes);
  writeFileSync(payloads, Array.from({ length: 1000 }, payload).join("\n"));

  // The topic is made as loglab makes its own.
  const address = loopbackAddress(port);
  const request = {
    options: resolveOptions(KAFKA.name, KAFKA.options, {}),
    sync: "never",
    isPrivate: false,
    prefix: `tool_${randomBytes(4).toString("hex")}_`,
    topics: ["events"],
    partitions: 1,
    groups: [],
    largestBatch: { records: 1, bytes: batchBytes },
    timeoutMs: 10_000,
  } as const;
  await (await KAFKA.connect(address, request)).close();

  const properties = [
    "acks=all",
    "enable.idempotence=true",
    "linger.ms=0",
    "compression.type=none",
    "max.in.flight.requests.per.connection=5",
    `batch.size=${batchBytes}`,
    // Records of the warm-up that are still in this buffer would count against the tool.
    `buffer.memory=${Math.max(2 ** 22, 16 * batchBytes)}`,
  ];
  const { program, args } = kafkaCommand(dir, [
    "-Xmx512M",
    "org.apache.kafka.tools.ProducerPerformance",
    ...["--bootstrap-server", `${address.host}:${port}`, "--topic", `${request.prefix}events`],
    ...["--num-records", String(warmUp + records), "--warmup-records", String(warmUp)],
    ...["--throughput", String(rate ?? -1), "--payload-file", payloads],
    ...["--command-property", ...properties],
  ]);
  const { stdout } = await promisify(execFile)(program, args, { signal });
  await KAFKA.remove(address, request);
  return parseSteadyState(stdout);
}

async function runLoglab(
  trial: Trial,
  { dir, port, batchBytes, signal }: Setting,
): Promise<Figures> {
  const { valueBytes, records, rate } = trial;
  const fullBatch = (batchBytes - BATCH_HEADER_BYTES) / (valueBytes + RECORD_OVERHEAD_BYTES);
  // At a fixed rate, the tool sends each record by itself when it is due.
  const produce = rate === null ? { batch: Math.floor(fullBatch) } : { batch: 1, rate };
  const warmUp = Math.ceil(WARM_UP.loglab * records);
  const phases = [
    { name: "warm-up", measured: false, produce: { ...produce, records: warmUp } },
    { name: "steady", produce: { ...produce, records } },
  ];
  const { readings, warnings } = await runWorkload(
    { partitions: 1, valueBytes, phases },
    {
      engines: [`kafka://127.0.0.1:${port}?batchBytes=${batchBytes}`],
      repeat: 1,
      dataDir: dir,
      out: mkdtempSync(join(dir, "run-")),
      signal,
    },
  );
  const valueOf = (metric: string) => {
    const reading = readings.find(
      (each) => each.engine !== "null" && each.operation === "append" && each.metric === metric,
    );
    if (reading !== undefined) return reading.value;
    throw new Error(
      `the run gave no ${metric}: ${warnings.map(({ message }) => message).join(" ")}`,
    );
  };
  const medianMs = rate === null ? Number.NaN : valueOf("latency_p50") / 1000;
  return { rate: valueOf("throughput"), medianMs };
}

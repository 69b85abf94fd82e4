// `kafka-log`: Kafka's storage classes as a program that speaks the exec protocol (KafkaLog.java).
// This side has its options and terms, and compiles it against pinned jars.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { invalid, messageOf } from "../../errors.ts";
import { type OptionTable, VERIFY_CHECKSUMS } from "../../options.ts";
import { LOG_OPTIONS } from "../../segmented-log/log-options.ts";
import type { Missing } from "../servers/definition.ts";
import {
  cacheFolder,
  fetchJars,
  findJava,
  type JarSet,
  jarFolder,
  jarsOf,
  KAFKA_VERSION,
  missingJars,
} from "../servers/jars.ts";

const NAME = "kafka-log";
const SOURCES = [
  "examples/LogEngine.java",
  "engines/adapters/kafka-log/KafkaLog.java",
  "engines/adapters/kafka-log/WarmUp.java",
];

/** `UnifiedLog` is internal to Kafka and changes between releases, so `KAFKA_HOME` cannot serve. */
const JARS: JarSet = {
  name: NAME,
  coordinates: [`org.apache.kafka:kafka-storage:${KAFKA_VERSION}`, "org.slf4j:slf4j-nop:1.7.36"],
};

const JVM_FLAGS = [
  // The limit and the collector of Kafka's own start script.
  "-Xmx1g",
  "-XX:+UseG1GC",
  "-XX:MaxGCPauseMillis=20",
  "-XX:InitiatingHeapOccupancyPercent=35",
  // A killed JVM would leave its file of counters behind.
  "-XX:-UsePerfData",
  // The JVM's warnings go to standard output by default, which is for frames.
  "-Xlog:disable",
  "-Xlog:all=warning:stderr",
];

const { segmentBytes, indexIntervalBytes, segmentIndexBytes, segmentMs, leaderEpoch } = LOG_OPTIONS;

export const KAFKA_LOG = {
  name: NAME,
  summary: "Kafka's own storage classes, without the network",
  version: KAFKA_VERSION,
  /** What a workload sets for this engine holds here too, where the option exists. */
  rival: "segmented-log",
  options: {
    segmentBytes,
    indexIntervalBytes,
    // Kafka keeps the last entry of a time index for the roll, so it needs room for two.
    segmentIndexBytes: { ...segmentIndexBytes, minimum: 24 },
    segmentMs,
    leaderEpoch,
    verifyChecksums: { ...VERIFY_CHECKSUMS, help: "Check checksums on reads, as a consumer does" },
  } satisfies OptionTable,
  tinyOptions: { segmentBytes: 1024, indexIntervalBytes: 128 },
  terms: [
    "only the time inside its JVM counts: not the pipe, the copying to and from it, or the harness's checks",
    "its JVM is warmed by bare loops until the compiler is quiet, and stays awake between calls",
    "it takes a workload's options for segmented-log where Kafka has them",
    "an append's time is the broker's validation and write, and, unless the batch comes encoded, building it as Kafka's producer does",
    "a read's or a fetch's time includes checking checksums and touching each record that was asked for, which a broker leaves to its consumer",
    "a sync covers its index files too; a background thread syncs rolled segments and removes deleted ones",
    "it has no cache but the kernel's, and the bytes of its mapped indexes are not seen as written or read",
  ],
  missing,
  setUp,
  command,
  installedVersion: () => (missing() === null ? KAFKA_VERSION : null),
};

function missing(): Missing | null {
  const lack = missingJars(NAME, JARS);
  if (lack !== null || existsSync(classFolder())) return lack;
  return { what: "to be compiled", command: `loglab setup ${NAME}` };
}

/** The folder of classes appears whole or not at all. */
async function setUp(): Promise<void> {
  await fetchJars(JARS);
  const folder = classFolder();
  if (missingJars(NAME, JARS) !== null || existsSync(folder)) return;
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    // Through `java`, so that the compiler is of the release that will run the classes.
    const javac = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"];
    const files = ["-cp", jarPaths(), "-d", partial, ...sourcePaths()];
    await promisify(execFile)(findJava()!, [...javac, ...files]);
    renameSync(partial, folder);
  } catch (error) {
    // Another `setup` has got there first.
    if (existsSync(folder)) return;
    throw invalid(`${NAME} did not compile, which takes a JDK 17 or later: ${messageOf(error)}`);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** For a shell. */
function command(): string {
  const lack = missing();
  if (lack !== null) throw invalid(`${NAME} needs ${lack.what}; run: ${lack.command}`);
  const classPath = classFolder() + delimiter + jarsOf(JARS);
  const words = [findJava()!, ...JVM_FLAGS, "-cp", classPath, "KafkaLog"];
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}

/** Other sources get another folder. */
function classFolder(): string {
  const hash = createHash("sha256").update(KAFKA_VERSION);
  for (const path of sourcePaths()) hash.update(readFileSync(path));
  return join(cacheFolder(), `${NAME}-classes-${hash.digest("hex").slice(0, 8)}`);
}

function sourcePaths(): string[] {
  const root = dirname(createRequire(import.meta.url).resolve("loglab/package.json"));
  return SOURCES.map((source) => join(root, source));
}

/** Only the launcher expands a star, and not for the compiler. */
function jarPaths(): string {
  const folder = jarFolder(JARS);
  return readdirSync(folder)
    .map((jar) => join(folder, jar))
    .join(delimiter);
}

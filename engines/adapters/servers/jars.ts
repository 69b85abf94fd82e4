// Java systems: pinned coordinates → the user's Maven → a cache folder → a class path.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { invalid, messageOf } from "../../errors.ts";
import type { Missing } from "./definition.ts";
import { findProgram } from "./server-process.ts";

const COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

export interface JarSet {
  /** Names its folder in the cache. */
  name: string;
  /** Each is `group:artifact:version`. What they need at run time comes with them. */
  coordinates: readonly string[];
  /** A variable that may name an installation, whose jars in `folder` are then used instead. */
  home?: { variable: string; folder: string };
}

export const KAFKA_VERSION = "4.2.1";

/** The broker, its storage classes and its tools. */
export const KAFKA_JARS: JarSet = {
  name: "kafka",
  coordinates: [
    `org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`,
    `org.apache.kafka:kafka-tools:${KAFKA_VERSION}`,
    // As in Kafka's own download. Without it, a broker that fails does not say why.
    "org.apache.logging.log4j:log4j-slf4j-impl:2.25.4",
  ],
  home: { variable: "KAFKA_HOME", folder: "libs" },
};

export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "loglab");
}

export function findJava(): string | null {
  const { JAVA_HOME } = process.env;
  const inHome = JAVA_HOME && join(JAVA_HOME, "bin", "java");
  return inHome && existsSync(inHome) ? inHome : findProgram("java");
}

/** Where the jars are, or will be. Other coordinates get another folder. */
export function jarFolder(jars: JarSet): string {
  const digest = createHash("sha256").update(jars.coordinates.join(" ")).digest("hex");
  return installedFolder(jars) ?? join(cacheFolder(), `${jars.name}-${digest.slice(0, 8)}`);
}

function installedFolder({ home }: JarSet): string | null {
  const path = home && process.env[home.variable];
  return home && path ? join(path, home.folder) : null;
}

/** For `java -cp`, which expands the star by itself. */
export function jarsOf(jars: JarSet): string {
  return join(jarFolder(jars), "*");
}

/** What `system` lacks in order to run these jars. */
export function missingJars(system: string, jars: JarSet): Missing | null {
  if (findJava() === null) {
    return { what: "Java 17 or later", command: "sudo apt install default-jdk-headless" };
  }
  if (existsSync(jarFolder(jars))) return null;
  if (installedFolder(jars) !== null) {
    const { variable } = jars.home!;
    return { what: `${jarFolder(jars)}, where ${variable} points`, command: `unset ${variable}` };
  }
  return findProgram("mvn") === null
    ? { what: "Maven, to fetch its jars", command: "sudo apt install maven" }
    : { what: "its jars", command: `loglab setup ${system}` };
}

/** The folder appears whole or not at all. Does nothing if it is there, or if Maven is not. */
export async function fetchJars(jars: JarSet): Promise<void> {
  const folder = jarFolder(jars);
  const maven = findProgram("mvn");
  if (existsSync(folder) || installedFolder(jars) !== null || maven === null) return;
  mkdirSync(cacheFolder(), { recursive: true });
  const project = mkdtempSync(`${folder}.partial-`);
  try {
    writeFileSync(join(project, "pom.xml"), pomOf(jars));
    const args = ["-B", "-q", COPY_GOAL, "-DincludeScope=runtime", "-DoutputDirectory=jars"];
    await promisify(execFile)(maven, args, { cwd: project });
    renameSync(join(project, "jars"), folder);
  } catch (error) {
    // Another `setup` has got there first.
    if (existsSync(folder)) return;
    const complaint = /\[ERROR\] (.+)/.exec((error as { stdout?: string }).stdout ?? "")?.[1];
    throw invalid(`Maven could not fetch ${jars.name}'s jars: ${complaint ?? messageOf(error)}`);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}

function pomOf({ name, coordinates }: JarSet): string {
  const dependencies = coordinates.map((coordinate) => {
    const [group, artifact, version] = coordinate.split(":");
    return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
  });
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>loglab</groupId><artifactId>${name}</artifactId><version>1</version>
  <dependencies>${dependencies.join("\n")}</dependencies>
</project>
`;
}

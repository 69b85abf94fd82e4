// Runs each page's examples as its reader would: through a shell, one after another, in one folder.

import { execFile } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { PEERS } from "../../engines/adapters/embedded/registry.ts";
import { startRabbitMq } from "../../engines/adapters/servers/rabbitmq/rabbitmq.fixture.ts";
import { examplesByPage } from "./examples.fixture.ts";
import { loglabCall, ROOT } from "./pages.fixture.ts";
import { newReaderFolder, provideInputs } from "./reader-folder.fixture.ts";

const BROKER_URL = /amqps?:\/\/\S+/g;
const HARMLESS_PROGRAM = /^node dist\/tools\//;
const WRITES_A_REPORT = /loglab (run|sweep|merge|claims|micro|startup|cluster(?! plan))\b/;
/** By what a program calls. One that logs nothing need only end well. */
const PRINTED = [
  [/Buffer\.from\("hello"\)/, /^0 hello\n$/],
  [/openKafkaPartition/, /^0 8\n1 8\n.*\n599 8\n$/s],
  [/console\.log/, /\S/],
];

/** `share` and `shares` divide the pages among test files, which can then run side by side. */
export function describePages(size, { share = 1, shares = 1 } = {}) {
  const pages = examplesByPage(size).filter(({ examples }) => examples.length > 0);
  for (const { page, examples } of pages.filter((_, at) => at % shares === share - 1)) {
    describe(`${page}`, () => {
      let cwd;
      beforeAll(() => {
        cwd = newReaderFolder(size);
      });
      afterAll(() => rmSync(cwd, { recursive: true, force: true }));

      for (const example of examples) {
        test.skipIf(lacksPeer(example.command))(`${example.title}`, async ({ signal }) => {
          const ended = await runExample(cwd, example, signal);
          const failure = `${example.command} ended with ${ended.code}\n${ended.stderr}`;
          expect(exitCodesOf(example, size).includes(ended.code) ? null : failure).toBeNull();
          expect(
            promisedFiles(example, ended).filter((path) => !existsSync(resolve(cwd, path))),
          ).toEqual([]);
          expect(ended.stdout).toMatch(promisedText(example));
        });
      }
    });
  }
}

function lacksPeer(command) {
  const isMissing = (peer) => command.includes(peer.name) && peer.installedVersion() === null;
  return process.env.LOGLAB_PEERS !== "required" && PEERS.some(isMissing);
}

async function runExample(cwd, { command, file }, signal) {
  if (file !== undefined) writeFileSync(join(cwd, file.name), file.source);
  else if (loglabCall(command) === null && !HARMLESS_PROGRAM.test(command)) {
    throw new Error(`No test runs "${command}". If none can, list it in elsewhere.fixture.ts.`);
  }
  await provideInputs(cwd, file?.source ?? command);
  if (command.match(BROKER_URL) === null) return shell(cwd, command, signal);
  const broker = await startRabbitMq();
  onTestFinished(() => broker.stop());
  return shell(cwd, command.replace(BROKER_URL, broker.url), signal);
}

function shell(cwd, command, signal) {
  const PATH = [join(cwd, "bin"), join(ROOT, "node_modules/.bin"), process.env.PATH].join(":");
  const options = { cwd, signal, env: { PATH, HOME: cwd }, maxBuffer: 2 ** 28 };
  return new Promise((done) => {
    execFile("bash", ["-o", "pipefail", "-c", command], options, (error, stdout, stderr) =>
      done({ code: error?.code ?? error?.signal ?? 0, stdout, stderr }),
    );
  });
}

/** A verdict on timings depends on the machine, and no test asserts a speed. */
function exitCodesOf({ command }, size) {
  if (!/loglab (compare|bisect)/.test(command) || /--baseline|throughput=off/.test(command))
    return [0];
  if (size === "reduced") return command.includes("--self-test") ? [0] : [0, 4];
  return [0, 1, 4];
}

/** Those that the command, its comment or its output names. */
function promisedFiles({ command, comment }, { stdout }) {
  const named = [
    ...command.matchAll(/ (?:--out|--svg|--baseline|>>?) (?:~\/)?([^\s{]+)(?!\S)/g),
    ...comment.matchAll(/(\S+\/\S+\.\w+)/g),
    ...stdout.matchAll(/^Report: (.*)$/gm),
  ];
  return named.map(([, path]) => path);
}

function promisedText({ command, file }) {
  if (/ (>|--accept)/.test(command)) return "";
  if (command.includes("--json")) return /^[[{].*[\]}]\n$/s;
  if (WRITES_A_REPORT.test(command) && !/--dry-run|--help/.test(command)) return /^Report: /m;
  if (file === undefined) return /\S/;
  return PRINTED.find(([call]) => call.test(file.source))?.[1] ?? "";
}

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loglab } from "../cli/cli.fixture.ts";

/** On a machine with no programs on its path and an empty cache. */
function onBareMachine(...words) {
  const dir = mkdtempSync(join(tmpdir(), "loglab-setup-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const shellFirst = `unset JAVA_HOME KAFKA_HOME; export PATH=${dir} XDG_CACHE_HOME=${dir}`;
  return loglab(dir, words, { shellFirst });
}

test("setup and run give the one command that is missing", async () => {
  const setup = await onBareMachine("setup", "kafka");
  expect(setup).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/kafka: needs Java.*apt install/),
  });
  const run = await onBareMachine("run", "--engine", "kafka");
  expect(run).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/kafka needs Java.*apt install/),
  });
});

test("list says of all six systems whether they are ready", async () => {
  const { systems } = JSON.parse((await onBareMachine("list", "--json")).stdout);
  expect(systems.map(({ name }) => name)).toEqual([
    "kafka",
    "mysql",
    "redis",
    "activemq",
    "rabbitmq",
    "kafka-log",
  ]);
  expect(systems[0]).toMatchObject({ isReady: false, missing: { what: "Java 17 or later" } });
});

test("setup names the systems when it is given another", async () => {
  const { code, stderr } = await onBareMachine("setup", "kafak");
  expect(code).toBe(2);
  expect(stderr).toMatch(/no system "kafak".*The systems are: kafka/);
});

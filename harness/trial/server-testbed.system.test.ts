// What the harness promises of any server, shown on Redis, which starts quickest.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { treeOf } from "../../engines/adapters/plug-ins/process-tree.ts";
import { loopbackAddress } from "../../engines/adapters/servers/definition.ts";
import { withConnection } from "../../engines/adapters/servers/redis/connection.ts";
import { REDIS } from "../../engines/adapters/servers/redis/redis.ts";
import {
  findProgram,
  freePorts,
  startProcess,
} from "../../engines/adapters/servers/server-process.ts";
import {
  PATIENTLY,
  processesIn,
  startLoglab,
  textIn,
} from "../../engines/adapters/servers/servers.fixture.ts";
import { loglab } from "../cli/cli.fixture.ts";

const PASSWORD = "hunter2-unmistakable";
const SHORT = ["append", "--set", "records=500", "--repeat", "1"];
const ENDLESS = ["endless.json", "--repeat", "1", "--out", "out"];

describe.skipIf(REDIS.missing() !== null && process.env.LOGLAB_PEERS !== "required")(
  "a trial on a server",
  () => {
    let root, dir;
    beforeEach(() => {
      root = fs.mkdtempSync(join(tmpdir(), "loglab-server-"));
      dir = join(root, "work");
      fs.mkdirSync(dir);
      const phases = [{ name: "append", duration: "1h", produce: { rate: 200, batch: 1 } }];
      fs.writeFileSync(join(dir, "endless.json"), JSON.stringify({ phases }));
    });
    afterEach(() => fs.rmSync(root, { recursive: true, force: true }));

    /** A user's server, with a password, and with TLS on a second port. */
    async function usersServer() {
      const [port, tlsPort] = await freePorts(2);
      const certificate =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
      execFileSync("openssl", certificate.split(" "), { cwd: root, stdio: "ignore" });
      const args = `--bind 127.0.0.1 --port ${port} --requirepass ${PASSWORD} --tls-port ${tlsPort} --tls-cert-file ca.pem --tls-key-file key.pem --tls-auth-clients no`;
      const program = findProgram("redis-server", "valkey-server");
      const server = await startProcess({
        name: "redis",
        program,
        args: args.split(" "),
        dir: root,
      });
      onTestFinished(() => server.kill());
      const ask = (use) =>
        withConnection(loopbackAddress(port, { password: PASSWORD }), 10_000, use);
      await server.untilAnswers(
        () => ask((redis) => redis.set("theirs", "1")),
        () => {},
      );
      const keys = () => ask((redis) => redis.keys("*"));
      // The measured store is the third.
      const untilMeasuring = () =>
        vi.waitFor(async () => expect((await keys()).join()).toMatch(/_2_topic0/), PATIENTLY);
      return {
        ...server,
        ask,
        keys,
        untilMeasuring,
        url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
        tlsUrl: `rediss://:${PASSWORD}@127.0.0.1:${tlsPort}`,
      };
    }

    function start(words) {
      const started = startLoglab(dir, words);
      onTestFinished(() => started.child.kill("SIGKILL"));
      return started;
    }

    test("no file or stream of a run, sweep, comparison, export or history has the password", async () => {
      const { url, tlsUrl, keys } = await usersServer();
      const secure = `${tlsUrl}?ca=${join(root, "ca.pem")}&label=secure`;
      const commands = [
        [0, "run", ...SHORT, "--engine", `${url},${secure}`, "--out", "run", "--json"],
        [0, "sweep", ...SHORT, "--engine", url, "--vary", "batch=1,10", "--out", "sweep"],
        [0, "export", "run", "--format", "csv"],
        [0, "history", "add", "run"],
        [
          [0, 1, 4],
          "compare",
          url,
          "redis",
          "--set",
          "records=500",
          "--budget",
          "1s",
          "--out",
          "compare",
        ],
        [
          2,
          "compare",
          "--baseline",
          "counts.yaml",
          "--accept",
          "--engine",
          url,
          "--set",
          "records=500",
        ],
        [2, "compare", "run", url],
        [2, "run", url],
        [2, "list", url],
        [2, "verify", "--engine", url],
        [2, "run", ...SHORT, "--engine", url, "--device", "hdd"],
        [2, "run", ...SHORT, "--engine", url.replace("@", "-wrong@")],
        [2, "run", ...SHORT, "--engine", tlsUrl],
      ];
      for (const [codes, ...words] of commands) {
        const { code, stdout, stderr } = await loglab(dir, words);
        expect.soft([codes].flat(), `${words.join(" ")}\n${stderr}`).toContain(code);
        expect.soft(stdout + stderr).not.toContain(PASSWORD);
      }
      expect(textIn(dir)).toContain("redis://***@127.0.0.1");
      expect(textIn(dir)).not.toContain(PASSWORD);
      expect(await keys()).toEqual(["theirs"]);
    });

    test("a comparison says what a server's acknowledgement means", async () => {
      const words = ["compare", "redis", "lsm", "--set", "records=500", "--budget", "1s"];
      const { stdout } = await loglab(dir, [...words, "--out", "out"]);
      const terms = /Terms of redis .*an acknowledgement follows/;
      expect(stdout).toMatch(terms);
      expect(fs.readFileSync(join(dir, "out", "report.html"), "utf8")).toMatch(terms);
    });

    test.each([
      ["never", ["bytes_written", "write_calls"]],
      ["batch", ["bytes_written", "write_calls", "sync_calls"]],
    ])("with sync=%s, no count is gated that a server's clock decides", async (sync, metrics) => {
      const workload = ["--workload", "append", "--set", "records=500", "--set", `sync=${sync}`];
      const words = ["compare", "redis", "redis", ...workload, "--budget", "1ms", "--json"];
      const { changes, unchecked } = JSON.parse((await loglab(dir, words)).stdout);
      const gated = changes.filter(({ isExact, limit }) => isExact && limit !== null);
      expect(gated).toMatchObject(metrics.map((metric) => ({ phase: "(whole trial)", metric })));
      expect(/sync_calls could not be observed/.test(unchecked.join())).toBe(sync === "never");
    });

    test("no process shows the password, and Ctrl-C removes what was made", async () => {
      const { url, keys, untilMeasuring } = await usersServer();
      const { child, ended } = start(["run", ...ENDLESS, "--engine", url]);
      await untilMeasuring();
      const processes = treeOf(child.pid);
      expect(processes.length).toBeGreaterThan(1);
      for (const pid of processes) {
        const shown = ["cmdline", "environ"].map((name) =>
          fs.readFileSync(`/proc/${pid}/${name}`, "latin1"),
        );
        expect(shown.join()).not.toContain(PASSWORD);
      }
      child.kill("SIGINT");
      await ended;
      expect(await keys()).toEqual(["theirs"]);
    });

    test("what was made is removed even if loglab is killed", async () => {
      const { url, keys, untilMeasuring } = await usersServer();
      const { child, ended } = start(["run", ...ENDLESS, "--engine", url]);
      await untilMeasuring();
      child.kill("SIGKILL");
      await ended;
      await vi.waitFor(async () => expect(await keys()).toEqual(["theirs"]), PATIENTLY);
    });

    test("a trial that the server refuses fails with its reason, and what it made is removed", async () => {
      const { url, ask, keys, untilMeasuring } = await usersServer();
      const { ended } = start(["run", ...ENDLESS, "--engine", url]);
      await untilMeasuring();
      await ask((redis) => redis.config("SET", "maxmemory", "1"));
      expect(await ended).toMatchObject({ code: 3, output: expect.stringContaining("redis: OOM") });
      expect(await keys()).toEqual(["theirs"]);
    });

    test("a server that dies fails the trial, and what may be left is named", async () => {
      const { url, kill, untilMeasuring } = await usersServer();
      const { ended } = start(["run", ...ENDLESS, "--engine", url]);
      await untilMeasuring();
      await kill();
      const { code, output } = await ended;
      expect(code).toBe(3);
      expect(output).toMatch(/failed.*redis: .*(closed|lost)/i);
      expect(output).toMatch(/Could not remove what begins with loglab_\w+ from 127/);
    });

    test("a server that never answers is given up on", async () => {
      const [port] = await freePorts(1);
      const silent = createServer((socket) => socket.resume()).listen(port, "127.0.0.1");
      onTestFinished(() => void silent.close());
      const { code, stderr } = await loglab(dir, [
        "run",
        "--engine",
        `redis://127.0.0.1:${port}`,
        "--timeout",
        "3s",
      ]);
      expect(code).toBe(2);
      expect(stderr).toMatch(/cannot use the server: .*3 s/);
    });

    test.each(["SIGINT", "SIGKILL"])(
      "a private server and its data go after %s",
      async (signal) => {
        const { child, ended } = start(["run", ...ENDLESS, "--engine", "redis"]);
        const files = () => fs.readdirSync(dir, { recursive: true }).join();
        await vi.waitFor(() => expect(files()).toContain("appendonly"), PATIENTLY);
        expect(processesIn(dir)).toHaveLength(1);
        child.kill(signal);
        await ended;
        await vi.waitFor(() => {
          expect(processesIn(dir)).toEqual([]);
          expect(files()).not.toContain("appendonly");
        }, PATIENTLY);
      },
    );
  },
);

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { isRunning } from "./plugins.fixture.ts";
import { killChild } from "./process-tree.ts";

vi.mock("node:fs", { spy: true });

const PARENT = `const start = (detached) => require("child_process").spawn("sleep", ["60"], { detached });
  console.log(JSON.stringify([process.pid, start(false).pid, start(true).pid]));`;
const hasPs = await once(spawn("ps", { stdio: "ignore" }), "exit").then(
  () => true,
  () => false,
);

test.runIf(hasPs)(
  "without /proc, as on macOS, a tree is killed and its neighbour is not",
  async () => {
    const [doomed, neighbour] = [0, 1].map(() => spawn(process.execPath, ["--eval", PARENT]));
    onTestFinished(() => [doomed, neighbour].forEach(killChild));
    const [ended, spared] = await Promise.all(
      [doomed, neighbour].map(async ({ stdout }) => JSON.parse((await once(stdout, "data"))[0])),
    );
    vi.mocked(existsSync).mockReturnValue(false);
    killChild(doomed);
    vi.mocked(existsSync).mockRestore();
    expect(readdirSync).not.toHaveBeenCalledWith("/proc");
    await expect.poll(() => ended.filter(isRunning), { timeout: 20_000 }).toEqual([]);
    expect(spared.filter(isRunning)).toEqual(spared);
  },
);

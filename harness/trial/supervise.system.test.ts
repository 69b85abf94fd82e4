import { expect, test, vi } from "vitest";
import { superviseTrial } from "../../dist/harness/trial/supervise.js";
import { loopbackAddress } from "../../engines/adapters/servers/definition.ts";
import { freePorts } from "../../engines/adapters/servers/server-process.ts";
import { scratchFolder } from "../../tests/scratch.fixture.ts";
import { loadWorkload } from "../../workloads/load.ts";

test.each([
  ["redis", "loglab_ab_"],
  ["rabbitmq", "loglab-ab_"],
  ["activemq", "loglab-ab_"],
])("what may be left on %s is named as the server knows it", async (design, stem) => {
  const [closedPort] = await freePorts(1);
  const address = loopbackAddress(closedPort);
  const task = {
    workload: loadWorkload("append", { set: ["records=100"] }).workload,
    design,
    options: {},
    simulation: null,
    server: { address, prefix: "loglab_ab_", limits: {}, unsupportedPhases: [] },
    seed: 1,
    dir: scratchFolder(),
    freeBytes: 2 ** 30,
  };
  const warn = vi.spyOn(console, "error").mockImplementation(() => {});
  const signal = new AbortController().signal;
  await superviseTrial(task, { timeoutMs: 60_000, signal, onActivity() {} });
  expect(warn).toHaveBeenCalledWith(expect.stringContaining(`what begins with ${stem} from`));
});

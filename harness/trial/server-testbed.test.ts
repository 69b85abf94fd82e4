import { expect, test, vi } from "vitest";
import { serverGauge } from "./server-testbed.ts";

test("looking up a server's processes is not counted as the client's work", () => {
  let user = 0;
  vi.spyOn(process, "cpuUsage").mockImplementation(() => ({ user, system: 0 }));
  const server = {
    get pids() {
      user += 5000;
      return [];
    },
  };
  const gauge = serverGauge(server);
  const before = gauge.totals().observed.client_cpu_time;
  user += 2000;
  expect(gauge.totals().observed.client_cpu_time - before).toBe(2);
});

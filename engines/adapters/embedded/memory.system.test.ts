import { expect, test } from "vitest";
import { scratchFolder } from "../../../tests/scratch.fixture.ts";
import { describePeers } from "./peers.fixture.ts";

describePeers((peer) => {
  test("gives its memory if it has such a figure, and never 0 in place of one", async () => {
    const engine = await peer.open({ dir: scratchFolder() });
    const partition = await engine.partition("events", 0);
    await partition.append([{ timestamp: 1, value: new Uint8Array(100) }]);
    const { memoryBytes } = await engine.statistics();
    await engine.close();
    expect(typeof memoryBytes).toBe(peer.name === "lmdb" ? "undefined" : "number");
    expect(memoryBytes).not.toBe(0);
  });
});

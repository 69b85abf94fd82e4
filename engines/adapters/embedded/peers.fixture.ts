import { describe } from "vitest";
import { PEERS, type PeerDefinition } from "./registry.ts";

/** A peer that is not installed is skipped, unless LOGLAB_PEERS=required lets its tests fail. */
export function describePeers(define: (peer: PeerDefinition) => void) {
  for (const peer of PEERS) {
    const isSkipped = peer.installedVersion() === null && process.env.LOGLAB_PEERS !== "required";
    const note = isSkipped ? ` (needs: ${peer.installCommand})` : "";
    describe.skipIf(isSkipped)(`${peer.name}${note}`, () => {
      define(peer);
    });
  }
}

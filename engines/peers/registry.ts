import type { PeerDefinition } from "./definition.ts";

export type { PeerDefinition };

/** In the order that tables and charts show them. */
export const PEERS: readonly PeerDefinition[] = [];

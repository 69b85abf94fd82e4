import type { PeerDefinition } from "./definition.ts";
import { leveldbPeer } from "./leveldb.ts";
import { lmdbPeer } from "./lmdb.ts";
import { rocksdbPeer } from "./rocksdb.ts";
import { sqlitePeer } from "./sqlite.ts";

export type { PeerDefinition };

/** In the order that tables and charts show them. */
export const PEERS: readonly PeerDefinition[] = [lmdbPeer, sqlitePeer, rocksdbPeer, leveldbPeer];

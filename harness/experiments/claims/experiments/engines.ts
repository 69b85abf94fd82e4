// The engines that several claims name, as `--engine` takes them.

export const LOG = "segmented-log";
export const HASH = "hash-index";
export const BTREE = "btree";
export const LSM = "lsm";

export const EVEN_SPLITS = "btree:splits=even";

/** Each joins in where it is installed, on the real disk. */
export const PEERS = ["lmdb", "sqlite", "rocksdb", "leveldb"];

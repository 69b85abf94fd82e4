# Kept: every later release must read this file, and read it alike. Never edit it; add another.
base: nvme
readPageMs: 7 µs
modelError: 20%
processor:
  segmented-log: { append: 1 µs, appendedRecord: 0.1 µs, read: 2 µs }
  hash-index: { readRecord: 0.2 µs, timeLookup: 3 µs }
  btree: { deletedRecord: 0.3 µs, fileRead: 4 µs }
  lsm: { readKiB: 0.4 µs, writtenKiB: 0.005 }

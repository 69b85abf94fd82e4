# How does each design fare when it must write, read, seek and delete at the same time?
#
# The partitions keep four times the engines' cache. The cache and the segments are small, so that
# a short run still rolls and deletes segments, splits and evicts pages, and merges tables.
description: Producers, consumers, lookups and retention all at once
partitions: 8
valueBytes: { min: 50, max: 150 }
keys: { count: 10k, bytes: 16, distribution: zipf }
timestamps: { disorder: 1%, maxDelay: 100ms }
cacheBytes: 4MiB
engineOptions:
  segmented-log: { segmentBytes: 512KiB }
  hash-index: { segmentBytes: 512KiB }

records: 240k # in each phase
batch: 100
groups: 2
lookups: { offset: 20k, time: 5k }
access: recent

phases:
  - name: fill
    measured: false
    produce: { rate: max }
  - name: steady-state
    produce: true
    consume: { from: end }
    lookup: [offset, time]
    retention: { bytes: 2.5MiB, everyRecords: 10k }

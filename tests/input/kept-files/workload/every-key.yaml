# Kept: every later release must read this file, and read it alike. Never edit it; add another.
$schema: ../../../../schemas/workload.schema.json
formatVersion: 1
name: kept
description: Every key of the first format
topics: 2
partitions: 4
spread: uniform
workers: 2
valueBytes: { min: 50, max: 2KiB, distribution: zipf }
payload: { randomRatio: 50%, poolSize: 1k }
keys: { count: 5k, bytes: 12, distribution: round-robin }
timestamps: { recordsPerSecond: 20k, disorder: 0.02, maxDelay: 3s }
cacheBytes: 8 MB
delivery: { kind: offsets, acknowledgeEvery: 50, failures: 1% }
engineOptions:
  segmented-log: { segmentBytes: 1MiB, indexIntervalBytes: 512 }
  btree: { granularity: batch }

records: 1e4
rate: 5k/s
batch: 20
linger: 5ms
producers: 2
duration: 90s
sync: 1_000 records
cache: cold
groups: 3
access: recent
lookups: { offset: 200, time: 100 }

phases:
  - { name: inherits, produce: true, consume: true, lookup: [offset, time] }
  - name: own
    measured: true
    duration: 2min
    untilDrained: 90%
    cache: as-is
    sync: 100ms
    produce: { records: 2k, rate: 1000, batch: 7, linger: 2ms, producers: 1 }
    consume:
      - name: audit
        groups: 2
        consumers: 4
        from: start
        fetchBytes: 64KiB
        rewind: { times: 3, access: zipf }
    lookup: { by: time, count: 90, rate: 100, access: uniform }
    retention: { age: 7d, bytes: 1GB, keep: 0.5, everyRecords: 500 }
  - { name: trim, measured: false, retention: { keep: 25%, steps: 5 } }

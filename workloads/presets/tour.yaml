# What does each design cost for each thing that a log must do?
#
# The trees have their default pools and tables, and the data is four times that cache. Only the
# segments are smaller than Kafka's, so that retention finds whole ones to delete. The two logs have
# little use for a cache of their own, and on a simulated device get the rest as page cache.
description: Append, both lookups, a scan and retention, one after another
partitions: 2
valueBytes: 100
pageCacheBytes: 32MiB
engineOptions:
  segmented-log: { segmentBytes: 32MiB, cacheBytes: 4MiB }
  hash-index: { segmentBytes: 32MiB, cacheBytes: 4MiB }

records: 1.2M
batch: 10
lookups: { offset: 5k, time: 5k }

phases:
  - name: append
    produce: true
  - name: offset-lookup
    lookup: offset
    minDuration: 500ms
  - name: time-lookup
    lookup: time
    minDuration: 500ms
  - name: scan
    consume: { from: start }
    minDuration: 500ms
  - name: retention
    retention: { keep: 30%, steps: 3 }

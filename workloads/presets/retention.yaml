# What does it cost to delete the oldest records, and does their space come back?
#
# Ages are on the clock of the timestamps, by which a million records span ten seconds.
description: Old records are deleted by age under writes, then in bulk
partitions: 4
valueBytes: 100
timestamps: { recordsPerSecond: 100k }
cacheBytes: 8MiB
engineOptions:
  segmented-log: { segmentBytes: 512KiB }
  hash-index: { segmentBytes: 512KiB }

records: 1M
batch: 100

phases:
  - name: rolling
    produce: true
    retention: { age: 5s, everyRecords: 20k }
  - name: purge
    retention: { keep: 10%, steps: 20 }

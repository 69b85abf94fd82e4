# Did a change to one engine slow any of its operations?
#
# The cache and the segments are small beside the data, so that a short run still rolls and deletes
# segments, splits and evicts pages, and merges tables. That suits a baseline, which compares an engine
# with itself. It is unfair between designs, since syncs keep their full price: for that, run the tour.
description: A miniature of the tour, to compare an engine with itself
partitions: 8
valueBytes: 100
cacheBytes: 4MiB
engineOptions:
  segmented-log: { segmentBytes: 512KiB }
  hash-index: { segmentBytes: 512KiB }

records: 240k
batch: 100
lookups: { offset: 20k, time: 10k }

phases:
  - name: append
    produce: true
  - name: offset-lookup
    lookup: offset
  - name: time-lookup
    lookup: time
  - name: scan
    consume: { from: start }
  - name: retention
    retention: { keep: 25%, steps: 15 }

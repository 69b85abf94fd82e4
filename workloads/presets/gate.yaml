# Did a change make any operation worse?
#
# It is short, since many short pairs of trials decide sooner than a few long ones. Appends and lookups
# still make a thousand calls each, which a 99th percentile needs. The cache and the segments are small
# beside the data, so that segments roll, pages are evicted and tables are merged.
description: All four operations, briefly, for loglab compare
partitions: 2
valueBytes: 100
cacheBytes: 2MiB
engineOptions:
  segmented-log: { segmentBytes: 512KiB }
  hash-index: { segmentBytes: 512KiB }

records: 40k
batch: 20
lookups: 1k

phases:
  - name: append
    produce: true
  - name: offset-lookup
    lookup: offset
  - name: time-lookup
    lookup: time
  - name: scan
    consume: { from: start, fetchBytes: 4KiB }
  - name: retention
    retention: { keep: 25%, steps: 3 }

# What does it cost to find one record, by its offset or by its time?
#
# The data is several times the engines' cache, and some timestamps are out of order, as they are
# when producers set them. Try --set access=zipf, or --set cache=cold.
description: Single records found by offset and by time
partitions: 4
valueBytes: 100
timestamps: { disorder: 5%, maxDelay: 500ms }
cacheBytes: 8MiB

records: 500k
batch: 100
lookups: { offset: 100k, time: 50k }
access: uniform

phases:
  - name: fill
    measured: false
    produce: { rate: max }
  - name: offset-lookup
    lookup: offset
  - name: time-lookup
    lookup: time

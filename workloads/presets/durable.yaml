# What is left of each design's speed when every batch must survive a power cut?
description: Every batch is synced before the next is sent
partitions: 1
valueBytes: 100
cacheBytes: 4MiB

records: 200k
batch: 100
sync: batch

phases:
  - name: append
    produce: true

# How fast can a consumer read everything in order, from the page cache and then from the disk?
description: A consumer reads the whole log, warm and then cold
partitions: 4
valueBytes: { min: 20, max: 1KiB, distribution: zipf }
cacheBytes: 8MiB

records: 600k
batch: 100
groups: 1

phases:
  - name: fill
    measured: false
    produce: { rate: max }
  - name: scan
    consume: { from: start }
  - name: cold-scan
    cache: cold
    consume: { from: start }

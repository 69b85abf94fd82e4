# What happens when writes are scattered over many partitions?
#
# A log keeps files for each partition, while a tree holds them all in one structure.
description: Small batches over 500 partitions, a few of them busy
topics: 1
partitions: 500
spread: zipf
valueBytes: 100

records: 700k
batch: 20
groups: 1

phases:
  - name: append
    produce: true
  - name: scan
    consume: { from: start }

# How long does a record take from producer to consumer, at a rate that every design can sustain?
#
# Flushes, checkpoints and compactions show in the highest percentiles.
description: Consumers keep up with a producer at a fixed rate
partitions: 8
valueBytes: 200
keys: { count: 10k, bytes: 16, distribution: zipf }
cacheBytes: 8MiB

duration: 3s
rate: 50k
batch: 50
groups: 2

phases:
  - name: tail
    produce: true
    consume: { from: end }

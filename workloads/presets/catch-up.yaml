# How soon does a consumer that fell behind catch up, and what does that do to the producer?
description: A cold backlog is drained while writes go on
partitions: 4
valueBytes: 200
cacheBytes: 8MiB

records: 800k
rate: 50k
batch: 100
groups: 1
cache: cold
duration: 15s # the deadline for draining

phases:
  - name: backlog
    measured: false
    produce: { rate: max }
  - name: catch-up
    untilDrained: 100%
    produce: true
    consume: { from: start }

# Kept: every later release must read this file, and read it alike. Never edit it; add another.
$schema: ../../../../schemas/scenario.schema.json
formatVersion: 1
name: kept
description: Every key of the first format
brokers: 5
topics: 2
partitions: 10
replicas: 4
placement: ring
acks: 1
minInSync: 2
sync: batch
duration: 20s
rate: 1k/s
batch: 5
valueBytes: 1KiB
delay: 2ms
bandwidth: 10Gbit
detection: 3s
election: 50ms
maxLag: 10s
events:
  - { at: 1s, kill: 0 }
  - { at: 2.5s, powerCut: [3, 4] }
  - { at: 9s, restart: [0, 3] }

# Do replicas help when all of them lose power at once?
#
# An acknowledged record is in three page caches and on no disk. Try --set sync=batch.
formatVersion: 1
description: All three brokers lose power together
brokers: 3
partitions: 6
replicas: 3
acks: all
minInSync: 2

duration: 6s
rate: 5k
detection: 1s

events:
  - { at: 2s, powerCut: [0, 1, 2] }
  - { at: 3.5s, restart: [0, 1, 2] }

# What does a broker's death cost when producers wait for every in-sync replica?
#
# The brokers stand in different data centres, and notice a death sooner than Kafka's default of
# 9 s, so that the run is short. acks-1.yaml differs only in its acks.
formatVersion: 1
description: One of three brokers is killed and comes back, while producers wait for all replicas
brokers: 3
partitions: 6
replicas: 3
acks: all

duration: 6s
rate: 10k
batch: 10
delay: 5ms
detection: 1s

events:
  - { at: 1.5s, kill: 0 }
  - { at: 4s, restart: 0 }

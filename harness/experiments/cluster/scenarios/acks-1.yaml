# What does a broker's death cost when producers wait for the leader alone?
#
# The brokers stand in different data centres, and notice a death sooner than Kafka's default of
# 9 s, so that the run is short. acks-all.yaml differs only in its acks.
formatVersion: 1
description: One of three brokers is killed and comes back, while producers wait for the leader alone
brokers: 3
partitions: 6
replicas: 3
acks: 1

duration: 6s
rate: 10k
batch: 10
delay: 5ms
detection: 1s

events:
  - { at: 1.5s, kill: 0 }
  - { at: 4s, restart: 0 }

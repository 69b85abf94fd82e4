# What does a minimum of in-sync replicas cost?
#
# With two of three brokers down, the last one refuses records that it alone would hold.
# Try --set minInSync=1.
formatVersion: 1
description: Two of three brokers die, and the last may not acknowledge alone
brokers: 3
partitions: 6
replicas: 3
acks: all
minInSync: 2

duration: 10s
rate: 3k
detection: 1s

events:
  - { at: 1s, kill: 0 }
  - { at: 3.5s, powerCut: 1 }
  - { at: 6.5s, restart: 0 }
  - { at: 8s, restart: 1 }

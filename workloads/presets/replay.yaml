# What does it cost to go back to a moment in time and read on from there?
#
# Most replays go back a little, and a few go back a long way.
description: Consumer groups rewind by time and read to the end
partitions: 8
valueBytes: 100
timestamps: { disorder: 2%, maxDelay: 200ms }
cacheBytes: 8MiB

records: 400k
batch: 100
groups: 4
access: recent

phases:
  - name: fill
    measured: false
    produce: { rate: max }
  - name: replay
    consume: { rewind: 12 }

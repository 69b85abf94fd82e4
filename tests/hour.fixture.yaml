description: An hour of light traffic, in which nothing but time should grow
partitions: 8
valueBytes: { min: 100, max: 300 }
keys: { count: 10k, distribution: zipf }
timestamps: { disorder: 1%, maxDelay: 100ms }
cacheBytes: 8MiB
engineOptions:
  segmented-log: { segmentBytes: 2MiB }

duration: 1h
rate: 2k
batch: 100
groups: 2

phases:
  - name: hour
    produce: true
    consume: true
    lookup:
      - { by: offset, rate: 5 }
      - { by: time, rate: 5 }
    retention: { bytes: 8MiB }

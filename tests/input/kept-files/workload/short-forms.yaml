# Kept: every later release must read this file, and read it alike. Never edit it; add another.
payload: { file: value.txt }
keys: 100
delivery: memory
lookups: 40
phases:
  - &fill { name: fill, produce: 1k, sync: batch }
  - { <<: *fill, name: again }
  - { name: read, consume: { rewind: 2 }, lookup: offset }
  - { name: search, duration: 1s, produce: { rate: search }, consume: 2 }

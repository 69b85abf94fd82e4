# How fast can each design take records, when nothing else is asked of it?
description: One producer appends to one partition, flat out
partitions: 1
valueBytes: 100

records: 1M
batch: 100

phases:
  - name: append
    produce: true

formatVersion: 1
name: nvme
description: A fast solid-state disk of the NVMe class

readBytesPerSecond:
  value: 3103 MB/s
  source: &iocost Linux, block/blk-iocost.c, AUTOP_SSD_FAST
writeBytesPerSecond: { value: 1743 MB/s, source: *iocost }
readIops: { value: 778122, source: *iocost }
writeIops: { value: 443193, source: *iocost }
readLatencyMs:
  value: 100 µs
  source: github.com/sirupsen/napkin-math, a random SSD read
writeLatencyMs:
  value: 50 µs
  source: github.com/sirupsen/napkin-math, a random SSD write
largestRequestBytes:
  value: 1280 KiB
  assumed: A common value of Linux's max_sectors_kb
flushMs:
  value: 150 µs
  assumed: What a write and a commit leave of 300 µs, which editions of napkin-math give for a synced write
journalCommitMs:
  value: 100 µs
  assumed: Two writes in turn, the changes and then the commit record
